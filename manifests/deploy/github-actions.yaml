# A deploy that waits for a person. Copy it to .github/workflows/deploy.yaml, and set:
#   the variable SAYSO_URL     your server's public URL
#   the variable SAYSO_SOURCE  sayso's git repository and a commit: https://HOST/PATH.git@COMMIT
#   the secret SAYSO_TOKEN     from `sayso token create --agent github`

name: Deploy

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions: {}

jobs:
  approval:
    # Its glibc is new enough for fast-sugiyama's wheels.
    runs-on: ubuntu-24.04
    # Longer than the question's timeout, so that sayso is what ends the wait.
    timeout-minutes: 255
    steps:
      # Never by its bare name: sayso is not on PyPI, so that package would be someone else's.
      - name: Install sayso
        env:
          SAYSO_SOURCE: ${{ vars.SAYSO_SOURCE }}
        run: |
          python3 -m venv "$RUNNER_TEMP/sayso"
          "$RUNNER_TEMP/sayso/bin/pip" install "git+${SAYSO_SOURCE:?}"
          echo "$RUNNER_TEMP/sayso/bin" >> "$GITHUB_PATH"

      # Values reach the shell only as variables, so that no branch's name can run as a command.
      # With exec, cancelling the job signals sayso itself, which then cancels the task.
      - name: Wait for approval
        env:
          SAYSO_URL: ${{ vars.SAYSO_URL }}
          SAYSO_TOKEN: ${{ secrets.SAYSO_TOKEN }}
        run: |
          exec sayso ask "Deploy $GITHUB_REPOSITORY at ${GITHUB_SHA:0:7}?" \
            --approver release-managers \
            --requester "github:$GITHUB_ACTOR" \
            --fact "Branch=$GITHUB_REF_NAME" \
            --link "Commit=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/commit/$GITHUB_SHA" \
            --link "Run=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID" \
            --timeout 4h

  deploy:
    needs: approval
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    steps:
      # This checks out the commit that was approved, even if the branch has moved on.
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Deploy
        run: ./deploy.sh

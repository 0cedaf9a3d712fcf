# An example config. Secrets and the server's address go in the environment or in .env.

channels:
  releases: {slack: C0RELEASES}
  security: {slack: C0SECURITY}
  ops: {teams: "19:ops@thread.tacv2"}
default_channels: [releases]

admins: [root@example.com]
auditors: [eve@example.com]
roles:
  release-managers: [ana@example.com, bo@example.com]
  finance: [ana@example.com, bo@example.com, fay@example.com]
people:
  ana@example.com:
    aliases: ["github:ana-dev", ana.old@example.com]
    manager: bo@example.com
  cy@example.com: {manager: ana@example.com}

connections:
  deployer:
    url: https://deploy.example.com/hook
    secret_env: DEPLOYER_SECRET
  access:
    url: https://access.example.com/api
  payments:
    url: https://payments.example.com/refunds
  notify-ci:
    url: https://ci.example.com/approvals
    callback: true

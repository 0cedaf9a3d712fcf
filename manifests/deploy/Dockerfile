# From the repository's root:
#   docker build -f manifests/deploy/Dockerfile -t sayso .

# fast-sugiyama's wheels need glibc 2.34 or later, so Alpine will not do.
FROM python:3.11-slim-trixie AS base

FROM base AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/sayso \
    && /opt/sayso/bin/pip install --no-cache-dir --constraint .ci/constraints.txt .

FROM base
RUN groupadd --gid 10001 sayso \
    && useradd --uid 10001 --gid sayso --no-log-init --home-dir /tmp sayso \
    && install -d -o sayso -g sayso /srv/sayso
COPY --from=build /opt/sayso /opt/sayso
# Slack's SDK fails to load without a home, which a user given with --user may not have.
ENV HOME=/tmp PATH=/opt/sayso/bin:$PATH
USER 10001:10001
# Mount the folder that holds sayso.yaml, workflows/ and .env here.
WORKDIR /srv/sayso
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=15s --start-period=60s \
    CMD ["python", "-I", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["sayso", "serve", "--host", "0.0.0.0", "--port", "8000"]

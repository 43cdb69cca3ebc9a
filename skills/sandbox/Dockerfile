# The image in which skills' scripts run. A replacement needs only /bin/sh.
FROM docker.io/library/node:24-bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      ca-certificates curl file git jq python-is-python3 python3-venv unzip zip \
 && rm -rf /var/lib/apt/lists/*

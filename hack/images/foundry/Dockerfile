# A stand-in for Foundry's official image: anvil from npm and a shell, with no Node and no Python.
ARG BASE=debian:bookworm-slim
ARG NODE_BASE=node:22-bookworm-slim

FROM ${NODE_BASE} AS download
ARG NPM_CONFIG_REGISTRY
ARG NODE_EXTRA_CA_CERTS
RUN npm install --prefix /download --ignore-scripts --no-audit --no-fund @foundry-rs/anvil@1.7.1 \
    && install /download/node_modules/@foundry-rs/anvil-linux-*/bin/anvil /anvil

FROM ${BASE}
COPY --from=download /anvil /usr/local/bin/
USER 1000
# As in the real image, so `args` without a `command` are one line for the shell.
ENTRYPOINT ["/bin/sh", "-c"]

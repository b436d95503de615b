# Paceline's image: the operator, the CLI and the default worker.
# `--target node` adds Node and Caliper's packages, for workers that run JavaScript.
ARG BASE=python:3.11-slim
ARG NODE_BASE=node:22-bookworm-slim

# A stage of its own, so that an edit elsewhere in pyproject.toml leaves the dependencies cached.
FROM ${BASE} AS requirements
COPY pyproject.toml /
RUN python3 -c "import tomllib; project = tomllib.load(open('/pyproject.toml', 'rb'))['project']; \
extras = project['optional-dependencies']; \
print(*project['dependencies'], *extras['cluster'], *extras['http2'], sep='\n')" >/requirements.txt

FROM ${BASE} AS dependencies
# Set these two to build from a folder of wheels, with no package index.
ARG PIP_NO_INDEX
ARG PIP_FIND_LINKS
ENV PATH=/opt/paceline/bin:$PATH HOME=/tmp PYTHONUNBUFFERED=1 PIP_DISABLE_PIP_VERSION_CHECK=1
CMD ["paceline", "--help"]
COPY --from=requirements /requirements.txt /usr/src/
COPY constraints.txt /usr/src/
# The official images ship no bytecode, and a worker cannot write any, so each would compile the library anew.
RUN groupadd --gid 65532 paceline \
    && useradd --uid 65532 --gid 65532 --no-log-init --home-dir /tmp --no-create-home paceline \
    && python3 -m compileall -q -x '/(test|tests|site-packages)/' \
        "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && python3 -m venv /opt/paceline \
    && pip install --no-cache-dir --compile -c /usr/src/constraints.txt -r /usr/src/requirements.txt

FROM dependencies AS paceline
ARG PIP_NO_INDEX
ARG PIP_FIND_LINKS
COPY . /usr/src/paceline
RUN pip install --no-cache-dir --compile --no-deps /usr/src/paceline
# A cluster may run it as a user with no name, and Python's getpass, which kopf calls, then needs this.
ENV USER=paceline
# By number, so that the kubelet can tell that it is not root.
USER 65532:65532

FROM ${NODE_BASE} AS node-base

# Paceline goes in last here too, so that an edit of its source leaves Node and the packages cached.
FROM dependencies AS node
COPY --from=node-base /usr/local/bin /opt/node/bin
COPY --from=node-base /usr/local/lib /opt/node/lib
ENV PATH=$PATH:/opt/node/bin NODE_PATH=/opt/caliper/node_modules
ARG NPM_PACKAGES="@hyperledger/caliper-core@0.6.0 @hyperledger/caliper-ethereum@0.6.0 web3@1.3.0"
# Set these two to install from a mirror, and to trust its certificate.
ARG NPM_CONFIG_REGISTRY
ARG NODE_EXTRA_CA_CERTS
# Install scripts mostly compile optional native code, and there is no compiler. npm's caches in /tmp would
# belong to root, and keep a worker from using npm.
RUN npm install --prefix /opt/caliper --save-exact --ignore-scripts --no-audit --no-fund $NPM_PACKAGES \
    && find /tmp -mindepth 1 -delete
ARG PIP_NO_INDEX
ARG PIP_FIND_LINKS
COPY . /usr/src/paceline
RUN pip install --no-cache-dir --compile --no-deps /usr/src/paceline
ENV USER=paceline
USER 65532:65532

# The last stage is the default target. It needs none of the stages with Node, so they are skipped.
FROM paceline
# Repeated, since buildah cannot prune the old layers below a stage that has no instruction.
USER 65532:65532

# Paceline's image: the operator, the CLI and the default worker.
ARG BASE=python:3.11-slim

# A stage of its own, so that an edit elsewhere in pyproject.toml leaves the dependencies cached.
FROM ${BASE} AS requirements
COPY pyproject.toml /
RUN python3 -c "import tomllib; project = tomllib.load(open('/pyproject.toml', 'rb'))['project']; \
extras = project['optional-dependencies']; \
print(*project['dependencies'], *extras['cluster'], *extras['http2'], sep='\n')" >/requirements.txt

FROM ${BASE}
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
COPY . /usr/src/paceline
RUN pip install --no-cache-dir --compile --no-deps /usr/src/paceline
# A cluster may run it as a user with no name, and Python's getpass, which kopf calls, then needs this.
ENV USER=paceline
# By number, so that the kubelet can tell that it is not root.
USER 65532:65532

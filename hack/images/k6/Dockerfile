# A stand-in for grafana/k6: a statically linked k6 and a shell, with no Python, under a user of its own.
ARG BASE=debian:bookworm-slim
FROM ${BASE}
COPY k6 /usr/bin/k6
USER 12345
ENTRYPOINT ["k6"]

# The members' image for this example: etcd, etcdctl, and the shell that etcd's own image lacks.
ARG BASE=debian:bookworm-slim
FROM ${BASE}
RUN apt-get update && apt-get install -y --no-install-recommends etcd-server etcd-client

# A web server, a load generator, Prometheus and a shell, with no Python: for plain commands and systems.
ARG BASE=debian:bookworm-slim
FROM ${BASE}
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends nginx openssl prometheus wrk \
    && apt-get clean && rm -rf /var/lib/apt/lists/*
# For the stand-in service mesh.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends iptables \
    && apt-get clean && rm -rf /var/lib/apt/lists/*
CMD ["sh"]

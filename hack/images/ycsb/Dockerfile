# Stands in for the `requirements` of the YCSB template, since the cluster's pods reach no package index.
ARG BASE=python:3.11-slim
FROM ${BASE}
ARG PIP_NO_INDEX
ARG PIP_FIND_LINKS
RUN python3 -m pip install --no-cache-dir "psycopg[binary]" "redis[hiredis]"

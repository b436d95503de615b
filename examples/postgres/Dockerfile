# The workers' image for this example: Python and the PostgreSQL driver. Paceline supplies its SDK at run time.
ARG BASE=python:3.11-slim
FROM ${BASE}
# Set these two to build from a folder of wheels, with no package index.
ARG PIP_NO_INDEX
ARG PIP_FIND_LINKS
RUN python3 -m pip install --no-cache-dir "psycopg[binary]"

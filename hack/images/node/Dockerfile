# A stand-in for the official node image: conda-forge's Node and npm, at the same paths.
# This Node is linked dynamically, and finds its libraries in ../lib wherever the two folders are copied.
ARG BASE=debian:bookworm-slim
FROM ${BASE}
COPY lib /usr/local/lib
COPY bin/node /usr/local/bin/
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm \
    && ln -s ../lib/node_modules/npm/bin/npx-cli.js /usr/local/bin/npx
CMD ["node"]

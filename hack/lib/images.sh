# The development images: what each is built from, and the hash of its inputs.

STAND_INS=(python postgres redis tools)
PYTHON_IMAGES=(paceline paceline-postgres-example)
RELEASE_SOURCE=$CACHE/release
K6_CONTEXT=$CACHE/k6
# Only the tests of JavaScript workloads need these, so `up` does not build them.
NODE_IMAGES=(paceline-node foundry)
NODE_CONTEXT=$CACHE/nodejs
NODE_PACKAGE=nodejs=22

# unpack_release COMMIT: the source of the image paceline-release, which tests upgrade from.
unpack_release() {
  RELEASE_COMMIT=$(git rev-parse --quiet --verify "$1^{commit}") ||
    fail "this checkout's history lacks the commit $1; in a shallow clone, run git fetch --unshallow"
  rm -rf "$RELEASE_SOURCE"
  mkdir -p "$RELEASE_SOURCE"
  git archive "$RELEASE_COMMIT" | tar -x -C "$RELEASE_SOURCE"
}

# stage_k6 PROGRAM: the context of the image k6. Only one slow test needs it, so `up` does not build it.
stage_k6() {
  [[ -x $1 ]] || fail "$1 is not a program: give the absolute path of k6"
  mkdir -p "$K6_CONTEXT"
  cp hack/images/k6/Dockerfile "$K6_CONTEXT/"
  cp "$1" "$K6_CONTEXT/k6"
}

image_context() {
  case $1 in
    paceline | paceline-node) echo . ;;
    node) echo "$NODE_CONTEXT" ;;
    paceline-release) echo "$RELEASE_SOURCE" ;;
    k6) echo "$K6_CONTEXT" ;;
    paceline-postgres-example) echo examples/postgres ;;
    paceline-etcd-example) echo examples/etcd ;;
    *) echo "hack/images/$1" ;;
  esac
}

image_hash() {
  case $1 in
    paceline)
      content_hash "$(image_hash python)" \
        Dockerfile .dockerignore pyproject.toml constraints.txt LICENSE README.md \
        operator/paceline workload-sdk/paceline_sdk
      ;;
    paceline-node) content_hash "$(image_hash paceline) $NODE_PACKAGE" hack/images/node ;;
    node) content_hash $NODE_PACKAGE hack/images/node ;;
    paceline-release) content_hash "$RELEASE_COMMIT" hack/images/python ;;
    k6) content_hash "$(sha256sum <"$K6_CONTEXT/k6")" hack/images/k6 ;;
    ycsb) content_hash "$(image_hash python)" hack/images/ycsb ;;
    paceline-postgres-example) content_hash "$(image_hash python)" examples/postgres/Dockerfile ;;
    paceline-etcd-example) content_hash "" examples/etcd/Dockerfile ;;
    *) content_hash "" "hack/images/$1" ;;
  esac
}

# Builds the images without Docker or a registry, and loads them into the nodes.

DEBIAN_RELEASE=bookworm DEBIAN_PYTHON=3.11
LAYOUT=$CACHE/oci

# In a mount namespace of its own, so that a killed build leaves no mount behind.
with_store() {
  unshare --mount env CONTAINERS_STORAGE_CONF="$CACHE/storage.conf" BUILDAH_ISOLATION=chroot "$@"
}

build_debian() {
  stamped "$CACHE/built/debian" $DEBIAN_RELEASE && return
  say "building the Debian base image"
  mkdir -p "$CACHE/debian"
  logged mmdebstrap mmdebstrap --variant=apt --dpkgopt=force-unsafe-io \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
    $DEBIAN_RELEASE "$CACHE/debian/root.tar"
  logged debian with_store buildah build --tag localhost/debian:dev --file hack/images/debian/Dockerfile "$CACHE/debian"
  rm -r "$CACHE/debian"
  stamp "$CACHE/built/debian" $DEBIAN_RELEASE
}

# download_wheels STAMP: those that the source tree in the current directory needs.
download_wheels() {
  local hash
  hash=$(content_hash $DEBIAN_PYTHON pyproject.toml constraints.txt)
  stamped "$CACHE/built/$1" "$hash" && return
  say "downloading wheels"
  logged wheels /usr/bin/python3 -m pip download --dest "$CACHE/wheels" --constraint constraints.txt \
    --python-version $DEBIAN_PYTHON --only-binary :all: ".[cluster,http2]" hatchling "psycopg[binary]" "redis[hiredis]"
  stamp "$CACHE/built/$1" "$hash"
}

# build_image NAME OPTION...
build_image() {
  local name=$1 image=localhost/$1:dev hash old new
  hash=$(image_hash "$name")
  stamped "$CACHE/built/$name" "$hash" && return
  say "building $image"
  rm -f "$CACHE/built/$name"
  old=$(cat "$CACHE/built/$name.id" 2>/dev/null || true)
  logged "$name" with_store buildah build --format docker --pull-never --tag "$image" \
    --iidfile "$CACHE/built/$name.id" "${@:2}" "$(image_context "$name")"
  # Uncompressed layers keep their digests, so one that is already in the layout is not written again.
  mkdir -p "$LAYOUT"
  logged "$name-export" with_store skopeo --insecure-policy copy --dest-oci-accept-uncompressed-layers \
    --dest-shared-blob-dir "$LAYOUT/blobs" "containers-storage:$image" "oci:$LAYOUT/$name:dev"
  stamp "$CACHE/built/$name" "$hash"
  # Every leftover slows the search for cached layers. One that another image builds on is refused and stays.
  new=$(<"$CACHE/built/$name.id")
  [[ -z $old || $old == "$new" ]] || with_store buildah rmi "${old#sha256:}" >/dev/null 2>&1 || true
}

# build_python_image NAME OPTION...
build_python_image() {
  build_image "$1" --layers --build-arg BASE=localhost/python:dev --volume "$CACHE/wheels:/mnt:ro" \
    --build-arg PIP_NO_INDEX=1 --build-arg PIP_FIND_LINKS=/mnt "${@:2}"
}

buildah_build_all() {
  local name jobs=()
  printf '[storage]\ndriver = "overlay"\ngraphroot = "%s"\nrunroot = "%s"\n' \
    "$CACHE/store" "$CACHE/store-run" >"$CACHE/storage.conf"
  download_wheels wheels &
  jobs+=($!)
  build_debian &
  join_jobs "${jobs[@]}" $!

  jobs=()
  for name in "${STAND_INS[@]}"; do
    build_image "$name" --build-arg BASE=localhost/debian:dev &
    jobs+=($!)
  done
  join_jobs "${jobs[@]}"

  jobs=()
  for name in "${PYTHON_IMAGES[@]}"; do
    build_python_image "$name" &
    jobs+=($!)
  done
  join_jobs "${jobs[@]}"
}

node_ctr() { ctr --address "$1/containerd.sock" --namespace k8s.io "${@:2}"; }

# The archive leaves out the blobs that the node has: after a source edit, nearly all of them.
import_image() {
  local home=$1 name=$2 hash=$3 manifest blobs
  manifest=$(jq -c '.manifests[] | select(.annotations["org.opencontainers.image.ref.name"] == "dev")' \
    "$LAYOUT/$name/index.json")
  jq --arg image "localhost/$name" --arg hash "$hash" \
    '{schemaVersion: 2, manifests: [.annotations = {"io.containerd.image.name": ($image + ":" + ("dev", $hash))}]}' \
    <<<"$manifest" >"$LAYOUT/index.json"
  cp "$LAYOUT/$name/oci-layout" "$LAYOUT/"
  manifest=$(jq -r '.digest | sub(":"; "/")' <<<"$manifest")
  mapfile -t blobs < <(
    jq -r '.config.digest, .layers[].digest' "$LAYOUT/blobs/$manifest" |
      grep -vxFf <(node_ctr "$home" content ls -q) | sed 's|sha256:|blobs/sha256/|' | sort -u
  )
  tar -C "$LAYOUT" -c oci-layout index.json "blobs/$manifest" "${blobs[@]}" | node_ctr "$home" images import -
}

# load_images NAME...
load_images() {
  local home name hash
  for home in "$STATE"/nodes/*; do
    for name in "$@"; do
      hash=$(<"$CACHE/built/$name")
      stamped "$home/loaded/$name" "$hash" && continue
      logged "$name-load" import_image "$home" "$name" "$hash"
      stamp "$home/loaded/$name" "$hash"
    done
  done
}

buildah_load_all() {
  load_images "${STAND_INS[@]}" "${PYTHON_IMAGES[@]}"
  PACELINE_TAG=$(<"$CACHE/built/paceline")
}

node_load_release() {
  (cd "$RELEASE_SOURCE" && download_wheels release-wheels)
  build_python_image paceline-release
  load_images paceline-release
}

node_load_ycsb() {
  build_python_image ycsb
  load_images ycsb
}

node_load_etcd() {
  build_image paceline-etcd-example --build-arg BASE=localhost/debian:dev
  load_images paceline-etcd-example
}

node_load_k6() {
  build_image k6 --build-arg BASE=localhost/debian:dev
  load_images k6
}

build_node_stand_in() {
  if ! stamped "$NODE_CONTEXT/installed" $NODE_PACKAGE; then
    say "installing $NODE_PACKAGE"
    rm -rf "$NODE_CONTEXT"
    logged nodejs micromamba create -y -p "$NODE_CONTEXT" --override-channels -c conda-forge $NODE_PACKAGE
    stamp "$NODE_CONTEXT/installed" $NODE_PACKAGE
  fi
  cp hack/images/node/Dockerfile "$NODE_CONTEXT/"
  build_image node --build-arg BASE=localhost/debian:dev
}

node_load_node_images() {
  local options jobs=()
  download_wheels wheels
  build_node_stand_in
  # npm in a build uses the registry that this machine uses, and trusts the same certificates.
  options=(
    --build-arg NODE_BASE=localhost/node:dev
    --build-arg NPM_CONFIG_REGISTRY="$(PATH=$PATH:$NODE_CONTEXT/bin npm config get registry)"
    --volume /etc/ssl/certs:/media:ro --build-arg NODE_EXTRA_CA_CERTS=/media/ca-certificates.crt
  )
  build_image foundry --build-arg BASE=localhost/debian:dev "${options[@]}" &
  jobs+=($!)
  build_python_image paceline-node --target node "${options[@]}" &
  join_jobs "${jobs[@]}" $!
  load_images "${NODE_IMAGES[@]}"
}

tag_image() {
  local home
  for home in "$STATE"/nodes/*; do
    node_ctr "$home" images tag --force "localhost/$1:dev" "localhost/$1:$2" >/dev/null
  done
}

# The backend for machines with a Docker engine: a kind cluster, with only kind's own storage class.

KIND_NAME=paceline

has_clients() { has kubectl && has helm && has kustomize; }

kind_problems() {
  local program
  docker info >/dev/null 2>&1 || echo "- The cluster was started with kind, and Docker no longer answers."
  for program in kind flock sha256sum; do
    has $program || echo "- With Docker the cluster needs $program on PATH."
  done
  has_clients || has micromamba || echo "- Put kubectl, helm and kustomize on PATH, or micromamba to install them."
}

kind_answers() { [[ -f $KUBECONFIG ]] && kubectl get --raw /readyz --request-timeout=20s >/dev/null 2>&1; }

# kind_load_image NAME OPTION...
kind_load_image() {
  local name=$1 hash
  hash=$(image_hash "$name")
  stamped "$STATE/loaded/$name" "$hash" && return
  say "building localhost/$name:dev"
  logged "$name" docker build --tag "localhost/$name:dev" --tag "localhost/$name:$hash" "${@:2}" \
    "$(image_context "$name")"
  logged "$name-load" kind load docker-image --name $KIND_NAME "localhost/$name:dev" "localhost/$name:$hash"
  stamp "$STATE/loaded/$name" "$hash"
}

kind_load_release() { kind_load_image paceline-release; }

kind_load_k6() { kind_load_image k6; }

kind_load_ycsb() { kind_load_image ycsb; }

kind_load_etcd() { kind_load_image paceline-etcd-example; }

kind_load_node_images() {
  kind_load_image paceline-node --target node
  kind_load_image foundry
}

kind_up() {
  local name
  has_clients || install_conda_packages "${CLIENT_PACKAGES[@]}"
  if ! kind_answers; then
    kind_down
    say "starting kind; it has no test storage, only its own class, which cannot clone or take snapshots"
    mkdir -m 700 "$STATE"
    stamp "$STATE/backend" kind
    logged kind kind create cluster --name $KIND_NAME --config kind-config.yaml --wait 3m
  fi
  for name in "${STAND_INS[@]}" "${PYTHON_IMAGES[@]}"; do kind_load_image "$name"; done
  PACELINE_TAG=$(<"$STATE/loaded/paceline")
}

kind_down() {
  if [[ -d $STATE ]]; then
    kind delete cluster --name $KIND_NAME || say "kind could not delete its cluster; remove its containers by hand"
  fi
  rm -rf "$STATE"
}

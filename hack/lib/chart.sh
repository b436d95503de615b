# Installs the chart with the image that was just loaded.

NAMESPACE=paceline-system

chart_install() {
  local hash
  hash=$(content_hash "$PACELINE_TAG" charts/paceline)
  stamped "$STATE/stamps/chart" "$hash" && kubectl -n $NAMESPACE get deployment paceline >/dev/null 2>&1 && return
  say "installing the chart with localhost/paceline:$PACELINE_TAG"
  rm -f "$STATE/stamps/chart"
  kubectl apply -f - >/dev/null <<YAML
apiVersion: v1
kind: Namespace
metadata:
  name: $NAMESPACE
  labels: {pod-security.kubernetes.io/enforce: restricted}
YAML
  # An interrupted Helm leaves a pending revision that blocks the next one. Under the lock, none is live.
  kubectl -n $NAMESPACE delete secret >/dev/null \
    -l 'owner=helm,name=paceline,status in (pending-install,pending-upgrade,pending-rollback)'
  if ! helm upgrade --install paceline charts/paceline -n $NAMESPACE --wait --timeout 2m \
    --set image.repository=localhost/paceline --set-string image.tag="$PACELINE_TAG" \
    --set nodeImage=localhost/paceline-node:dev >/dev/null; then
    show_operator_pods >&2
    fail "the chart did not install"
  fi
  stamp "$STATE/stamps/chart" "$hash"
}

show_operator_pods() {
  local pod
  kubectl -n $NAMESPACE get pods
  kubectl -n $NAMESPACE events --types=Warning | tail -n 5
  for pod in $(kubectl -n $NAMESPACE get pods -o name); do
    kubectl -n $NAMESPACE logs "$pod" --prefix --tail=30 || true
  done
}

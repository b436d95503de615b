# An optional second node. It lives inside the first one's namespaces and cgroups, and so ends with it.

source "$HACK/second-node/addresses.sh"

in_second() { nsenter --target "$(<"$STATE/second/init.pid")" --net "$@"; }

# nsenter starts unshare, which starts the node's first process.
find_second_init() { pgrep -P "$(pgrep -P "$(<"$STATE/second/spawn.pid")")" -x catatonit >"$STATE/second/init.pid"; }

second_boot_ended() { [[ -f $STATE/second/booted ]] || stopped second/init; }

boot_second_node() {
  second_node_off
  say "starting the second node"
  cp -r hack/second-node "$STATE/second"
  # Made before its kubelet starts, so that it is never without the taint.
  kubectl create -f - >/dev/null <<YAML
apiVersion: v1
kind: Node
metadata: {name: second}
spec: {taints: [{key: paceline.dev/second-node, effect: NoSchedule}]}
YAML
  detach second-boot sh -c 'echo $$ >"$STATE/second/spawn.pid"; exec "$@"' sh \
    nsenter --target "$(<"$STATE/init.pid")" --net --mount --pid --cgroup bash "$STATE/second/spawn.sh"
  wait_for 30 find_second_init
  nsenter --target "$(<"$STATE/init.pid")" --net ip -batch - <<COMMANDS
link add second0 type veth peer name uplink netns $(<"$STATE/second/init.pid")
addr add $SECOND_GATEWAY/24 dev second0
link set second0 up
route add $SECOND_PODS via $SECOND_IP
COMMANDS
  wait_for 360 second_boot_ended
  [[ -f $STATE/second/booted ]] || { second_node_off; fail "the second node did not start; see $STATE/log"; }
}

second_node_on() {
  running second/init && [[ -f $STATE/second/booted ]] || boot_second_node
  in_second iptables -w -t raw -F PREROUTING
  in_second iptables -w -t mangle -F POSTROUTING
  buildah_load_all
  kubectl wait --for=condition=Ready node/second --timeout=120s >/dev/null
}

# Its packets vanish without an answer, as in a power cut, but what runs on it can still be watched.
second_node_lose() {
  running second/init || fail "there is no second node; start it with hack/cluster second-node on"
  in_second iptables -w -t raw -A PREROUTING -i uplink -j DROP
  in_second iptables -w -t mangle -A POSTROUTING -o uplink -j DROP
}

second_node_off() {
  # The kernel frees a network namespace, and the link with it, only some time after its last process.
  in_node ip link delete second0 2>/dev/null || true
  if running second/init; then kill -KILL "$(<"$STATE/second/init.pid")"; fi
  wait_for 60 stopped second/spawn
  wait_for 30 remove_cgroups "$(sed 's|$|/second|' "$STATE/cgroups")"
  rm -rf --one-file-system "$STATE/second" "$STATE/nodes/second"
  kubectl delete node second --ignore-not-found >/dev/null
  kubectl delete pods --all-namespaces --field-selector spec.nodeName=second --force --wait=false >/dev/null 2>&1
}

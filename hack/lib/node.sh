# The backend without Docker: starts and stops the process tree that hack/node/ turns into a cluster.

source "$HACK/node/waiting.sh"

node_problems() {
  local prefix="- No Docker engine answers, and a node without Docker needs"
  [[ $(uname -s) == Linux ]] || { echo "$prefix Linux."; return; }
  ((EUID == 0)) || { echo "$prefix root."; return; }
  has apt-get || echo "$prefix Debian's apt-get."
  has micromamba || [[ -f $TOOLS/packages ]] || echo "$prefix micromamba on PATH."
  unshare --net --mount --pid --uts --ipc --cgroup --fork true 2>/dev/null ||
    echo "$prefix the right to create namespaces."
  [[ -w /sys/fs/cgroup/memory ]] || echo "$prefix writable cgroup v1 controllers."
  [[ -w /dev/loop-control ]] || echo "$prefix loop devices."
  local filesystem
  for filesystem in btrfs overlay; do
    grep -qw $filesystem /proc/filesystems || modprobe -qn $filesystem 2>/dev/null ||
      echo "$prefix $filesystem in the kernel."
  done
}

# A process id can be reused, so it counts only while its command line still names the state folder.
running() { [[ -s $STATE/$1.pid ]] && grep -qaF "$STATE/" "/proc/$(<"$STATE/$1.pid")/cmdline" 2>/dev/null; }
stopped() { ! running "$1"; }

# detach NAME COMMAND...: a daemon that holds none of the caller's files, folder or environment.
detach() {
  (
    exec </dev/null >>"$STATE/log/$1.log" 2>&1
    for descriptor in /proc/"$BASHPID"/fd/*; do
      descriptor=${descriptor##*/}
      if ((descriptor > 2)); then exec {descriptor}>&-; fi
    done
    cd /
    exec setsid --fork env -i PATH="$TOOLS/bin:/usr/sbin:/usr/bin:/sbin:/bin" HOME="$STATE" STATE="$STATE" "${@:2}"
  )
}

node_answers() {
  running init && [[ -f $KUBECONFIG ]] && kubectl get --raw /readyz --request-timeout=5s >/dev/null 2>&1
}

# Below the caller's own cgroup in each hierarchy, so that the caller's limits keep applying.
node_cgroups() {
  local target type options controller
  findmnt -rn -t cgroup,cgroup2 -o TARGET,FSTYPE,FS-OPTIONS | while read -r target type options; do
    controller=${options##*,}
    if [[ $type == cgroup2 ]]; then controller=; fi
    awk -F: -v c="$controller" -v t="$target" -v n="${STATE##*/}" \
      '$2 == c || $2 ~ "," c "$" { print t $3 "/" n }' /proc/self/cgroup
  done
}

start_relay() {
  running relay && return
  detach relay sh -c 'echo $$ >"$STATE/relay.pid"; exec "$@"' sh \
    socat "TCP-LISTEN:$PORT,bind=127.0.0.1,fork,reuseaddr,nodelay,backlog=256" "UNIX:$STATE/api.sock"
}

boot_ended() { [[ -f $STATE/booted ]] || stopped spawn; }

boot_node() {
  node_down
  say "starting the node"
  mkdir -m 700 "$STATE" "$STATE/log"
  stamp "$STATE/backend" node
  node_cgroups >"$STATE/cgroups"
  # The node runs from a copy, because it may outlive this checkout.
  cp -r hack/node "$STATE/node"
  # Kubernetes is written in Go. Collecting garbage less often leaves more of a small machine to the tests.
  detach boot env GOGC=400 bash "$STATE/node/spawn.sh"
  wait_for 10 test -s "$STATE/spawn.pid"
  wait_for 180 boot_ended
  [[ -f $STATE/booted ]] || { tail "$STATE/log/boot.log" >&2; fail "the node did not start; see $STATE/log"; }
  pgrep -P "$(<"$STATE/spawn.pid")" >"$STATE/init.pid"
  start_relay
  sed "s|server: .*|server: https://127.0.0.1:$PORT|" "$STATE/super-admin.conf" >"$KUBECONFIG"
  chmod 600 "$KUBECONFIG"
  wait_for 30 node_answers
}

ensure_node() {
  local hash
  hash=$(content_hash "" hack/node)
  if running init && stamped "$STATE/stamps/node" "$hash"; then
    start_relay
    # A busy or restarting API server is no reason to throw a cluster away.
    wait_for 60 node_answers && return
  fi
  boot_node
  stamp "$STATE/stamps/node" "$hash"
}

node_up() {
  install_debian_packages
  buildah_build_all &
  local building=$!
  (
    install_conda_packages "${CLIENT_PACKAGES[@]}" "${SERVER_PACKAGES[@]}"
    ensure_node
    storage_install
  ) &
  join_jobs $building $!
  buildah_load_all
}

remove_cgroups() {
  local group
  while read -r group; do
    [[ ! -d $group ]] || find "$group" -depth -type d -delete 2>/dev/null || return 1
  done <<<"$1"
}

node_down() {
  local name groups
  # The end of the first process ends its whole PID namespace, and with it the mounts and the network.
  for name in init spawn relay; do
    if running $name; then kill -KILL "$(<"$STATE/$name.pid")" 2>/dev/null || true; fi
    wait_for 60 stopped $name
  done
  groups=$(cat "$STATE/cgroups" 2>/dev/null || true; node_cgroups)
  wait_for 30 remove_cgroups "$groups"
  storage_detach_disk
  rm -rf --one-file-system "$STATE"
}

in_node() { nsenter --target "$(<"$STATE/init.pid")" --net --mount --pid "$@"; }

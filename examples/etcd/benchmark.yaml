# How long can etcd take no writes when its leader dies, and does it lose any? Three members are loaded once and
# cloned together for every run. On a cluster, build ./Dockerfile as paceline-etcd-example. Locally, etcd and
# etcdctl 3.4 must be on PATH. Debian has them in etcd-server and etcd-client.
apiVersion: paceline.dev/v1alpha1
kind: DataCache
metadata:
  name: etcd
spec:
  parameters: {keys: 10000}
  system:
    image: paceline-etcd-example:latest
    replicas: 3
    port: 2379
    ports: {peer: 2380}
    readiness: {http: /health}
    pod: {imagePullPolicy: IfNotPresent}
    command:
      - sh
      - -ec
      - |
        cd "$(cache.path)"
        peers="m0=http://$(system.members.0.host):$(system.members.0.ports.peer)"
        peers="$peers,m1=http://$(system.members.1.host):$(system.members.1.ports.peer)"
        peers="$peers,m2=http://$(system.members.2.host):$(system.members.2.ports.peer)"
        set -- --name "m$(system.index)" --data-dir data --initial-cluster "$peers" \
          --initial-advertise-peer-urls "http://$(system.advertise):$(system.ports.peer)"

        # etcd stores its peers' addresses in its data, and a clone has new ones, so it is restored with those.
        # A member that starts again after a kill has the same addresses, and must keep its log.
        if [ -d data ] && ! grep -qxF "$peers" peers; then
          mv data old
          etcdctl snapshot restore old/member/snap/db --skip-hash-check "$@"
          rm -r old
        fi
        echo "$peers" >peers

        exec etcd "$@" --listen-peer-urls "http://$(system.bind):$(system.ports.peer)" \
          --listen-client-urls "http://$(system.bind):$(system.port)" \
          --advertise-client-urls "http://$(system.advertise):$(system.port)"
  generator: {module: "load:Load"}
  storage: {size: 1Gi}
---
apiVersion: paceline.dev/v1alpha1
kind: Benchmark
metadata:
  name: etcd
spec:
  include: [leader.sh]
  caches:
    - {name: kv, dataCache: etcd}
  rounds:
    - label: failover
      requiredWorkers: 2
      txDuration: 30s
      workload: {module: "writes:Write"}
      rateControl: {type: fixed-rate, opts: {tps: 100}}
      events:
        - at: 10s
          action: kill
          system: kv
          duration: 10s
          member:
            command:
              - sh
              - leader.sh
              - $(systems.kv.members.0.host):$(systems.kv.members.0.port)
              - $(systems.kv.members.1.host):$(systems.kv.members.1.port)
              - $(systems.kv.members.2.host):$(systems.kv.members.2.port)
      thresholds: [longestOutage < 5s, errorRate < 10%]
    - label: check
      txNumber: 3
      workload: {module: "writes:Check"}
      thresholds: [failed == 0, missing.total == 0]

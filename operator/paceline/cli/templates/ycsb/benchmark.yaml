# YCSB's workloads A to F on PostgreSQL and Redis. Run it with `paceline run benchmark.yaml`, or add --cluster.
# A local run needs both servers' programs on PATH. Debian keeps PostgreSQL's in /usr/lib/postgresql/*/bin.
apiVersion: paceline.dev/v1alpha1
kind: DataCache
metadata: {name: my-benchmark-postgres}
spec:
  parameters: {store: postgres}
  generator: {module: "paceline_sdk.ycsb:Load", requirements: ["psycopg[binary]"]}
  system:  # It syncs every write to disk, and Redis below does not.
    image: postgres:18
    port: 5432
    readiness: {command: [pg_isready, -h, $(system.host), -p, $(system.port), -U, postgres]}
    pod: {env: [{name: POSTGRES_HOST_AUTH_METHOD, value: trust}, {name: PGDATA, value: $(cache.path)}]}
    local: {user: postgres, initCommand: [initdb, -U, postgres], command: [postgres, -p, $(system.port), -k, ""]}
  storage: {size: 2Gi}
---
apiVersion: paceline.dev/v1alpha1
kind: DataCache
metadata: {name: my-benchmark-redis}
spec:
  parameters: {store: redis}
  generator: {module: "paceline_sdk.ycsb:Load", requirements: ["redis[hiredis]"]}
  system:
    image: redis:7
    args: [--save, 86400 1]  # With a save point, Redis writes its data when it is stopped.
    port: 6379
    mountPath: /data
    readiness: {command: [redis-cli, -e, -p, $(system.port), dbsize]}
    local:
      command: [redis-server, --bind, $(system.bind), --port, $(system.port), --dir, $(cache.path), --save, 86400 1]
---
apiVersion: paceline.dev/v1alpha1
kind: BenchmarkSuite
metadata: {name: my-benchmark}
spec:
  # Each system is loaded once. Each variant starts on a fresh clone, so none sees another's inserts.
  matrix: {system: [postgres, redis], workload: [A, B, C, D, E, F]}
  groupBy: [workload]
  template:
    spec:
      workers: {number: 2, requirements: ["psycopg[binary]", "redis[hiredis]"]}
      caches: [{name: db, dataCache: my-benchmark-$(matrix.system), parameters: {recordcount: 100000}}]
      rounds:
        - label: run
          txDuration: 10s
          trim: 2s
          users: 2  # YCSB's threadcount. This is light load: to find a server's limit, add users and workers.
          workload: {module: "paceline_sdk.ycsb:Workload$(matrix.workload)"}
          thresholds: [failed == 0]

# Do a few analysts slow the orders down? Transfers run at a fixed rate, and after a while scans run beside them.
# On a cluster, build ../postgres/Dockerfile as the workers' image. Locally, install psycopg, and put
# PostgreSQL's programs on PATH. Debian keeps them in /usr/lib/postgresql/*/bin.
# `paceline artifacts oltp --out plans` then fetches the scan's EXPLAIN output.
apiVersion: paceline.dev/v1alpha1
kind: Benchmark
metadata:
  name: oltp
spec:
  workers:
    image: paceline-postgres-example:latest
    pod: {imagePullPolicy: IfNotPresent}
  workerParameters: {rows: 500000}
  systems:
    - name: db
      image: postgres:18
      port: 5432
      readiness:
        command: [pg_isready, -h, $(system.host), -p, $(system.port), -U, postgres]
      pod:
        env:
          - {name: POSTGRES_HOST_AUTH_METHOD, value: trust}
          - {name: PGDATA, value: $(system.path)}
      local:
        user: postgres
        initCommand: [initdb, -U, postgres]
        command: [postgres, -p, $(system.port), -k, ""]
  rounds:
    - label: load
      txNumber: 1
      workload: {module: "bank:Load"}
    - label: mixed
      txDuration: 30s
      trim: 2s
      scenarios:
        - name: orders
          requiredWorkers: 2
          workload: {module: "bank:Order"}
          rateControl: {type: fixed-rate, opts: {tps: 200}}
          thresholds: [p99 < 250ms, errorRate < 0.1%]
        - name: reports
          workload: {module: "bank:Report"}
          startAfter: 10s
          trim: 0
          users: 2
          thinkTime: {min: 200ms, max: 1s}
          operationTimeout: 5m
          thresholds: [failed == 0]
        - name: watch
          workload: {module: "bank:Watch"}
          rateControl: {type: fixed-rate, opts: {tps: 10}}
          maxInFlight: 1
      thresholds: [oldest_transaction.max < 5s]
      abortOn: [orders/errorRate > 20%]

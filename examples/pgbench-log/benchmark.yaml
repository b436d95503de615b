# pgbench on two workers, with one set of percentiles from its log of every transaction.
# Locally, PostgreSQL's programs must be on PATH. Debian keeps them in /usr/lib/postgresql/*/bin.
apiVersion: paceline.dev/v1alpha1
kind: Benchmark
metadata:
  name: pgbench-log
spec:
  workers: {image: "postgres:18"}
  workerParameters: {scale: 10, seconds: 10}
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
      command: [pgbench, -i, -s, $(workerParameters.scale), -h, $(systems.db.host), -p, $(systems.db.port), -U, postgres, postgres]
    - label: mixed
      requiredWorkers: 2
      command:
        - pgbench
        - --no-vacuum
        - --time=$(workerParameters.seconds)
        - --client=4
        - --jobs=2
        - --builtin=select-only@9
        - --builtin=tpcb-like@1
        - --log
        - --log-prefix=$(artifacts.path)/pgbench
        - --host=$(systems.db.host)
        - --port=$(systems.db.port)
        - --username=postgres
        - postgres
      latencies:
        # Each of pgbench's threads writes a file.
        files: pgbench.*
        # The columns are the client, the transaction, the latency, the script's number and the time.
        regex: '^\d+ \d+ (?P<value>\d+) (?P<name>\d+) (?P<time>\d+ \d+)'
        unit: us
      metrics:
        - {name: tps, regex: '^tps = ([0-9.]+)', merge: sum, better: higher}
      # The operation named 0 is the first script, select-only.
      thresholds: [p99 < 1s, 0.p95 < 100ms, errorRate < 0.1%, tps > 10]

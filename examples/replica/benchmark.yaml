# How far does a streaming replica of PostgreSQL fall behind, with large buffers and then with small ones?
# On a cluster, build ../postgres/Dockerfile as the workers' image. Locally, install psycopg, and put
# PostgreSQL's programs on PATH. Debian keeps them in /usr/lib/postgresql/*/bin.
apiVersion: paceline.dev/v1alpha1
kind: DataCache
metadata:
  name: replica
spec:
  parameters: {image: "postgres:18", rows: 500000, sharedBuffers: 256MB}
  # Only such a parameter may change in a restart.
  nonIdentifying: [sharedBuffers]
  system:
    image: $(parameters.image)
    replicas: 2
    port: 5432
    # Member 0 is the primary, and member 1 starts as a copy of it.
    command:
      - sh
      - -ec
      - |
        primary="host=$(system.members.0.host) port=$(system.members.0.port) user=postgres"
        if [ $(system.index) != 0 ] && [ ! -e "$PGDATA/standby.signal" ]; then
          find "$PGDATA" -mindepth 1 -delete
          until pg_basebackup -d "$primary" -D "$PGDATA" --checkpoint fast; do sleep 1; done
          touch "$PGDATA/standby.signal"
        fi
        printf '%s trust\n' "local all all" "host all all all" "host replication all all" >"$PACELINE_WORKDIR/hba.conf"
        # In the image, the entrypoint makes the primary's database. Locally, initCommand does.
        if command -v docker-entrypoint.sh; then set -- docker-entrypoint.sh postgres; else set -- postgres -k ""; fi

        # A clone has new addresses, so the primary's is not stored in the data. The members stop together, so
        # the primary keeps the log that the replica may still need.
        exec "$@" -h "$(system.bind)" -p $(system.port) -c shared_buffers=$(parameters.sharedBuffers) \
          -c hba_file="$PACELINE_WORKDIR/hba.conf" -c primary_conninfo="$primary" \
          -c wal_keep_size=1GB -c wal_retrieve_retry_interval=500ms
    # Each member is ready once the log streams, from it or to it.
    readiness:
      command: [sh, -c, 'psql "$@" | grep streaming', psql, -h, $(system.host), -p, $(system.port), -U, postgres, -c,
        select state from pg_stat_replication union select status from pg_stat_wal_receiver]
    stopTimeout: 2m
    pod:
      env:
        - {name: POSTGRES_HOST_AUTH_METHOD, value: trust}
        - {name: PGDATA, value: $(cache.path)}
    local:
      user: postgres
      initCommand: [initdb, -U, postgres]
  generator:
    image: $(parameters.image)
    command:
      - psql
      - postgresql://postgres@$(system.host):$(system.port)
      - -c
      - |
        create table accounts (id integer primary key, balance integer);
        insert into accounts select n, 0 from generate_series(1, $(parameters.rows)) n;
        create table heartbeat as select 0 as beat;
  storage: {size: 4Gi}
---
apiVersion: paceline.dev/v1alpha1
kind: Benchmark
metadata:
  name: replica
spec:
  workers:
    image: paceline-postgres-example:latest
    pod: {imagePullPolicy: IfNotPresent}
  caches:
    - {name: db, dataCache: replica}
  rounds:
    - label: large
      txDuration: 20s
      scenarios: &scenarios
        - name: deposits
          workload: {module: "deposits:Deposit"}
          rateControl: {type: fixed-rate, opts: {tps: 200}}
        - name: watch
          workload: {module: "deposits:Watch"}
          users: 1
          thinkTime: 100ms
      thresholds: [failed == 0, lag.max < 2s]
    - label: small
      restart: [{system: db, parameters: {sharedBuffers: 16MB}}]
      txDuration: 20s
      scenarios: *scenarios
      thresholds: [failed == 0, lag.max < 2s]

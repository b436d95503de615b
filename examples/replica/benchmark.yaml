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
        export PGDATA="$(cache.path)/data"
        if [ ! -d "$PGDATA" ] && [ $(system.index) = 0 ]; then
          initdb -U postgres
          printf 'host %s all all trust\n' all replication >"$PGDATA/pg_hba.conf"
        fi
        primary="host=$(system.members.0.host) port=$(system.members.0.port) user=postgres"
        if [ ! -d "$PGDATA" ]; then
          until pg_basebackup -d "$primary" -D "$PGDATA" --checkpoint fast; do sleep 1; done
          touch "$PGDATA/standby.signal"
        fi
        # Kubernetes opens a volume to the pod's group, which PostgreSQL refuses.
        chmod 700 "$PGDATA"

        # A clone has new addresses, so the primary's is not stored in the data. The members stop together, so
        # the primary keeps the log that the replica may still need.
        exec postgres -h "$(system.bind)" -p $(system.port) -k "" -c shared_buffers=$(parameters.sharedBuffers) \
          -c primary_conninfo="$primary" -c wal_keep_size=1GB -c wal_retrieve_retry_interval=500ms
    # Each member is ready once the log streams, from it or to it.
    readiness:
      command:
        - sh
        - -c
        - >-
          psql -h "$(system.host)" -p $(system.port) -U postgres
          -c 'select state from pg_stat_replication union select status from pg_stat_wal_receiver' | grep streaming
    stopTimeout: 2m
    # initdb needs a user that has a name: postgres, which is 999 in the image.
    pod: {securityContext: {runAsUser: 999}}
    local: {user: postgres}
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

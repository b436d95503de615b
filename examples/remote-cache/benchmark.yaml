# A data set that is generated once for all machines. This store is a folder, so it needs no account:
#   paceline run examples/remote-cache                                # generates the data, and pushes it
#   PACELINE_HOME=$(mktemp -d) paceline run examples/remote-cache     # pulls it, as another machine would
apiVersion: paceline.dev/v1alpha1
kind: DataCache
metadata:
  name: numbers
spec:
  parameters: {count: 3000000}
  generator:
    command: [sh, -c, 'seq "$0" >"$1/numbers"', $(parameters.count), $(cache.path)]
  remote:
    url: file:///tmp/paceline-remote-cache
    push: true
    # For a bucket, which a cluster can use too. A local run takes the same variables from its shell.
    # url: s3://perf/caches
    # pod: {envFrom: [{secretRef: {name: s3}}]}
---
apiVersion: paceline.dev/v1alpha1
kind: Benchmark
metadata:
  name: numbers
spec:
  caches:
    - name: numbers
  rounds:
    - label: count
      command: [grep, -c, "7", $(caches.numbers.path)/numbers]
      metrics:
        - {name: sevens, regex: '^(\d+)$'}
      thresholds: [sevens > 0]

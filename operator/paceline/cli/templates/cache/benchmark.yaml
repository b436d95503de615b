# Run it with `paceline run benchmark.yaml`. Add --cluster to run it on Kubernetes.
# The first run loads the data. Later ones get a clone of it, until `parameters` or loader.py change.
apiVersion: paceline.dev/v1alpha1
kind: DataCache
metadata:
  name: my-benchmark-data
spec:
  parameters: {products: 500000}
  generator: {module: "loader:Catalog"}
  storage: {size: 1Gi}
---
apiVersion: paceline.dev/v1alpha1
kind: Benchmark
metadata:
  name: my-benchmark
spec:
  description: Lookups and updates in a SQLite catalog
  workers: {number: 2}
  caches:
    # Each worker gets a clone of its own, so it may write to it.
    - {name: catalog, dataCache: my-benchmark-data}
  rounds:
    - label: shop
      txDuration: 5s
      trim: 1s  # warm-up, which is left out of the figures
      rateControl: {type: fixed-rate, opts: {tps: 400}}
      workload:
        module: workload:Shop
        arguments: {updateShare: 0.1}
      # A missed threshold fails the run, with exit code 1. Add your own, such as `lookup.p99 < 50ms`.
      thresholds: [errorRate < 1%]

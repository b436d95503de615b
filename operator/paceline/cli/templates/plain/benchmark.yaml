# Run it with `paceline run benchmark.yaml`. Add --cluster to run it on Kubernetes.
apiVersion: paceline.dev/v1alpha1
kind: Benchmark
metadata:
  name: my-benchmark
spec:
  description: Compressing blocks of text
  workers: {number: 2}
  rounds:
    # A fixed rate shows the latency that users would see at that load.
    - label: steady
      txDuration: 5s
      trim: 1s  # warm-up, which is left out of the figures
      rateControl: {type: fixed-rate, opts: {tps: 400}}
      workload:
        module: workload:Compress
        arguments: {level: 6}
      # A missed threshold fails the run, with exit code 1. Add your own, such as `p99 < 50ms`.
      thresholds: [errorRate < 1%]
    # With no rateControl, each worker goes as fast as it can.
    - label: flat-out
      txNumber: 5000
      workload:
        module: workload:Compress
        arguments: {level: 6}

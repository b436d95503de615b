# One worker, and then 24 workers in two pods. Give the pods as many CPUs as their workers will really use.
apiVersion: paceline.dev/v1alpha1
kind: Benchmark
metadata:
  name: many-workers
spec:
  workers:
    workersPerPod: 12
  rounds:
    - label: one
      txNumber: 100
      workload: {module: "hashing:HashKeys"}
    - label: many
      requiredWorkers: 24
      txNumber: 2400
      rateControl: {type: fixed-rate, opts: {tps: 1200}}
      workload: {module: "hashing:HashKeys"}
      thresholds: [succeeded == 2400]

apiVersion: paceline.dev/v1alpha1
kind: BenchmarkSuite
metadata:
  name: nightly
spec:
  schedule: 0 3 * * *
  tags: {commit: "3f2a91c"}  # set this with each deployment, so that a regression names its commit
  matrix:
    count: [1000, 100000]
  template:
    spec:
      filesFrom: workload
      caches:
        - name: words
          parameters: {count: $(matrix.count)}
      rounds:
        - label: look-up
          txDuration: 30s
          workload: {module: look_up}

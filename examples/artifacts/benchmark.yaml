# A workload and a command that each leave files. Fetch them with: paceline artifacts profile --out out
apiVersion: paceline.dev/v1alpha1
kind: Benchmark
metadata:
  name: profile
spec:
  rounds:
    - label: sort
      txNumber: 200
      workload: {module: "sorting:Sort"}
    - label: hosts
      command: [cp, /etc/hosts, $(artifacts.path)]

# A nightly suite whose runs outlive its namespace. It needs a Secret with the store's credentials:
#   kubectl create secret generic s3 --from-literal=AWS_ACCESS_KEY_ID=... \
#     --from-literal=AWS_SECRET_ACCESS_KEY=... --from-literal=AWS_REGION=eu-west-1
apiVersion: paceline.dev/v1alpha1
kind: BenchmarkSuite
metadata:
  name: nightly
spec:
  schedule: 0 3 * * *
  tags: {commit: "3f2a91c"}  # set this with each deployment
  archive:
    url: s3://perf/results
    pod:
      envFrom: [{secretRef: {name: s3}}]
  historyLimit: 1  # the archive has the rest
  matrix:
    level: [1, 9]
  template:
    spec:
      files:
        compress.py: |
          import zlib

          from paceline_sdk import Workload


          class Compress(Workload):
              def initialize(self):
                  self.text = " ".join(map(str, range(2000))).encode()
                  self.level = self.arguments["level"]
                  size = len(zlib.compress(self.text, self.level))
                  print(f"compressing at level {self.level}")
                  (self.context.artifacts / "size.txt").write_text(f"{size} bytes\n")

              def submit(self, operation):
                  zlib.compress(self.text, self.level)
      rounds:
        - label: compress
          txNumber: 2000
          workload: {module: compress, arguments: {level: $(matrix.level)}}

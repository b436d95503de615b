# For .github/workflows/. Each commit on main adds a run to one history in S3, and is judged against it.
name: history
on:
  push:
    branches: [main]
permissions:
  contents: read
concurrency: history  # one at a time, so that the runs end in the order of their commits
env:
  MANIFEST: benchmarks/benchmark.yaml
  NAME: shop  # the Benchmark's or the suite's
  PACELINE_ARCHIVE: s3://perf/results
  CACHES: s3://perf/caches
  AWS_REGION: eu-west-1
  AWS_ACCESS_KEY_ID: ${{ secrets.PERF_ACCESS_KEY_ID }}
  AWS_SECRET_ACCESS_KEY: ${{ secrets.PERF_SECRET_ACCESS_KEY }}
  BASELINE_FROM: ${{ vars.BASELINE_FROM }}  # to accept a regression, set this to the @ID that the job printed
jobs:
  history:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install Paceline
        env:
          SOURCE: ${{ vars.PACELINE_SOURCE }}  # where you keep it, as https://HOST/PATH.git@TAG
        run: pip install "git+$SOURCE"
      - name: Measure
        # The first job generates the DataCache's data and pushes it, and later jobs pull it.
        run: |
          paceline run "$MANIFEST" --tag "commit=$GITHUB_SHA" --tag "branch=$GITHUB_REF_NAME" \
            --set "datacache:remote.url=$CACHES" --set datacache:remote.push=true -o json >result.json
      - name: Judge
        if: ${{ !cancelled() }}
        # With --until, the step judges this job's run, and fails if that did not reach the archive.
        run: |
          paceline history "$NAME" --tag "branch=$GITHUB_REF_NAME" --until "commit=$GITHUB_SHA" \
            --fail-on-regression ${BASELINE_FROM:+--baseline-from "$BASELINE_FROM"} \
            -o markdown >>"$GITHUB_STEP_SUMMARY"
      - name: Write the page
        if: ${{ !cancelled() }}
        run: paceline history "$NAME" --tag "branch=$GITHUB_REF_NAME" --out history.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: history
          path: |
            result.json
            history.html

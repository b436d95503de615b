# For .github/workflows/. It measures a pull request and its base on one runner, with one seed, and compares them.
name: benchmark
on: pull_request
permissions:
  contents: read
env:
  MANIFEST: benchmarks/benchmark.yaml
  LIMITS: throughput=15% p90=25% errorRate=0%
jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/checkout@v5
        with:
          path: new
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install Paceline
        env:
          SOURCE: ${{ vars.PACELINE_SOURCE }}  # where you keep it, as https://HOST/PATH.git@TAG
        run: pip install "git+$SOURCE"
      - name: Measure the base
        # Exit code 1 is a missed threshold, which this pull request may be there to mend.
        run: paceline run "base/$MANIFEST" -o json >base.json || test $? = 1
      - name: Measure the change
        run: paceline run "new/$MANIFEST" --replay base.json -o json >new.json
      - name: Compare
        run: |
          read -ra limits <<<"$LIMITS"
          paceline compare base.json new.json "${limits[@]/#/--max-regression=}" -o markdown >>"$GITHUB_STEP_SUMMARY"
      - name: Write the reports
        if: ${{ !cancelled() }}
        run: |
          test -s new.json || exit 0
          paceline report new.json --out junit.xml
          paceline report new.json --out report.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: benchmark
          path: |
            *.json
            junit.xml
            report.html

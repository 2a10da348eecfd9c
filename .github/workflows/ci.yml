# docs/ci.md says how to set up the runner that the `bench` job needs.
name: CI

on:
  push:
  pull_request:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Install actionlint
        run: |
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.7
          echo "$(go env GOPATH)/bin" >> "$GITHUB_PATH"
      - run: .ci/run
        env:
          RIG_PICTURES: none

  virtual-suite:
    runs-on: ubuntu-24.04
    timeout-minutes: 25
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install .
      - run: rig regress --bench virtual --bench virtual-48k --out reports
      - name: Job summary
        if: ${{ !cancelled() && hashFiles('reports/summary.md') != '' }}
        run: cat reports/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: reports-virtual
          path: reports

  bench:
    # Never a pull request. One can edit this line, so the runner's host checks again.
    if: >-
      vars.RIG_BENCHES != '' && github.ref_protected &&
      contains(fromJSON('["push", "schedule", "workflow_dispatch"]'), github.event_name)
    strategy:
      fail-fast: false
      matrix:
        bench: ${{ fromJSON(vars.RIG_BENCHES || '["none"]') }}
    runs-on: [self-hosted, "spectrum-${{ matrix.bench }}"]
    concurrency:
      group: bench-${{ matrix.bench }}
      cancel-in-progress: false
    timeout-minutes: 120
    env:
      BENCH: ${{ matrix.bench }}
      CONFIG: /etc/spectrum-rig/config.yaml
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: python3 -m venv .venv && .venv/bin/pip install .
      - name: Run the suite
        run: >-
          .venv/bin/rig regress --bench "$BENCH" --config "$CONFIG"
          --wait-for-bench 1800 --out reports
      - name: Job summary
        if: ${{ always() && hashFiles('reports/summary.md') != '' }}
        run: cat reports/summary.md >> "$GITHUB_STEP_SUMMARY"
      - name: What changed since the last good run
        if: ${{ always() && hashFiles('reports/result.json') != '' }}
        run: |
          [ -d ~/"last-good-$BENCH" ] || exit 0
          # A difference, or a case with no verdict, is news and no failure of this step.
          .venv/bin/rig diff ~/"last-good-$BENCH" reports --out reports/changes || [ $? -ne 2 ]
          cat reports/changes/summary.md >> "$GITHUB_STEP_SUMMARY"
      - name: Keep a good run
        run: rm -rf ~/"last-good-$BENCH" && cp -r reports ~/"last-good-$BENCH"
      - uses: actions/upload-artifact@v7
        if: ${{ always() }}
        with:
          name: reports-${{ matrix.bench }}
          path: reports

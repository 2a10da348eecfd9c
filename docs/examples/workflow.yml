# Copy this to .github/workflows/ in your game's repository. Set the repository variable RIG_SOURCE
# to the git URL of spectrum-rig, and put in your own build command and suite.
name: Test on a virtual Spectrum

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install "git+$RIG_SOURCE"
        env:
          RIG_SOURCE: ${{ vars.RIG_SOURCE }}
      - run: make
      - run: rig regress suite.yaml --out reports
      - if: ${{ !cancelled() && hashFiles('reports/summary.md') != '' }}
        run: cat reports/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: reports
          path: reports

name: Tests
on: [push, pull_request]
permissions:
  contents: read
jobs:
  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      COCOGEN_DATA_DIR: ${{ github.workspace }}/.cache/cocogen
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install, and download the benchmarks
        run: |
          source scripts/environment.sh
          environment dev
          env -u COCOGEN_DATA_DIR XDG_CACHE_HOME="$PWD/.cache" cocogen data
      - run: scripts/test
      - run: scripts/check_agreement

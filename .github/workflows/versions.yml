name: The lowest and the newest versions
on:
  schedule:
    - cron: "0 5 * * 1"
  pull_request:
    paths: [pyproject.toml]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  versions:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        versions: [lowest, newest]
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - run: scripts/check_versions ${{ matrix.versions }}

# It warns of a coming release of the harness that would break this plugin. It gates nothing.
name: Against the harness's main branch
on:
  schedule:
    - cron: "0 5 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  advisory:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Test the plugin
        run: |
          source scripts/environment.sh
          environment dev
          pip install --upgrade "lm-eval[hf,api] @ git+https://github.com/EleutherAI/lm-evaluation-harness@main"
          pytest tests/plugins

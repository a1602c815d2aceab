name: CoCoGen gate
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install
        env:
          # A repository variable, such as git+https://example.org/cocogen.git@COMMIT
          COCOGEN: ${{ vars.COCOGEN_GIT_URL }}
        run: pip install "$COCOGEN"
      - name: Run the checkpoint
        run: >-
          cocogen run --model hf-shared-prefix --models ./checkpoint
          --tasks cocogen_proscript_edges --limit 200 --output runs
      - name: Compare with the baseline
        run: cocogen gate runs --baseline baseline.json >> "$GITHUB_STEP_SUMMARY"

name: Gate the sorting of tickets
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
        run: pip install "$COCOGEN" sentence-transformers
      # With the stored answers and judgements, only what a pull request changes is paid for.
      - uses: actions/cache@v4
        with:
          path: runs
          key: cocogen-${{ github.sha }}
          restore-keys: cocogen-
      - name: Ask the model
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: >-
          cocogen run --schema tickets.py:Ticket --data tickets.csv --formats sort.txt
          --model openai-chat-completions --models sorter=gpt-4o-mini --max-cost 1 --output runs
      - name: Compare with the baseline
        run: cocogen gate runs sorter/sort --baseline baseline.json >> "$GITHUB_STEP_SUMMARY"

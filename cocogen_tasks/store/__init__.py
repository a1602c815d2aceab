"""What `cocogen run` keeps in an output folder.

runs/cocogen-store/answers/MODEL.jsonl     every answer, under its request; only ever appended to
runs/cocogen-store/labels/TEST_SET.jsonl   the user's rows, with the labels that were last given
runs/cocogen-store/judgements.jsonl        what the user's comparers said of each pair; only ever appended to
runs/cocogen-store/models.json             which model each name has stood for
runs/cocogen-store/begun/RUN.jsonl         the runs that were begun and have no scores yet
runs/MODEL/TASK/RUN/cocogen_run.jsonl      one run's scores, which are derived from the answers and the labels
runs/cocogen-improved/N/                   one outcome of `cocogen improve`: its prompt, its two runs, and their rows
"""

FOLDER = "cocogen-store"
IMPROVED = "cocogen-improved"

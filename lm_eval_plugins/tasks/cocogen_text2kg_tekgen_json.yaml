# Written by scripts/write_tasks.py.
task: cocogen_text2kg_tekgen_json
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: text2kg_tekgen
format: json
metadata:
  version: 2

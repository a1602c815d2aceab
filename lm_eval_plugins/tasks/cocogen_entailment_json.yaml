# Written by scripts/write_tasks.py.
task: cocogen_entailment_json
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: entailment
format: json
metadata:
  version: 3

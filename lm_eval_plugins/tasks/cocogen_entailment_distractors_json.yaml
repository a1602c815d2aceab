# Written by scripts/write_tasks.py.
task: cocogen_entailment_distractors_json
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: entailment_distractors
format: json
metadata:
  version: 3

# Written by scripts/write_tasks.py.
task: cocogen_entailment_distractors_text
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: entailment_distractors
format: !function cocogen_tasks.benchmarks.entailmentbank.formats.text.ProofText
metadata:
  version: 3

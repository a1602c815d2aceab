# Written by scripts/write_tasks.py.
task: cocogen_entailment_distractors
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: entailment_distractors
format: !function cocogen_tasks.benchmarks.entailmentbank.formats.code.ProofCode
metadata:
  version: 3

# Written by scripts/write_tasks.py.
task: cocogen_entailment
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: entailment
format: !function cocogen_tasks.benchmarks.entailmentbank.formats.code.ProofCode
metadata:
  version: 3

# Written by scripts/write_tasks.py.
task: cocogen_fresh_proofs_text
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: fresh_proofs
format: !function cocogen_tasks.benchmarks.entailmentbank.formats.text.ProofText
metadata:
  version: 2

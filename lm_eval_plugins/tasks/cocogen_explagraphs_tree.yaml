# Written by scripts/write_tasks.py.
task: cocogen_explagraphs_tree
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: explagraphs
format: !function cocogen_tasks.benchmarks.explagraphs.formats.tree.ExplanationTree
metadata:
  version: 4

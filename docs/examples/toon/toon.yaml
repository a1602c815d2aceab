task: cocogen_explagraphs_toon
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: explagraphs
format: !function toon.Toon
metadata:
  version: 1

task: edges_arrows
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: proscript_edges
format: !function arrows.Arrows
metadata:
  version: 1

task: triples
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: !function triples.Triples
format: !function triples.Code
metadata:
  version: 1

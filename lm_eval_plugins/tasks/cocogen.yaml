group: cocogen
task:
  - cocogen_proscript_script
  - cocogen_proscript_edges
  - cocogen_propara
  - cocogen_explagraphs
aggregate_metric_list:
  - metric: skill
    weight_by_size: false
metadata:
  version: 4

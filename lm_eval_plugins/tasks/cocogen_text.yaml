group: cocogen_text
task:
  - cocogen_proscript_script_text
  - cocogen_proscript_edges_text
  - cocogen_propara_text
  - cocogen_explagraphs_text
aggregate_metric_list:
  - metric: skill
    weight_by_size: false
metadata:
  version: 4

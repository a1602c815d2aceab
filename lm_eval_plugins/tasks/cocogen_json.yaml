group: cocogen_json
task:
  - cocogen_proscript_script_json
  - cocogen_proscript_edges_json
  - cocogen_propara_json
  - cocogen_explagraphs_json
aggregate_metric_list:
  - metric: skill
    weight_by_size: false
metadata:
  version: 3

group: cocogen_sample
task:
  - cocogen_sample_proscript_script
  - cocogen_sample_proscript_script_text
  - cocogen_sample_proscript_edges
  - cocogen_sample_proscript_edges_text
  - cocogen_sample_propara
  - cocogen_sample_propara_text
  - cocogen_sample_explagraphs
  - cocogen_sample_explagraphs_text
aggregate_metric_list:
  - metric: skill
    weight_by_size: false
metadata:
  version: 4

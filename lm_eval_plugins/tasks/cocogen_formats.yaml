group: cocogen_formats
task:
  - cocogen_proscript_script
  - cocogen_proscript_script_text
  - cocogen_proscript_script_tree
  - cocogen_proscript_script_networkx
  - cocogen_proscript_script_dot
  - cocogen_proscript_script_edgelist
  - cocogen_proscript_edges
  - cocogen_proscript_edges_text
  - cocogen_proscript_edges_tree
  - cocogen_proscript_edges_networkx
  - cocogen_proscript_edges_dot
  - cocogen_proscript_edges_edgelist
  - cocogen_propara
  - cocogen_propara_text
  - cocogen_explagraphs
  - cocogen_explagraphs_text
  - cocogen_explagraphs_add_edge
  - cocogen_explagraphs_tree
  - cocogen_proscript_script_json
  - cocogen_proscript_edges_json
  - cocogen_propara_json
  - cocogen_explagraphs_json
  - cocogen_proscript_edges_text_goal
  - cocogen_entailment
  - cocogen_entailment_text
  - cocogen_entailment_json
  - cocogen_entailment_distractors
  - cocogen_entailment_distractors_text
  - cocogen_entailment_distractors_json
aggregate_metric_list:
  - metric: skill
    weight_by_size: false
metadata:
  version: 2

group: cocogen_text
task:
  - cocogen_proscript_script_text
  - cocogen_proscript_edges_text
  - cocogen_propara_text
  - cocogen_explagraphs_text
metadata:
  version: 1

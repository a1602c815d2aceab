# Scores against the number of shots. ProPara is left out: 30 of its examples fit few contexts.
format_version: 1
tasks: [cocogen_proscript_script, cocogen_proscript_edges, cocogen_explagraphs]
formats: [code, text_goal]
shots: [5, 10, 15, 20, 25, 30]
seeds: [1, 2, 3]

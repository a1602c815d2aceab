# The paper's main tables: the four tasks as code and as text, with three prompts each. It used five for ProPara.
format_version: 1
tasks: [cocogen]
formats: [code, text]
seeds: [1, 2, 3]

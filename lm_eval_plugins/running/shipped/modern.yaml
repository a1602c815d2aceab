# The experiment for today's chat models: code, text and JSON, with and without shots, over many prompts.
format_version: 1
tasks: [cocogen]
formats: [code, text_goal, json]
shots: [usual, 0]
prompts: 32
seeds: [1]
apply_chat_template: true

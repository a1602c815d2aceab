# Is the gain from the model or from the format? Give a model of code and a model of text with --models.
format_version: 1
tasks: [cocogen, cocogen_loss_code, cocogen_loss_text]
formats: [code, text_goal]
seeds: [1, 2, 3]

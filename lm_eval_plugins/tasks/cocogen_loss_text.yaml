task: cocogen_loss_text
class: !function lm_eval_plugins.task.LossTask
output_type: loglikelihood_rolling
loss: text
metadata:
  version: 1

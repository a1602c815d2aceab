task: cocogen_loss_code
class: !function lm_eval_plugins.task.LossTask
output_type: loglikelihood_rolling
loss: code
metadata:
  version: 1

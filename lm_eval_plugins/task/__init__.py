"""The Task classes behind the YAML files. What depends on the harness's task API stays in this folder."""

from lm_eval_plugins.task.generation import CocogenTask
from lm_eval_plugins.task.loss import LossTask

__all__ = ["CocogenTask", "LossTask"]

"""Script generation's own options. Every command reads this file, so it imports nothing heavy."""

from cocogen_tasks.core.options import RETRIEVER, model_option

OPTIONS = (
    model_option("bleurt", "lucadiliello/bleurt-base-128"),
    model_option("step_f1", RETRIEVER),
    model_option("order_f1", RETRIEVER),
)

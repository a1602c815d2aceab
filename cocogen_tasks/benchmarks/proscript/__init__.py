"""proScript (Sakaguchi et al. 2021): generate a script for a goal, or predict the edges between its steps."""

from cocogen_tasks.core.options import RETRIEVER, model_option

OPTIONS = (
    model_option("bleurt", "lucadiliello/bleurt-base-128"),
    model_option("step_f1", RETRIEVER),
    model_option("order_f1", RETRIEVER),
)

"""ExplaGraphs (Saha et al. 2021): explain with a graph why an argument supports or counters a belief."""

from typing import Literal

from cocogen_tasks.core.options import Option, model_option, word

OPTIONS = (
    Option(
        "stance",
        Literal["predicted", "gated", "gold"],
        "predicted",
        "examples",
        "The stance protocol: predicted, gated or gold.",
        word,
        is_protocol=True,
        as_input=("support", "support or counter. In a file, for the rows that have none."),
    ),
    model_option("g_bs", "FacebookAI/roberta-large"),
    # The official classifiers of these two are on no model hub.
    model_option("seca", None),
    model_option("ea", None),
    model_option("seca_nli", "facebook/bart-large-mnli"),
    model_option("ea_nli", "facebook/bart-large-mnli"),
)

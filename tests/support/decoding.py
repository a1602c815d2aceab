"""Rows for the engine of hf-shared-prefix, and how far its logits are from the stock ones."""

import numpy as np
import torch

from lm_eval_plugins.models.engine import Engine, Row
from lm_eval_plugins.models.grouping import share
from tests.support import tiny

PREFIXES = ["Boil the water first. " * 30, "Two examples stand here. " * 4]
PROMPTS = [PREFIXES[number % 5 == 0] + f"Query {number}" * (1 + number % 4) for number in range(14)] + ["alone"]


def rows_of(prompts, choose=None):
    tokens = [np.array(tiny.byte_tokenizer().encode(prompt), dtype=np.int32) for prompt in prompts]
    return [
        Row(index, tokens[index], prefix, 2 + index % 3, choose, lambda _: False) for index, prefix in share(tokens)
    ]


def largest_error(model, prompts=PROMPTS):
    return error_of(model, rows_of(prompts))


def error_of(model, rows):
    """Between the fast path's logits and the stock ones, at every step of every row."""
    seen = []

    def choose(row, logits):
        seen.append(([*row.prompt, *row.generated], logits.clone()))
        return int(logits.argmax())

    for row in rows:
        row.choose = choose
    assert len(list(Engine(model, rows, batch=9, copies={}).run())) == len(rows)
    with torch.no_grad():
        stock = [(model(torch.tensor([tokens], device=model.device)).logits[0, -1], logits) for tokens, logits in seen]
    return max(float((a - b).abs().max() / a.abs().max()) for a, b in stock)

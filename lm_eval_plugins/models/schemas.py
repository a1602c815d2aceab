"""Holds an answer to a JSON schema, by llguidance's masks of the tokens that may come next."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cocogen_tasks.formats.reading import marks

#: Unbounded, a model that wants to write something else could fill its budget with spaces.
_SPACES = r"[ \t\n]{1,20}"


class Schemas:
    """The JSON Schemas that constrain one model's answers. Each is compiled once."""

    def __init__(self, tokenizer: Any, vocabulary: int, end_token: int) -> None:
        import llguidance.hf

        self._tokenizer = llguidance.hf.from_tokenizer(tokenizer, n_vocab=vocabulary, eos_token=end_token)
        self._started: dict[str, Any] = {}
        added = tokenizer.get_added_vocab()
        self._opening, self._closing = (
            [number for text, number in added.items() if re.fullmatch(mark, text)]
            for mark in (marks.OPENS_THINKING, marks.CLOSES_THINKING)
        )

    def after_thinking(self, guide: "Guide", is_open: bool) -> "Guide":
        """Lets the model think first, if its marks of thinking are single tokens. The prompt may have opened it."""
        return _AfterThinking(guide, self._opening, self._closing, is_open) if self._closing else guide

    def guide(self, schema: Mapping[str, Any]) -> "Guide":
        import llguidance

        text = json.dumps({**schema, "x-guidance": {"whitespace_pattern": _SPACES}})
        if text not in self._started:
            # In the examples a line break comes before the document, so the model may write one too.
            grammar = f"start: /{_SPACES}/? document\ndocument: %json {text}"
            matcher = llguidance.LLMatcher(self._tokenizer, llguidance.grammar_from("lark", grammar), log_level=0)
            if matcher.is_error():
                raise ValueError(f"The schema can't be enforced: {matcher.get_error()}")
            self._started[text] = matcher
        return Guide(self._started[text].deep_copy())


class Guide:
    """One answer's place in its schema."""

    def __init__(self, matcher: Any) -> None:
        self._matcher = matcher

    def masked(self, logits: Tensor) -> Tensor:
        bits = np.unpackbits(np.frombuffer(self._matcher.compute_bitmask(), np.uint8), bitorder="little")
        return logits.masked_fill(torch.from_numpy(bits[: len(logits)] == 0).to(logits.device), -math.inf)

    def take(self, token: int) -> None:
        if not self._matcher.consume_token(token):
            raise RuntimeError(f"A token left the schema: {self._matcher.get_error()}")


class _AfterThinking(Guide):
    """Allows a mark that opens thinking as the first token, and then any token until that thinking is closed."""

    def __init__(self, guide: Guide, opening: list[int], closing: list[int], is_open: bool) -> None:
        super().__init__(guide._matcher)
        self._opening, self._closing, self._is_open = opening, closing, is_open

    def masked(self, logits: Tensor) -> Tensor:
        if self._is_open:
            return logits
        allowed = super().masked(logits)
        allowed[self._opening] = logits[self._opening]
        return allowed

    def take(self, token: int) -> None:
        if self._is_open:
            self._is_open = token not in self._closing
        elif token in self._opening:
            self._is_open = True
        else:
            super().take(token)
        self._opening = []

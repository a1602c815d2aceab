"""A request's generation settings, applied as transformers' `generate` applies them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from lm_eval_plugins.models.engine import Row
from lm_eval_plugins.models.schemas import Guide

_DEFAULTS: dict[str, Any] = {
    "do_sample": False,
    "temperature": 0.0,
    "top_k": 50,
    "top_p": 1.0,
    "min_p": None,
    "repetition_penalty": 1.0,
}
_NEUTRAL = {"num_beams": 1, "num_return_sequences": 1, "output_attentions": False, "output_hidden_states": False}
# In a model's own generation config these do not change which tokens are chosen.
_HARMLESS = (
    *("_from_model_config", "transformers_version", "bos_token_id", "pad_token_id"),
    *("use_cache", "cache_implementation", "max_length", "max_new_tokens"),
)


class Decoding:
    def __init__(self, model: Any, requested: Mapping[str, Any]) -> None:
        defaults = {
            name: value for name, value in model.generation_config.to_diff_dict().items() if name not in _HARMLESS
        }
        # The harness always sets a temperature, so the model's own never counts.
        self.settings: dict[str, Any] = _DEFAULTS | defaults | {"temperature": 0.0} | dict(requested)
        held = self.settings.pop("structured_outputs", None) or {}
        self.schema, self.may_think = held.get("json"), bool(held.get("after_thinking"))
        ends = self.settings.pop("eos_token_id", None)
        self.end_tokens = set(ends if isinstance(ends, list) else [ends])

    def obstacle(self) -> str | None:
        if self.settings["do_sample"] and not self.settings["temperature"] > 0:
            return "sampling needs a temperature"
        unknown = [
            name for name, value in self.settings.items() if name not in _DEFAULTS and value != _NEUTRAL.get(name)
        ]
        return f"the setting {unknown[0]} is not supported" if unknown else None

    def chooser(self, guide: Guide | None) -> Callable[[Row, Tensor], int] | None:
        choose = self._free_chooser()
        if guide is None:
            return choose

        def choose_allowed(row: Row, logits: Tensor) -> int:
            allowed = guide.masked(logits)
            guide.take(token := choose(row, allowed) if choose else int(allowed.argmax()))
            return token

        return choose_allowed

    def _free_chooser(self) -> Callable[[Row, Tensor], int] | None:
        penalty, is_sampled = self.settings["repetition_penalty"], self.settings["do_sample"]
        penalise = None if penalty in (None, 1) else transformers.RepetitionPenaltyLogitsProcessor(float(penalty))
        if not (is_sampled or penalise):
            return None
        warpers = self._warpers() if is_sampled else []

        def choose(row: Row, logits: Tensor) -> int:
            scores = logits[None]
            if penalise:
                seen = torch.from_numpy(np.append(row.prompt, row.generated)).long().to(logits.device)
                scores = penalise(seen[None], scores)
            if not is_sampled:
                return int(scores.argmax())
            # Sorting and drawing from the few tokens that are left is far quicker than from the whole vocabulary.
            tokens = torch.arange(len(logits), device=logits.device)
            for warp in warpers:
                scores = warp(None, scores)
                if not (is_left := scores[0].isfinite()).all():
                    tokens, scores = tokens[is_left], scores[:, is_left]
            return int(tokens[torch.multinomial(scores[0].softmax(-1), 1)])

        return choose

    def _warpers(self) -> list[Any]:
        settings = self.settings
        warpers: list[Any] = [transformers.TemperatureLogitsWarper(float(settings["temperature"]))]
        if settings["top_k"]:
            warpers.append(transformers.TopKLogitsWarper(settings["top_k"]))
        if settings["top_p"] not in (None, 1):
            warpers.append(transformers.TopPLogitsWarper(settings["top_p"]))
        if settings["min_p"]:
            warpers.append(transformers.MinPLogitsWarper(settings["min_p"]))
        return warpers

    def stopper(self, tokenizer: Any, stops: Sequence[str]) -> Callable[[list[int]], bool]:
        window = max((len(stop.encode()) for stop in stops), default=0) + 2  # a token is at least a byte

        def has_ended(generated: list[int]) -> bool:
            if generated[-1] in self.end_tokens:
                return True
            tail = tokenizer.decode(generated[-window:])
            return any(stop in tail for stop in stops)

        return has_ended

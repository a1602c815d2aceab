"""Subclasses of the harness's back ends in this process, for what our requests need of them."""

import re
from functools import cache
from typing import Any

from cocogen_tasks.answers import marks
from lm_eval_plugins.harness.backends import kinds_of

_THINKING = re.compile(f"{marks.OPENS_THINKING}|{marks.CLOSES_THINKING}")


def adapted(model: Any, think_end_token: str | None, is_chat: bool) -> Any:
    """A copy that shares the model's weights, as our subclass of its class. The model itself is left as it is."""
    takes_thinking_off = is_chat and getattr(model, "think_end_token", None)
    if not (kinds_of(model) & {"HFLM", "VLLM"} or takes_thinking_off):
        return model
    own = object.__new__(_subclass(model.__class__))
    vars(own).update(vars(model))
    own.own_end_of_thinking = think_end_token
    if takes_thinking_off:
        own.think_end_token = None  # it would leave no sign of whether the thinking ever ended, so we do that instead
    return own


@cache
def _subclass(kind: Any) -> Any:
    class Transformers(kind):
        def tok_decode(self, tokens: Any, skip_special_tokens: bool = True) -> Any:
            """`hf` drops special tokens, and without those that mark it, thinking can't be told from the answer."""
            added = getattr(self.tokenizer, "added_tokens_decoder", {})
            special = {number: token.content for number, token in added.items() if token.special}
            kept = {
                number
                for number, text in special.items()
                if text == self.own_end_of_thinking or _THINKING.fullmatch(text)
            }
            if not kept or not skip_special_tokens:
                return super().tok_decode(tokens, skip_special_tokens=skip_special_tokens)
            return super().tok_decode(
                [one for one in tokens if one in kept or one not in special], skip_special_tokens=False
            )

        def _model_generate(self, *arguments: Any, **named: Any) -> Any:
            """A generation config's `max_new_tokens` would override the budget."""
            is_set = getattr(getattr(self.model, "generation_config", None), "max_new_tokens", None)
            return super()._model_generate(*arguments, **({"max_new_tokens": None} if is_set else {}) | named)

    class Vllm(kind):
        def _model_generate(self, *arguments: Any, sampling_params: Any = None, **named: Any) -> Any:
            """A request holds its schema as JSON, for the log and the cache, and vLLM wants an object."""
            for own in sampling_params if isinstance(sampling_params, list) else ():
                if isinstance(given := getattr(own, "structured_outputs", None), dict):
                    from vllm.sampling_params import StructuredOutputsParams

                    own.structured_outputs = StructuredOutputsParams(**given)
            return super()._model_generate(*arguments, sampling_params=sampling_params, **named)

    names = {one.__name__ for one in kind.__mro__}
    return Transformers if "HFLM" in names else Vllm if "VLLM" in names else kind

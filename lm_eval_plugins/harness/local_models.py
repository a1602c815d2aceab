"""What our requests need of the harness's back ends in this process."""

import re
from typing import Any

from cocogen_tasks.formats.reading import marks
from lm_eval_plugins.internals import LocalModel, as_subclass, kinds_of

_THINKING = re.compile(f"{marks.OPENS_THINKING}|{marks.CLOSES_THINKING}")


def adapted(model: Any, think_end_token: str | None, is_chat: bool) -> Any:
    """A copy that shares the model's weights, if it needs anything changed."""
    ours = next((kind for name, kind in _BY_KIND.items() if name in kinds_of(model)), None)
    takes_thinking_off = is_chat and getattr(model, "think_end_token", None)
    if not (ours or takes_thinking_off):
        return model
    own = as_subclass(model, ours or LocalModel)
    own.own_end_of_thinking = think_end_token
    if takes_thinking_off:
        own.think_end_token = None  # it would leave no sign of whether the thinking ever ended, so we do that instead
    return own


class _Transformers(LocalModel):
    tokenizer: Any
    model: Any
    own_end_of_thinking: str | None

    def tok_decode(self, tokens: Any, skip_special_tokens: bool = True) -> Any:
        """`hf` drops special tokens, and without those that mark it, thinking can't be told from the answer."""
        decode, added = super().tok_decode, getattr(self.tokenizer, "added_tokens_decoder", {})  # type: ignore[misc]
        special = {number: token.content for number, token in added.items() if token.special}
        kept = {
            number for number, text in special.items() if text == self.own_end_of_thinking or _THINKING.fullmatch(text)
        }
        if not kept or not skip_special_tokens:
            return decode(tokens, skip_special_tokens=skip_special_tokens)
        return decode([one for one in tokens if one in kept or one not in special], skip_special_tokens=False)

    def generation_arguments(self, named: dict[str, Any]) -> dict[str, Any]:
        """A generation config's `max_new_tokens` would override the budget."""
        is_set = getattr(getattr(self.model, "generation_config", None), "max_new_tokens", None)
        return ({"max_new_tokens": None} if is_set else {}) | named


class _Vllm(LocalModel):
    def generation_arguments(self, named: dict[str, Any]) -> dict[str, Any]:
        """A request holds its schema as JSON, for the log and the cache, and vLLM wants an object."""
        for own in each if isinstance(each := named.get("sampling_params"), list) else ():
            if isinstance(given := getattr(own, "structured_outputs", None), dict):
                from vllm.sampling_params import StructuredOutputsParams

                own.structured_outputs = StructuredOutputsParams(**given)
        return named


_BY_KIND = {"HFLM": _Transformers, "VLLM": _Vllm}

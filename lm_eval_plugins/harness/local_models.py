"""What our requests need of the back ends in this process, and of their chat templates."""

import copy
import json
import re
from datetime import datetime
from functools import partial
from types import SimpleNamespace
from typing import Any

from cocogen_tasks.formats.reading import marks
from lm_eval_plugins.internals import LocalModel, as_subclass, kinds_of

_THINKING = re.compile(f"{marks.OPENS_THINKING}|{marks.CLOSES_THINKING}")


def adapted(model: Any, think_end_token: str | None, is_chat: bool) -> Any:
    """Gives the model, or a copy that shares its weights if our requests need something changed."""
    ours = next((kind for name, kind in _BY_KIND.items() if name in kinds_of(model)), None)
    takes_thinking_off = is_chat and getattr(model, "think_end_token", None)
    if not (ours or takes_thinking_off):
        return model
    local = as_subclass(model, ours or LocalModel)
    local.own_end_of_thinking = think_end_token
    if takes_thinking_off:
        local.think_end_token = None  # it would leave no sign of whether the thinking ever ended, so we do that instead
    return local


class _Transformers(LocalModel):
    tokenizer: Any
    model: Any
    own_end_of_thinking: str | None

    def tok_decode(self, tokens: Any, skip_special_tokens: bool = True) -> Any:
        """Decodes tokens, and keeps the special ones that mark thinking, which `hf` would drop."""
        decode, added = super().tok_decode, getattr(self.tokenizer, "added_tokens_decoder", {})  # type: ignore[misc]
        special = {number: token.content for number, token in added.items() if token.special}
        kept = {
            number for number, text in special.items() if text == self.own_end_of_thinking or _THINKING.fullmatch(text)
        }
        if not kept or not skip_special_tokens:
            return decode(tokens, skip_special_tokens=skip_special_tokens)
        return decode([token for token in tokens if token in kept or token not in special], skip_special_tokens=False)

    def generation_arguments(self, named: dict[str, Any]) -> dict[str, Any]:
        """Unsets a generation config's `max_new_tokens`, which would override the budget."""
        is_set = getattr(getattr(self.model, "generation_config", None), "max_new_tokens", None)
        return ({"max_new_tokens": None} if is_set else {}) | named


class _Vllm(LocalModel):
    def generation_arguments(self, named: dict[str, Any]) -> dict[str, Any]:
        """Turns a request's schema from JSON, which the log and the cache need, into vLLM's object."""
        for parameters in each if isinstance(each := named.get("sampling_params"), list) else ():
            if isinstance(given := getattr(parameters, "structured_outputs", None), dict):
                from vllm.sampling_params import StructuredOutputsParams

                parameters.structured_outputs = StructuredOutputsParams(**given)
        return named


_BY_KIND = {"HFLM": _Transformers, "VLLM": _Vllm}


#: Many templates write today's date into the prompt. With the real one, no answer or score would hold for a second day.
_DAY = datetime(2027, 1, 1)
_TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_TEMPLATES_THINKING = re.compile(f"thinking|{marks.OPENS_THINKING}|{marks.CLOSES_THINKING}")


def template_of(model: Any) -> Any:
    """Gives the function that turns messages into this model's prompt, the same on every day and every back end."""
    if not re.search("strftime_now|enable_thinking", _source(model)):
        return getattr(model, "apply_chat_template", None)
    copied = copy.copy(model)
    copied.tokenizer = SimpleNamespace(apply_chat_template=partial(rendered, model.tokenizer))
    return copied.apply_chat_template


def rendered(tokenizer: Any, messages: Any, **named: Any) -> Any:
    """Applies a tokenizer's chat template with a fixed date. It takes the arguments of `apply_chat_template`."""
    source = tokenizer.get_chat_template(named.get("chat_template"))
    named["chat_template"] = _TODAY.sub(lambda call: json.dumps(_DAY.strftime(call[2])), source)
    # Where nobody has chosen, `vllm` hands over None, which SmolLM3's template takes for a no.
    if named.get("enable_thinking") is None:
        named.pop("enable_thinking", None)
    return tokenizer.apply_chat_template(messages, **named)


def mentions_thinking(model: Any) -> bool:
    return bool(_TEMPLATES_THINKING.search(_source(model)))


def _source(model: Any) -> str:
    """Gives no text for a model whose template is on a server."""
    return str(getattr(getattr(model, "tokenizer", None), "chat_template", None) or "")

"""What is changed in a model of this process while it answers our requests."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from cocogen_tasks.answers import marks
from lm_eval_plugins.harness.backends import kinds_of
from lm_eval_plugins.harness.patching import replaced

_THINKING = re.compile(f"{marks.OPENS_THINKING}|{marks.CLOSES_THINKING}")


@contextmanager
def adjusted(model: Any, think_end_token: str | None) -> Iterator[None]:
    kinds = kinds_of(model)
    with ExitStack() as changes:
        if "HFLM" in kinds:
            config = getattr(model.model, "generation_config", None)
            if getattr(config, "max_new_tokens", None):  # it would override the budget
                changes.enter_context(replaced(config, "max_new_tokens", None))
            changes.enter_context(replaced(model, "tok_decode", _decoder_keeping_marks(model, think_end_token)))
        if "VLLM" in kinds:
            changes.enter_context(replaced(model, "_model_generate", _with_schemas(model._model_generate)))
        yield


def _decoder_keeping_marks(model: Any, think_end_token: str | None) -> Callable[..., Any]:
    """`hf` drops special tokens, and without those that mark it, thinking can't be told from the answer."""
    decode = model.tok_decode
    added = getattr(model.tokenizer, "added_tokens_decoder", {})
    special = {number: token.content for number, token in added.items() if token.special}
    dropped = {number for number, text in special.items() if text != think_end_token and not _THINKING.fullmatch(text)}
    if len(dropped) == len(special):
        return decode

    def keeping(tokens: Any, skip_special_tokens: bool = True) -> Any:
        kept = [token for token in tokens if token not in dropped] if skip_special_tokens else tokens
        return decode(kept, skip_special_tokens=False)

    return keeping


def _with_schemas(generate: Callable[..., Any]) -> Callable[..., Any]:
    """A request holds its schema as JSON, for the log and the cache, and vLLM wants an object."""

    def converting(*arguments: Any, sampling_params: Any = None, **more: Any) -> Any:
        for own in sampling_params if isinstance(sampling_params, list) else ():
            if isinstance(given := getattr(own, "structured_outputs", None), dict):
                from vllm.sampling_params import StructuredOutputsParams

                own.structured_outputs = StructuredOutputsParams(**given)
        return generate(*arguments, sampling_params=sampling_params, **more)

    return converting

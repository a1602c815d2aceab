"""What a task needs to know of the model that it runs on: its context, and how it counts tokens."""

import inspect
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from cocogen_tasks.errors import CocogenError

_API_DEFAULT_LENGTH = 2047  # the clients subtract 1 from their default of 2048
_TOKENS_PER_MESSAGE = 5  # for the role and separators that a chat server adds


@dataclass(frozen=True)
class Backend:
    #: The tokens in a prompt, or None without a tokenizer.
    count: Callable[[Any], int] | None = None
    #: The context, if it is known.
    limit: int | None = None
    #: A length past which the client cuts prompts, though it is only its default and not the model's limit.
    default_cut: int | None = None
    holds_answer: bool = True
    #: Whether it takes a `seed` per request. Without one, it gives every repeat of a request the same draw.
    takes_seed: bool = False


def calling_model() -> Any:
    """The harness hands tasks no model, so this takes it from the frame of `evaluate`. None if there is none."""
    frame = inspect.currentframe()
    while frame and not (frame.f_code.co_name == "evaluate" and frame.f_globals["__name__"] == "lm_eval.evaluator"):
        frame = frame.f_back
    return frame.f_locals["lm"] if frame else None


def describe(model: Any, length_was_given: bool = False) -> Backend:
    if type(model).__name__ == "CachingLM":
        model = model.lm
    kinds = {kind.__name__ for kind in type(model).__mro__}  # by name: to import a back end may need its libraries
    try:
        limit = getattr(model, "max_length", None)
    except NotImplementedError:
        limit = None
    count = _counter(model) if hasattr(model, "tok_encode") else None
    if "TemplateAPI" not in kinds:
        holds_answer = getattr(model, "backend", None) != "seq2seq"
        return Backend(count, limit, holds_answer=holds_answer, takes_seed="VLLM" in kinds)
    count = count if model.tokenizer is not None else None
    takes_seed = "LocalCompletionsAPI" in kinds
    if length_was_given or limit != _API_DEFAULT_LENGTH:
        return Backend(count, limit, takes_seed=takes_seed)
    return Backend(count, default_cut=limit if model.tokenized_requests else None, takes_seed=takes_seed)


def _counter(model: Any) -> Callable[[Any], int]:
    def count(prompt: Any) -> int:
        # Tokenizers warn of a text that is too long for the model, and to find those is why we count.
        logger = logging.getLogger("transformers")
        level = logger.level
        logger.setLevel(logging.ERROR)
        try:
            if isinstance(prompt, str):
                return len(model.tok_encode(prompt))
            messages = prompt if isinstance(prompt, list) else json.loads(prompt.prompt)
            return sum(len(model.tokenizer.encode(message["content"])) + _TOKENS_PER_MESSAGE for message in messages)
        finally:
            logger.setLevel(level)

    return count


def tokenizer_only(name: str, limit: int | None = None) -> Backend:
    """A model's counts without its weights."""
    import transformers

    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise CocogenError(f"Cannot load the tokenizer of {name!r}: {error}") from None
    return Backend(_counter(SimpleNamespace(tok_encode=tokenizer.encode, tokenizer=tokenizer)), limit)

"""What a task needs to know of the model that it runs on: its context, its tokens, and what it overrides."""

import json
import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.strictness import ANTHROPIC, LOCAL, OPENAI
from cocogen_tasks.prompting.backend import Backend, Settings
from lm_eval_plugins.internals import kinds_of

_API_DEFAULT_LENGTH = 2047  # the clients subtract 1 from their default of 2048
_TOKENS_PER_MESSAGE = 5  # for the role and separators that a chat server adds
_GREEDY = {"do_sample": False, "temperature": 0.0}
#: By class, what a back end uses whatever it is asked for. API clients are not here: their payload shows it.
_OVERRIDES: dict[str, Callable[[Any], Settings]] = {
    "GGUFLM": lambda model: {
        "do_sample": model.temperature > 0,
        "temperature": model.temperature,
        "max_gen_toks": None,
    },
    "NeMoLM": lambda model: _GREEDY,
    "TextSynthLM": lambda model: _GREEDY | {"max_gen_toks": model.max_gen_toks},
    "WatsonxLLM": lambda model: {
        "do_sample": model.generate_params.get("decoding_method") == "sample",
        "temperature": model.generate_params.get("temperature"),
        "max_gen_toks": model.generate_params.get("max_new_tokens"),
        "until": model.generate_params.get("stop_sequences"),
    },
}
#: These pass on no setting but the stops, the budget and the temperature.
_BASIC_SETTINGS_ONLY = {*_OVERRIDES, "AnthropicLM"}
#: These derive from the OpenAI-style client, and lack some of its fields.
_TAKE_NO_SEED, _TAKE_NO_SCHEMA = {"AnthropicChat", "SGLANGGENERATEAPI"}, {"OpenAICompletionsAPI", "SGLANGGENERATEAPI"}
_PROVIDERS = {"OpenAIChatCompletion", "AnthropicChat"}
_CHATS = {"LocalChatCompletion", "AnthropicChat"}


def describe(model: Any, arguments: Mapping[str, Any]) -> Backend:
    """Describes a loaded model. `arguments` are those that it was loaded with, as far as they are known."""
    kinds = kinds_of(model)
    try:
        limit = getattr(model, "max_length", None)
    except NotImplementedError:
        limit = None
    has_tokenizer = hasattr(model, "tok_encode") and getattr(model, "tokenizer", True) is not None
    backend = Backend(
        f"the back end {type(model).__name__}",
        _counter(model) if has_tokenizer and "TextSynthLM" not in kinds else None,
        limit,
        think_end_token=_think_end_token(model, arguments),
    )
    if "TemplateAPI" in kinds:
        return _describe_client(model, backend, "max_length" in arguments)
    return replace(
        backend,
        holds_answer=getattr(model, "backend", None) != "seq2seq",
        seeds="request" if "VLLM" in kinds else "none",
        really_uses=partial(_really_uses, model),
        dialect=LOCAL if _constrains(model) else None,
        lets_think_first="SharedPrefixLM" in kinds,
    )


def _describe_client(model: Any, backend: Backend, length_was_given: bool) -> Backend:
    from lm_eval_plugins.hosted.clients import hosted

    client, kinds = hosted(model), kinds_of(model)
    backend = replace(
        backend,
        really_uses=client.really_sends,
        takes_calls=bool(kinds & _CHATS),
        takes_one_system_message="AnthropicChat" in kinds,
    )
    if "LocalCompletionsAPI" in kinds and not kinds & _TAKE_NO_SEED:
        backend = replace(backend, seeds="vote" if client.prompts_a_request > 1 else "request")
    if "LocalCompletionsAPI" in kinds and not kinds & _TAKE_NO_SCHEMA:
        dialect = ANTHROPIC if "AnthropicChat" in kinds else OPENAI
        backend = replace(backend, dialect=dialect, has_known_rules=bool(kinds & _PROVIDERS))
    if length_was_given or backend.limit != _API_DEFAULT_LENGTH:
        return backend
    return replace(backend, limit=None, default_cut=backend.limit if model.tokenized_requests else None)


def _constrains(model: Any) -> bool:
    return "VLLM" in kinds_of(model) or ("SharedPrefixLM" in kinds_of(model) and model.obstacle() is None)


def _really_uses(model: Any, asked: Settings) -> Settings:
    kinds = kinds_of(model)
    # Only a server has a temperature of its own to leave it to.
    used = asked | _GREEDY if asked["temperature"] is None else asked
    if kinds & _BASIC_SETTINGS_ONLY:
        used = {name: used[name] for name in ("until", "do_sample", "temperature", "max_gen_toks")}
    for kind in kinds & _OVERRIDES.keys():
        used = used | _OVERRIDES[kind](model)
    return used


def _think_end_token(model: Any, arguments: Mapping[str, Any]) -> str | None:
    """Finds the user's closing mark of thinking. Some clients drop that argument, and `hf` also takes an id."""
    token = getattr(model, "think_end_token", None) or arguments.get("think_end_token")
    if isinstance(token, int) and getattr(model, "tokenizer", None):
        return str(model.tokenizer.decode([token]))
    return str(token) if token else None


def _counter(model: Any) -> Callable[[Any], int]:
    is_chat = bool(kinds_of(model) & _CHATS)

    def count(prompt: Any) -> int:
        # Tokenizers warn of a text that is too long for the model, and to find those is why we count.
        theirs = logging.getLogger("transformers")
        level = theirs.level
        theirs.setLevel(logging.ERROR)
        try:
            if isinstance(prompt, str):
                # A chat client's own method gives back its input.
                return len(model.tokenizer.encode(prompt) if is_chat else model.tok_encode(prompt))
            messages = prompt if isinstance(prompt, list) else json.loads(prompt.prompt)
            texts = (message["content"] or json.dumps(message.get("tool_calls", "")) for message in messages)
            return sum(len(model.tokenizer.encode(text)) + _TOKENS_PER_MESSAGE for text in texts)
        finally:
            theirs.setLevel(level)

    return count


def tokenizer_only(name: str, limit: int | None = None) -> Backend:
    """Describes a model by its tokenizer alone, without loading its weights."""
    import transformers

    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise CocogenError(f"Cannot load the tokenizer of {name!r}: {error}") from None
    return Backend(count=_counter(SimpleNamespace(tok_encode=tokenizer.encode, tokenizer=tokenizer)), limit=limit)

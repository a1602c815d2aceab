"""Loads a model through any back end of the harness."""

import json
import logging
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.redaction import scrubbed
from cocogen_tasks.core.replies import Price
from cocogen_tasks.prompting.frame import ChatLayout
from cocogen_tasks.runs.models import FUNCTION, Model, checksum_of_weights
from lm_eval_plugins.harness.function import Function
from lm_eval_plugins.hosted.costs import listed_price
from lm_eval_plugins.models import register

logger = logging.getLogger("lm_eval.cocogen")
_TRANSFORMERS = ("hf", "hf-auto", "huggingface", "hf-shared-prefix")
_LOCAL_WEIGHTS = (*_TRANSFORMERS, "vllm", "sglang")
#: These send nothing but chats, so they need no --apply-chat-template. All take function calls.
CHAT_CLIENTS = (
    *("local-chat-completions", "openai-chat-completions", "azure-openai-chat-completions"),
    *("anthropic-chat", "anthropic-chat-completions", "litellm", "litellm-chat", "litellm-chat-completions"),
)


def parse_arguments(given: Any, what: str) -> dict[str, Any]:
    """Reads a mapping, or either of the texts that the harness takes: `a=1,b=2` and a JSON object."""
    if isinstance(given, str) and given.lstrip().startswith("{"):
        try:
            return dict(json.loads(given))
        except json.JSONDecodeError as error:
            raise CocogenError(f"{what} starts like JSON, but is not valid: {error}.") from None
    if not given or isinstance(given, Mapping):
        return dict(given or {})
    if not isinstance(given, str) or "=" not in given.split(",")[0]:
        raise CocogenError(f"{what} must look like name=value,name=value.")
    from lm_eval.utils import simple_parse_args_string

    return dict(simple_parse_args_string(given))


@contextmanager
def _bars_on_a_terminal_only() -> Iterator[None]:
    """Hides transformers' bar of loading weights in a log, where it takes a hundred lines."""
    from transformers.utils import logging as bars

    hidden = bars.is_progress_bar_enabled() and not sys.stderr.isatty()
    if hidden:
        bars.disable_progress_bar()
    try:
        yield
    finally:
        if hidden:
            bars.enable_progress_bar()


@dataclass(eq=False)
class ModelSpec:
    """A model as the user has given it, with all that it takes to load it. Its arguments may hold keys."""

    backend: str = "hf"
    arguments: Mapping[str, Any] = field(default_factory=dict, repr=False)
    layout: ChatLayout = field(default_factory=ChatLayout)
    given_price: Price | None = None
    #: What the user calls it.
    label: str = ""
    #: A function of the calling program.
    given_function: Callable[[Any], Any] | None = None
    #: As in `Model`. The output folder's history decides it.
    instance: str = ""

    def named(self, name: str) -> "ModelSpec":
        key = "pretrained" if self.backend in _LOCAL_WEIGHTS else "model"
        return replace(self, arguments={**self.arguments, key: name})

    @cached_property
    def function(self) -> Function | None:
        return Function(self.name, self.given_function) if self.backend == FUNCTION else None

    @cached_property
    def _weights(self) -> str | None:
        return self.function.checksum if self.function else checksum_of_weights(self.arguments)

    @property
    def identity(self) -> Model:
        return replace(Model.of(self.backend, self.arguments, self._weights), instance=self.instance)

    @property
    def called(self) -> str:
        return self.label or self.name

    @property
    def name(self) -> str:
        return Model.of(self.backend, self.arguments).name

    @cached_property
    def is_hosted(self) -> bool:
        """Whether the model is behind one of the harness's API clients."""
        from lm_eval.api.registry import get_model

        if self.backend in (*_LOCAL_WEIGHTS, FUNCTION):
            return False  # to import it would take seconds
        with suppress(ImportError):  # it is raised again when the model is loaded
            return any(kind.__name__ == "TemplateAPI" for kind in get_model(self.backend).__mro__)
        return False

    @cached_property
    def price(self) -> Price | None:
        return self.given_price or listed_price(self.backend, self.name, self.arguments.get("base_url"))

    def check(self) -> None:
        from lm_eval.api.registry import model_registry

        if self.function:
            return
        register()
        if self.backend not in model_registry:
            raise CocogenError(
                f"The harness has no back end {self.backend!r}. As in lm_eval, --model names a back end such as hf, "
                "vllm or local-completions. The model's own name goes in --model-args, as pretrained= or model=."
            )
        if self.backend in _LOCAL_WEIGHTS and "pretrained" not in self.arguments:
            raise CocogenError("Name a model, as in --model-args pretrained=HuggingFaceTB/SmolLM2-135M.")

    def load(self) -> Any:
        from lm_eval.api.registry import get_model

        self.check()
        if self.function:
            return self.function
        if not self.layout.chat and re.search("instruct|chat", self.name, re.I):
            logger.warning("%s seems to be a chat model. To ask it in a chat, give --apply-chat-template.", self.name)
        arguments = dict(self.arguments)
        if self.backend in _TRANSFORMERS and "device" not in arguments:
            import torch

            arguments["device"] = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            with _bars_on_a_terminal_only() if self.backend in _TRANSFORMERS else nullcontext():
                return get_model(self.backend).create_from_arg_obj(arguments, {})
        except Exception as error:  # each back end raises its own
            raise CocogenError(f"Cannot load {self.name}: {self.explain(error)}") from None

    def explain(self, error: BaseException) -> str:
        text = str(error) if isinstance(error, CocogenError) else f"{type(error).__name__}: {error}"
        return scrubbed(text, {**os.environ, **self.arguments})

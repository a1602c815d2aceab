"""Loads a model through any back end of the harness."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cocogen_tasks.errors import CocogenError
from cocogen_tasks.fewshot.prompts import Layout
from lm_eval_plugins.model_names import identify
from lm_eval_plugins.models import register
from lm_eval_plugins.redaction import scrubbed

_LOCAL_WEIGHTS = ("hf", "hf-auto", "huggingface", "hf-shared-prefix", "vllm", "sglang")


def parse_arguments(given: Any, what: str) -> dict[str, Any]:
    """A mapping, or the harness's `a=1,b=2`."""
    if not given or isinstance(given, Mapping):
        return dict(given or {})
    if not isinstance(given, str) or "=" not in given.split(",")[0]:
        raise CocogenError(f"{what} must look like name=value,name=value.")
    from lm_eval.utils import simple_parse_args_string

    return dict(simple_parse_args_string(given))


@dataclass(frozen=True)
class ModelSpec:
    backend: str = "hf"
    arguments: Mapping[str, Any] = field(default_factory=dict, repr=False)
    layout: Layout = field(default_factory=Layout)

    def named(self, name: str) -> "ModelSpec":
        key = "pretrained" if self.backend in _LOCAL_WEIGHTS else "model"
        return ModelSpec(self.backend, {**self.arguments, key: name}, self.layout)

    @property
    def name(self) -> str:
        return identify(self.backend, self.arguments)[0]

    @property
    def identity(self) -> list[Any]:
        """Equal where the answers are. A folder's files are part of it, since a checkpoint may be saved over."""
        folders = [Path(value) for value in self.arguments.values() if isinstance(value, str) and value]
        files = [
            (file.name, file.stat().st_size, file.stat().st_mtime_ns)
            for folder in folders
            if folder.is_dir()
            for file in sorted(folder.iterdir())
            if file.is_file() and not file.name.startswith(".")
        ]
        return [self.backend, *identify(self.backend, self.arguments), files]

    def check(self) -> None:
        from lm_eval.api.registry import model_registry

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
        arguments = dict(self.arguments)
        if self.backend in _LOCAL_WEIGHTS[:4] and "device" not in arguments:
            import torch

            arguments["device"] = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            return get_model(self.backend).create_from_arg_obj(arguments, {})
        except Exception as error:  # each back end raises its own
            raise CocogenError(f"Cannot load {self.name}: {self.explain(error)}") from None

    def explain(self, error: BaseException) -> str:
        text = str(error) if isinstance(error, CocogenError) else f"{type(error).__name__}: {error}"
        return scrubbed(text, {**os.environ, **self.arguments})

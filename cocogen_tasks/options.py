"""The `cocogen_*` options, which travel in the harness's `--metadata` and are flags of `cocogen`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from cocogen_tasks.errors import CocogenError, not_one_of

PREFIX = "cocogen_"
RETRIEVER = "sentence-transformers/all-mpnet-base-v2"

# Each learned metric's usual model. The official classifiers of `seca` and `ea` are on no model hub.
LEARNED_MODELS: dict[str, str | None] = {
    "bleurt": "lucadiliello/bleurt-base-128",
    "g_bs": "FacebookAI/roberta-large",
    "seca": None,
    "ea": None,
    "seca_nli": "facebook/bart-large-mnli",
    "ea_nli": "facebook/bart-large-mnli",
}


@dataclass(frozen=True)
class Options:
    split: str | None = None
    examples: str = "random"
    stance: str = "predicted"
    learned: tuple[str, ...] = ()
    models: Mapping[str, str] = field(default_factory=dict)
    context: int | None = None
    data: str | None = None
    retriever: str = RETRIEVER
    near_duplicates: str = "drop"
    same_input: str = "keep"
    votes: int = 1
    vote_share: float | None = None

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, Any]) -> Options:
        """Reads the `cocogen_` keys alone: the harness mixes `--model_args`, API keys included, into the rest."""
        values: dict[str, Any] = {}
        for key, value in metadata.items():
            if not key.startswith(PREFIX):
                continue
            if (name := key.removeprefix(PREFIX)) not in PARSERS:
                raise not_one_of("option", key, (PREFIX + name for name in PARSERS))
            if value is not None:
                values[name] = PARSERS[name](key, value)
        models = {name: values.pop(f"{name}_model") for name in LEARNED_MODELS if f"{name}_model" in values}
        asked = values.pop("learned", ())
        learned = tuple(
            name
            for name, usual in LEARNED_MODELS.items()
            if name in asked or ("all" in asked and models.get(name, usual))
        )
        return cls(**values, learned=learned, models=models)

    def model_of(self, metric: str) -> str:
        if model := self.models.get(metric, LEARNED_MODELS[metric]):
            return model
        raise CocogenError(
            f"{metric} needs its official classifier, which its authors share by a link in models/README.md of "
            f"ExplaGraphs. Give that folder as cocogen_{metric}_model, or ask for the stand-in {metric}_nli."
        )


def _choice(*valid: str) -> Callable[[str, Any], str]:
    def parse(key: str, value: Any) -> str:
        if (choice := str(value).strip().lower()) not in valid:
            raise not_one_of(f"{key} value", value, valid)
        return choice

    return parse


def _text(key: str, value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise CocogenError(f"{key} must be a name or a path, not {value!r}.")
    return value


def _count(key: str, value: Any) -> int:
    if not str(value).isdecimal() or int(value) < 1:
        raise CocogenError(f"{key} must be a whole number from 1, not {value!r}.")
    return int(value)


def _share(key: str, value: Any) -> float:
    with suppress(TypeError, ValueError):
        if 0 < float(value) <= 1:
            return float(value)
    raise CocogenError(f"{key} must be a number above 0 and at most 1, not {value!r}.")


def _learned(key: str, value: Any) -> list[str]:
    names = value if isinstance(value, list | tuple) else str(value).replace(",", " ").split()
    return [_choice(*LEARNED_MODELS, "all", "none")(key, name) for name in names]


PARSERS: dict[str, Callable[[str, Any], Any]] = {
    "split": _text,
    "examples": _choice("random", "released", "retrieved"),
    "stance": _choice("predicted", "gated", "gold"),
    "learned": _learned,
    **{f"{name}_model": _text for name in LEARNED_MODELS},
    "context": _count,
    "data": _text,
    "retriever": _text,
    "near_duplicates": _choice("drop", "keep"),
    "same_input": _choice("keep", "drop"),
    "votes": _count,
    "vote_share": _share,
}

"""A file that stands among the formats: a prompt that the user wrote, or one that was exported."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import yaml

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.validation import refuse_unknown, validated
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.records import read_json
from cocogen_tasks.files.text import read_text
from cocogen_tasks.formats import notations
from cocogen_tasks.formats.base import Message
from cocogen_tasks.prompting.exported import KIND, Measured, Prompt, measured_in
from cocogen_tasks.prompting.own import OwnPrompt, OwnShot
from cocogen_tasks.prompting.queries import Query

SUFFIXES = (".yaml", ".yml", ".json")
_AS_SETTINGS = {"stop": "until", "max_tokens": "max_gen_toks", "max_completion_tokens": "max_gen_toks"}


@dataclass(frozen=True)
class _Turn:
    role: Literal["system", "developer", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class _Written:
    messages: list[_Turn]
    format: str = "json"


@dataclass(frozen=True, eq=False)
class Shipped(OwnPrompt):
    measured: Measured | None = None

    @cached_property
    def _prompt(self) -> Prompt:
        assert self.measured
        return Prompt(self.measured)

    def messages(self, given: Any, document: Any, shots: Sequence[OwnShot], schema: Any) -> list[Message]:
        return self._prompt.messages(
            document if self.measured and self.measured.input_fields else Query(self._prompt.benchmark, given)
        )

    def kept(self, shots: Sequence[OwnShot]) -> dict[str, Any]:
        return {"exported": self.measured and asdict(self.measured)}


def is_prompt_file(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def read_prompt(path: Path) -> OwnPrompt:
    try:
        content = read_json(path) if path.suffix.lower() == ".json" else yaml.safe_load(read_text(path))
    except yaml.YAMLError as error:
        raise CocogenError(
            f"{path} is not valid YAML. Put quotes around a text that starts with {{{{.\n{error}"
        ) from None
    if not isinstance(content, dict):
        raise CocogenError(f"{path} must hold `format` and `messages`.")
    if content.get("kind") == KIND:
        measured = measured_in(content, path)
        settings = {_AS_SETTINGS.get(name, name): value for name, value in measured.settings.items()}
        checksum = digest(asdict(measured) | {"run": None})
        return Shipped(path.stem, measured.format, (), checksum, settings, measured.constrained, measured)
    refuse_unknown(f"setting in {path}:", map(str, content), ("format", "messages"))
    written = validated(_Written, content, lambda name: f"In {path}, {name}")
    refuse_unknown(f"format in {path}:", [written.format], notations.built_in())
    prompt = OwnPrompt(path.stem, written.format, list(map(asdict, written.messages)), digest(asdict(written)))
    try:
        prompt.check()
    except CocogenError as error:
        raise CocogenError(f"{path}: {error}") from None
    return prompt

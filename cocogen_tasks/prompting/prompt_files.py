"""A file that stands among the formats: a prompt that the user wrote, or one that was exported."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from jinja2 import TemplateSyntaxError

from cocogen_tasks.core.errors import CocogenError, refuse_unknown, validated
from cocogen_tasks.core.paths import value_at
from cocogen_tasks.core.replies import completion_text
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.records import read_json
from cocogen_tasks.files.text import read_text
from cocogen_tasks.files.yaml_files import parse_yaml, read_yaml
from cocogen_tasks.formats import notations
from cocogen_tasks.formats.base import Message
from cocogen_tasks.prompting import gaps
from cocogen_tasks.prompting.exported import KIND, Measured, Prompt, measured_in
from cocogen_tasks.prompting.own import OwnPrompt, OwnShot
from cocogen_tasks.prompting.queries import Query

_PARTS = re.compile(r"(?s)\s*---[ \t]*\n(.*?)^---[ \t]*\n(.*)", re.MULTILINE)
_ROLE = re.compile(r"(?im)^[ \t]*#?[ \t]*(system|developer|user|assistant)(?:\[[^\]\n]*\])?[ \t]*:[ \t]*$")
#: Our names for its settings, with where its versions 2 and 1 have them.
_SETTINGS = {
    "temperature": ("model.options.temperature", "model.parameters.temperature"),
    "top_p": ("model.options.top_p", "model.parameters.top_p"),
    "max_gen_toks": ("model.options.max_output_tokens", "model.parameters.max_tokens"),
}


@dataclass(frozen=True)
class Prompty:
    messages: list[Message]
    #: The default of each input that has one.
    defaults: dict[str, Any]
    settings: dict[str, Any]


def read_prompty(path: Path) -> Prompty:
    """Reads a Prompty file, which has settings in YAML above a Jinja template whose turns start as in `user:`.

    Its model and its connection are left aside, since the command names those.
    """
    if not (parts := _PARTS.fullmatch(read_text(path))):
        raise CocogenError(f"{path} must start with its settings between two lines of ---.")
    front = parse_yaml(f"\n{parts[1]}", path)
    first, *rest = _ROLE.split(re.sub(r"(?s)\{#.*?#\}", "", parts[2]))
    turns = [("system", first), *zip(map(str.lower, rest[::2]), rest[1::2], strict=True)]
    messages = [{"role": role, "content": text.strip("\n")} for role, text in turns if text.strip()]
    values = {name: [value_at(front, place) for place in places] for name, places in _SETTINGS.items()}
    settings = {name: value for name, found in values.items() for value in found if isinstance(value, int | float)}
    return Prompty(messages, _defaults(value_at(front, "inputs"), path), settings)


def _defaults(inputs: Any, path: Path) -> dict[str, Any]:
    if isinstance(inputs, list):
        inputs = {entry.get("name"): entry for entry in inputs if isinstance(entry, dict)}
    declared = inputs.items() if isinstance(inputs, dict) else ()
    defaults = {str(name): entry.get("default") if isinstance(entry, dict) else entry for name, entry in declared}
    if outside := [name for name, default in defaults.items() if str(default).startswith("${")]:
        raise CocogenError(f"{path}: the default of {outside[0]} is kept elsewhere. Write it into the file.")
    return {name: default for name, default in defaults.items() if default is not None}


SUFFIXES = (".yaml", ".yml", ".json", ".txt", ".prompty")
_ROLES = ("system", "developer", "user", "assistant")
_AS_SETTINGS = {"stop": "until", "max_tokens": "max_gen_toks", "max_completion_tokens": "max_gen_toks"}


@dataclass(frozen=True)
class _Turn:
    role: str
    content: str


@dataclass(frozen=True)
class _Written:
    messages: list[_Turn]
    format: str = "json"


@dataclass(frozen=True, eq=False)
class Shipped(OwnPrompt):
    """An exported prompt that is run again as a contestant."""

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


def _checksum(measured: Measured) -> str:
    """Sums what a contestant is sent. Baselines hold the result, so a part that a prompt lacks must not change it."""
    content = asdict(measured)
    del content["forces_by_name"]  # a contestant gets today's `tool_choice`
    if not measured.frame.before_query:
        del content["frame"]["before_query"]
    if not measured.pool:
        del content["pool"], content["exceptions"]
    return digest(content | {"run": None})


def read_prompt(path: Path) -> OwnPrompt:
    if path.suffix.lower() == ".prompty":
        prompty = read_prompty(path)
        return _checked(path, "json", prompty.messages, prompty.defaults, prompty.settings)
    content = _content_of(path)
    if content.get("kind") == KIND:
        measured = measured_in(content, path)
        settings = {_AS_SETTINGS.get(name, name): value for name, value in measured.settings.items()}
        return Shipped(path.stem, measured.format, (), _checksum(measured), settings, measured.constrained, measured)
    refuse_unknown(f"setting in {path}:", map(str, content), ("format", "messages"))
    named = {"messages": "the content of a message"} if isinstance(content.get("messages"), list) else {}
    written = validated(_Written, content, lambda name: f"In {path}, {named.get(name, name)}")
    refuse_unknown(f"format in {path}:", [written.format], notations.built_in())
    messages = list(map(asdict, written.messages))
    if not gaps.has_single_braces([message["content"] for message in messages]):
        return _checked(path, written.format, messages, None, {})
    templates = [message | {"content": gaps.from_single_braces(message["content"])} for message in messages]
    return _checked(path, written.format, templates, {}, {})


def _content_of(path: Path) -> dict[str, Any]:
    """Reads a text as one message of the user's, and a list as the messages."""
    if path.suffix.lower() == ".txt":
        return {"messages": [{"role": "user", "content": read_text(path).rstrip("\n")}]}
    try:
        content = read_json(path) if path.suffix.lower() == ".json" else read_yaml(path)
    except CocogenError as error:
        hint = " Put quotes around a text that starts with {." if "YAML" in str(error) else ""
        raise CocogenError(f"{error}{hint}") from None
    content = {"messages": content} if isinstance(content, list) else content
    if not isinstance(content, dict):
        raise CocogenError(f"{path} must hold a list of messages, or `format` and `messages`.")
    for message in content["messages"] if isinstance(content.get("messages"), list) else ():
        refuse_unknown(f"role in {path}:", [value_at(message, "role")], _ROLES)
        parts = value_at(message, "content")
        if isinstance(parts, list) and all(isinstance(value_at(part, "text"), str) for part in parts):
            message["content"] = completion_text([part["text"] for part in parts])
    return content


def _checked(
    path: Path, notation: str, templates: list[Message], defaults: dict[str, Any] | None, settings: dict[str, Any]
) -> OwnPrompt:
    """Checks a prompt's gaps.

    With `defaults`, gaps may have any names, and the only one with no default is the input.
    """
    try:
        names = OwnPrompt(path.stem, notation, templates).variables
        for template in templates:
            gaps.refuse_single_braces(template["content"])
    except TemplateSyntaxError as error:
        raise CocogenError(f"{path}: {error} To write {{{{ as text, put it in {{% raw %}}...{{% endraw %}}.") from None
    except CocogenError as error:
        raise CocogenError(f"{path}: {error}") from None
    others = sorted(names - set(gaps.OURS))
    tags = {name: gaps.with_default(name, default) for name, default in (defaults or {}).items() if name in others}
    unfilled = [name for name in others if name not in tags] or [name for name in others if name in gaps.USUAL_INPUTS]
    unfilled = unfilled or others
    if "input" not in names and len(unfilled) == 1 and (defaults is not None or unfilled[0] in gaps.USUAL_INPUTS):
        tags[unfilled[0]] = gaps.as_the_input(unfilled[0])
    if not names - {"shots", "schema"}:
        raise CocogenError(f"{path} has no gap {{input}} or {{{{ input }}}}, so every row would be asked the same.")
    templates = [template | {"content": "".join(tags.values()) + template["content"]} for template in templates]
    checksum = digest({"messages": templates, "format": notation} | ({"settings": settings} if settings else {}))
    return OwnPrompt(path.stem, notation, templates, checksum, settings)

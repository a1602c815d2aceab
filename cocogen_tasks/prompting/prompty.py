"""Prompty's files: settings in YAML, and below them a Jinja template in which a line such as `user:` starts a turn."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.paths import value_at
from cocogen_tasks.files.text import read_text
from cocogen_tasks.files.yaml_files import parse_yaml
from cocogen_tasks.formats.base import Message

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
    """Its model and its connection are left aside, since the command names those."""
    if not (parts := _PARTS.fullmatch(read_text(path))):
        raise CocogenError(f"{path} must start with its settings between two lines of ---.")
    front = parse_yaml(f"\n{parts[1]}", path)
    first, *rest = _ROLE.split(re.sub(r"(?s)\{#.*?#\}", "", parts[2]))
    turns = [("system", first), *zip(map(str.lower, rest[::2]), rest[1::2], strict=True)]
    messages = [{"role": role, "content": text.strip("\n")} for role, text in turns if text.strip()]
    values = {name: [value_at(front, place) for place in places] for name, places in _SETTINGS.items()}
    settings = {name: one for name, own in values.items() for one in own if isinstance(one, int | float)}
    return Prompty(messages, _defaults(value_at(front, "inputs"), path), settings)


def _defaults(inputs: Any, path: Path) -> dict[str, Any]:
    if isinstance(inputs, list):
        inputs = {one.get("name"): one for one in inputs if isinstance(one, dict)}
    declared = inputs.items() if isinstance(inputs, dict) else ()
    defaults = {str(name): own.get("default") if isinstance(own, dict) else own for name, own in declared}
    if outside := [name for name, default in defaults.items() if str(default).startswith("${")]:
        raise CocogenError(f"{path}: the default of {outside[0]} is kept elsewhere. Write it into the file.")
    return {name: default for name, default in defaults.items() if default is not None}

"""A prompt of the user's own: messages that are sent as they are written, with the input filled in."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from jinja2 import StrictUndefined, Template, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.files.tables import field_name
from cocogen_tasks.formats.base import Message
from cocogen_tasks.prompting.gaps import OURS

#: A shot's `input`, and its `output` as the prompt's notation writes it.
OwnShot = dict[str, Any]
_MOST_TRIED = 50
_INSTRUCTING = ("system", "developer")


class _Shots(list[OwnShot]):
    def __str__(self) -> str:
        return "\n\n".join(f"Input: {_as_text(shot['input'])}\nOutput: {shot['output']}" for shot in self)


class _Sandbox(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Looks up a field first, so that `input.items` is the input's field and not the method of that name."""
        return obj[attribute] if isinstance(obj, dict) and attribute in obj else super().getattr(obj, attribute)


def _as_text(value: Any) -> Any:
    is_data = isinstance(value, dict | list | tuple) and not isinstance(value, _Shots)
    return json.dumps(value, ensure_ascii=False) if is_data else value


# It has no comments, which would swallow a `{#` that is meant as text.
_JINJA = _Sandbox(undefined=StrictUndefined, keep_trailing_newline=True, finalize=_as_text, comment_start_string="\0")


@dataclass(frozen=True, eq=False)
class OwnPrompt:
    name: str
    #: The notation in which its answers are read.
    format: str
    templates: Sequence[Message] = ()
    #: Of its file's content, so that an edit makes a new contestant.
    checksum: str = ""
    #: What it is sent with, beside its messages.
    generation: Mapping[str, Any] = field(default_factory=dict)
    constrained: bool = False

    @cached_property
    def variables(self) -> set[str]:
        parsed = (_JINJA.parse(template["content"]) for template in self.templates)
        return {name for tree in parsed for name in meta.find_undeclared_variables(tree)}

    def check(self, documents: Sequence[Any], fields: Sequence[str]) -> None:
        """Refuses a gap that nothing would fill. `documents` are the inputs, and `fields` their names in the data."""
        named = (name for document in documents for name in (document if isinstance(document, dict) else fields))
        known = list(dict.fromkeys([*OURS, *named]))
        if unfilled := sorted(name for name in self.variables if name not in known and field_name(name) not in known):
            raise CocogenError(
                f"Nothing fills the gap {unfilled[0]} of the prompt {self.name}. Write its text into the prompt, "
                f"or use one of these: {', '.join(known)}."
            )
        if not self.templates:
            return
        different = list({frozen(document): document for document in documents}.values())[:_MOST_TRIED]
        with suppress(_Unfilled):  # which is reported for the row that it happens in
            asked = {frozen(self.messages(None, given, (), {})) for given in different}
            if len(asked) == 1 and len(different) > 1:
                raise CocogenError(f"The prompt {self.name} would ask every row the same. Call the input's gap input.")

    def messages(self, given: Any, document: Any, shots: Sequence[OwnShot], schema: Any) -> list[Message]:
        """Fills in the messages. `document` is the input as plain data, and any other gap is a field of it."""
        values = {name: _field(document, name) for name in self.variables}
        values |= {"input": document, "shots": _Shots(shots), "schema": schema}
        try:
            return [
                template | {"content": _compiled(template["content"]).render(values)} for template in self.templates
            ]
        except Exception as error:  # a template can divide by zero too
            raise _Unfilled(f"The prompt {self.name} can't be filled in: {error}.") from None

    def kept(self, shots: Sequence[OwnShot]) -> dict[str, Any]:
        """Gives what a run keeps, so that the prompt can be exported."""
        return {"own": {"name": self.name, "messages": list(self.templates), "shots": list(shots)}}


class _Unfilled(CocogenError):
    """Signals that a template has failed on one input."""


def _field(document: Any, name: str) -> Any:
    return document.get(name, document.get(field_name(name), "")) if isinstance(document, dict) else document


@lru_cache(maxsize=64)
def _compiled(source: str) -> Template:
    return _JINJA.from_string(source)


def with_one_system_message(messages: Sequence[Message]) -> list[Message]:
    """Joins the system's and the developer's messages, in their order, into one at the start."""
    instructions = [message["content"] for message in messages if message["role"] in _INSTRUCTING]
    system = [{"role": "system", "content": "\n\n".join(instructions)}] if instructions else []
    return [*system, *(message for message in messages if message["role"] not in _INSTRUCTING)]


def as_one_text(messages: Sequence[Message]) -> str:
    """Joins messages into one text, for a model that is asked with no chat template."""
    return "\n\n".join(message["content"] or "" for message in messages)

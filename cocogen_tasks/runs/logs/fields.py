"""Which field of a log holds the answer. A log may hold the gold beside it, so a doubt is never settled by a guess."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from cocogen_tasks.core.calls import are_calls
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.paths import member_path
from cocogen_tasks.core.returned import (
    UnknownEnvelope,
    answer_in,
    decoded,
    holds_an_answer_as_text,
    names_a_field,
    reply_in,
)
from cocogen_tasks.files.records import Record
from cocogen_tasks.formats import DocumentFormat, notations
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.runs.logs.entries import IDS, LogEntry, entry_of, value_in
from cocogen_tasks.runs.logs.layouts import Log, read_log

logger = logging.getLogger(__name__)
#: A field of one of these names is taken for the answer, unless another reads as one too.
ANSWERS = ("completion", "output", "result", "response", "outputs", "modeloutput")
#: The names of the gold, of what was sent, and of what a reply has beside its answer.
_NO_ANSWERS = re.compile(
    r"(.*_)?(gold|expected|reference|target|truth|true|ideal|correct)s?(_.*)?|(label|example)s?|doc"
    r"|(.*_)?(input|prompt|schema|instruction|reasoning|thinking|metadata|usage|error|config|setting|id)s?"
    r"|messages?|request|modelinput|question|system|context|vars|tags|tools|params|choices|candidates|tool_calls"
)
_MOST_LOOKED_AT = 50
_HOW = "`cocogen score` with --log-field"


def entries_of(setup: Task, path: Path, named: str | None = None) -> list[LogEntry]:
    """Reads a log. `named` is the path of the answer in each line, if the user has given one."""
    log = read_log(path, (*IDS, "input", *ANSWERS, *filter(None, [named])))
    if log.columns:
        log, named = _column(log, path, named), None
    if not log.lines:
        return []
    fields = _Fields(setup, log, path)
    name = fields.checked(named) if named else fields.find()
    entries, problems = [], Problems()
    for place, record in log.lines:
        with problems.at(f"{path}, {place}"):
            try:
                entries.append(entry_of(place, record, name if named else fields.of_line(record, name), fields.shape))
            except UnknownEnvelope as error:
                raise _where_is_it(name, error) from None
        if len(problems.found) > 2:  # the lines of a log are alike
            break
    problems.raise_any()
    if failures := [(entry.place, reply.error) for entry in entries for reply in entry.replies if reply.error]:
        said = "%s: %d lines have an error in place of a reply, and count as unparsed. That of %s is: %s"
        logger.warning(said, path, len(failures), failures[0][0], " ".join(failures[0][1].split())[-200:])
    return entries


def _column(log: Log, path: Path, named: str | None) -> Log:
    if named in log.columns:
        return log.columns[named][1]
    each = "".join(f"\n  {name} is {about}" for name, (about, _) in log.columns.items())
    raise CocogenError(f"{path} has the answers of {len(log.columns)} contestants. Choose one by {_HOW}:{each}")


def _where_is_it(name: str, error: UnknownEnvelope) -> CocogenError:
    inside = f"{name}{'' if error.path.startswith('[') else '.'}{error.path}".strip(".")
    return CocogenError(f"{name} holds {error} Name the answer by {_HOW}, as in --log-field {inside}.")


def _is_nested(value: Record) -> bool:
    """Says whether an object holds an object or a list. A flat one with strange names may be a wrong answer."""
    return any(isinstance(member, dict | list) for member in value.values())


class _Fields:
    def __init__(self, setup: Task, log: Log, path: Path) -> None:
        self._setup, self._log, self._path = setup, log, path
        self._records = [record for _, record in log.lines]
        self._names = list(dict.fromkeys(name for record in self._records for name in record))
        self._given = setup.split.examples[0].input
        self.shape = setup.shape_of(self._given)

    def checked(self, named: str) -> str:
        if not self._values(named):
            raise CocogenError(f"No line of {self._path} has {named}. Its fields are: {', '.join(self._names)}.")
        self._refuse_envelopes(named, is_named=True)
        return named

    def find(self) -> str:
        """Gives the path of the answer, which is empty where each line is itself a reply."""
        usual = [self._log.answer] if self._log.answer else [name for name in ANSWERS if name in self._names]
        usual = [name for name in usual if self._values(name)] or usual
        if not usual and any(reply_in(record, self.shape) for record in self._records[:_MOST_LOOKED_AT]):
            usual = [""]
        found = list(self._within(usual[0])) if usual else []
        for name in self._names if not self._log.answer else ():
            is_another = name not in usual[:1] and self._reads_as_answers(name)
            if is_another and not any(self._agree(name, value) for value in found):
                found.append(name)
        if len(found) > 1:
            raise CocogenError(
                f"{self._path}: both {found[0] or 'the reply'} and {found[1]} could be the answer, and one may be the "
                f"gold. Name the model's by {_HOW}, as in --log-field {found[1]}."
            )
        if not found:
            raise CocogenError(
                f"{self._path}, {self._log.lines[0][0]}: no completion and no output. Name the answer by {_HOW}. "
                f"Its fields are: {', '.join(self._names)}."
            )
        if not usual:
            logger.warning("%s: the answer is %s, since no other field reads as one.", self._path, found[0])
        self._refuse_envelopes(found[0], is_named=False)
        return found[0]

    def of_line(self, record: Record, name: str) -> str:
        """Gives the path of one line's answer. A line that lacks the log's own may have another of the usual names."""
        if name not in self._names or name in record or self._log.answer or record.get("error") or record.get("status"):
            return name
        if other := next((other for other in ANSWERS if other in record), None):
            return other
        if record.get("refusal"):
            return name
        raise CocogenError(f"no completion and no {name}. Its fields are: {', '.join(record)}.")

    def _within(self, name: str) -> Iterator[str]:
        """Yields the paths that may hold the answer.

        LangSmith's `outputs` may be the answer, or hold it under a name.
        """
        values = self._values(name)
        if name != "outputs" or not values or not all(map(self._is_strange, values)):
            yield name
            return
        paths = list(dict.fromkeys(member_path(name, key) for value in values for key in value))
        yield from paths if len(paths) == 1 else [path for path in paths if self._reads_as_answers(path)] or [name]

    def _values(self, name: str) -> list[Any]:
        """Gives a sample of what the lines have under a name, from all over the log."""
        values = [value_in(record, name) if name else record for record in self._records]
        values = [value for value in values if value not in (None, "", {})]
        return values[:: len(values) // _MOST_LOOKED_AT + 1]

    def _is_strange(self, value: Any) -> bool:
        """Says whether a value is an object that is no reply and no call, and has none of an answer's names."""
        if not isinstance(value, dict) or reply_in(value, self.shape) or value.keys() >= {"name", "arguments"}:
            return False
        return not (names_a_field(value, self.shape) or self._gold_names & value.keys())

    @cached_property
    def _gold_names(self) -> set[str]:
        """The names that the gold has, for a schema that allows any names."""
        golds = (example.gold for example in self._setup.split.examples)
        return {name for gold in golds if isinstance(gold, dict) for name in gold}

    def _refuse_envelopes(self, name: str, is_named: bool) -> None:
        """Refuses a field in which most lines have a strange object, since a program wrote those, not a model."""
        values = list(map(decoded, self._values(name)))
        has_names = bool(self.shape.keys or self.shape.item().keys) and not are_calls(self.shape.root)
        strange = [
            value
            for value in values
            if holds_an_answer_as_text(value, self.shape)
            or (has_names and not is_named and self._is_strange(value) and len(value) > 1 and _is_nested(value))
        ]
        if 2 * len(strange) > len(values):
            raise CocogenError(f"{self._path}: {_where_is_it(name, UnknownEnvelope(strange[0]))}")

    def _reads_as_answers(self, name: str) -> bool:
        benchmark, last = self._setup.benchmark, name.rpartition(".")[2]
        is_the_datas = last in (*benchmark.input_fields, *benchmark.answer_fields) or self.shape.key_for(last)
        if last not in (*ANSWERS, "answer", "prediction") and (is_the_datas or _NO_ANSWERS.fullmatch(last)):
            return False
        values = self._values(name)
        return 2 * sum(map(self._reads_as_an_answer, values)) > len(values)

    def _reads_as_an_answer(self, value: Any) -> bool:
        if said := reply_in(value, self.shape):
            return not said.reply.error
        if not isinstance(value, str | dict | list) or (self.shape.is_map and self._is_strange(decoded(value))):
            return False
        structure, label = self._structure(value), self.shape.sole_value
        if label and isinstance(value, str) and "{" not in value:  # any short text reads as a label
            return isinstance(structure, dict) and structure.get(label) in self.shape.member(label).choices
        return structure is not None

    def _structure(self, value: Any) -> Any:
        with suppress(Exception):  # an envelope, or a fault of a user's own reader
            text = answer_in(value, self.shape)[0]
            if (structure := self._setup.format.read(self._given, text).structure) is not None:
                return structure
            as_json = DocumentFormat(self._setup.benchmark.codec, notations.built_in()["json"])
            return as_json.read(self._given, text).structure
        return None

    def _agree(self, name: str, other: str) -> bool:
        """Says whether two fields say the same in every line, as a text and its parsed object do."""
        pairs = ((value_in(record, name), value_in(record, other) if other else record) for record in self._records)
        return all(a == b or self._structure(a) == self._structure(b) for a, b in pairs)

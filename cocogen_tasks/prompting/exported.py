"""A prompt that was measured, for use in a program. It needs neither the harness nor any code of the user's."""

import html
import json
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.benchmarks.stored import restored, structure_to_json
from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.conformance import instance_of
from cocogen_tasks.core.errors import CocogenError, validated
from cocogen_tasks.core.returned import UnknownEnvelope, answer_of
from cocogen_tasks.core.shapes import BRIEF_KEY, Shape
from cocogen_tasks.core.strictness import AS_WRITTEN, OPENAI, for_servers
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.records import read_json
from cocogen_tasks.formats import DocumentFormat, Format, notations
from cocogen_tasks.formats.base import Message
from cocogen_tasks.formats.held import as_meant
from cocogen_tasks.formats.notations.tool import AFTER_RESULT, FUNCTION
from cocogen_tasks.prompting.backend import Adjustments, adjusted_payload
from cocogen_tasks.prompting.frame import Frame
from cocogen_tasks.prompting.queries import as_query
from cocogen_tasks.prompting.retrieval import Pool, Retriever
from cocogen_tasks.prompting.settings import schema_settings
from cocogen_tasks.prompting.shots import gist
from cocogen_tasks.upgrading import VERSIONS, upgraded

KIND = "cocogen prompt"
T = TypeVar("T")


@dataclass(frozen=True)
class Measured:
    """The content of an exported prompt's file."""

    #: A built-in benchmark, and the values of its options.
    benchmark: str
    options: dict[str, Any]
    format: str
    #: It has one shot to spare, for an input that is itself among them. With a `pool`, it has all of the pool's.
    frame: Frame
    shots: int
    chat: bool
    #: As they are sent, such as `max_tokens`.
    settings: dict[str, Any]
    constrained: bool = False
    #: For a user's own benchmark, which is stored as `schema`: the text above its shots, and how its input is shown.
    preamble: str | None = None
    input_fields: list[str] | None = None
    #: Whether it was measured before queries ended in their cue, and before a schema's bounds and defaults were told.
    is_first_wording: bool = False
    #: Whether it was measured with a `tool_choice` that names the function.
    forces_by_name: bool = False
    #: What its server refused of a function call.
    refused: Adjustments = field(default_factory=dict)
    #: If the prompt was the user's own: its `name`, its `messages` as templates, and its `shots`.
    own: dict[str, Any] | None = None
    #: If each input gets the shots that are most like it.
    pool: Pool | None = None
    #: By the checksum of a measured input, its shots, where the run passed over one that would give its answer away.
    exceptions: dict[str, list[int]] = field(default_factory=dict)
    #: For a program in another language: the whole `request`, with a gap for each of the input's `fields`.
    template: dict[str, Any] | None = None
    #: For the reader: the model, the task, and the scores that it got.
    run: dict[str, Any] = field(default_factory=dict)

    def to_text(self) -> str:
        content = {"kind": KIND, "format_version": VERSIONS["prompt"], **asdict(self)}
        return json.dumps(content, indent=1, ensure_ascii=False) + "\n"


def measured_in(content: Any, path: str | Path) -> Measured:
    if not isinstance(content, dict) or content.get("kind") != KIND:
        raise CocogenError(f"{path} is not a prompt. Write one with: cocogen export RUNS --to prompt -o FILE")
    return validated(Measured, upgraded("prompt", content, path), lambda name: f"In {path}, {name}")


class Prompt:
    """A measured prompt, which writes a program's requests and reads their answers.

    prompt = Prompt.load("prompt.json")
    reply = client.chat.completions.create(model=prompt.model, **prompt.request(email))
    order = prompt.parse(reply, into=Order)
    """

    def __init__(self, measured: Measured) -> None:
        self._measured = measured
        if measured.benchmark not in BENCHMARKS:
            raise CocogenError(f"This release has no benchmark {measured.benchmark}. If a later one has, upgrade.")
        options = dict(measured.options)
        if measured.is_first_wording and (schema := options.get("schema")):
            options["schema"] = (json.loads(schema) if isinstance(schema, str) else schema) | {BRIEF_KEY: True}
        self.benchmark = restored(BENCHMARKS[measured.benchmark], options)
        self._format = built_in_format(self.benchmark, measured.format, by_hand=not measured.own)
        #: By their query, the inputs that wait for an answer, and then the last that was answered.
        self._waiting: dict[str, Any] = {}
        self._last: Any = None

    @classmethod
    def load(cls, path: str | Path) -> "Prompt":
        """Reads a file that `cocogen export --to prompt` or `cocogen improve` wrote."""
        return cls(measured_in(read_json(Path(path)), path))

    @property
    def model(self) -> str | None:
        """The model that it was measured on."""
        return self._measured.run.get("model")

    def messages(self, input: Any) -> list[Message]:
        """Gives the chat messages for an input. A prompt that was measured with no chat template is one message."""
        request = self.request(input)
        return list(request.get("messages") or [{"role": "user", "content": request["prompt"]}])

    def request(self, input: Any) -> dict[str, Any]:
        """Gives an OpenAI-style request without its `model`. It has `messages`, or with no chat template a `prompt`."""
        measured, given = self._measured, self.read_input(input)
        query = self._format.query(given)
        query = query.removesuffix(self._format.cue(given)) if measured.is_first_wording else query
        if len(self._waiting) < 2:
            self._waiting[query] = given
        asked = self._own(measured.own, given) if measured.own else self._framed(given, query)
        settings = measured.settings | schema_settings(self._format, given, OPENAI if measured.constrained else None)
        if measured.forces_by_name and "tool_choice" in settings:
            settings["tool_choice"] = {"type": "function", "function": {"name": FUNCTION}}
        return asked | deepcopy(adjusted_payload(settings, measured.refused))

    def _shots(self, given: Any, stored: Sequence[T], is_the_input: Callable[[T], bool]) -> list[T]:
        """Chooses an input's shots among those that the file holds, in the order of the prompt."""
        measured = self._measured
        if not measured.pool:
            return [shot for shot in stored if not is_the_input(shot)][: measured.shots]
        nearest = measured.exceptions.get(digest(self.benchmark.input_text(given)))
        return [
            stored[at]
            for at in reversed(self._retriever.nearest(given, measured.shots) if nearest is None else nearest)
        ]

    @cached_property
    def _retriever(self) -> Retriever:
        assert self._measured.pool
        return Retriever(self.benchmark, self._measured.pool)

    def _framed(self, given: Any, query: str) -> dict[str, Any]:
        measured = self._measured
        shots = self._shots(given, measured.frame.shots, lambda shot: gist(shot.query) == gist(query))
        frame = replace(measured.frame, shots=tuple(shots))
        preamble = self._format.preamble(given) if measured.preamble is None else measured.preamble
        if not measured.chat:
            return {"prompt": frame.text(query, preamble)}
        messages = frame.messages(query, preamble)
        return {
            "messages": [message for message in messages if message != AFTER_RESULT or not measured.is_first_wording]
        }

    def _own(self, settings: dict[str, Any], given: Any) -> dict[str, Any]:
        from cocogen_tasks.prompting.own import OwnPrompt, as_one_text

        codec, prompt = self.benchmark.codec, OwnPrompt(settings["name"], self._measured.format, settings["messages"])
        document, schema = codec.input_document(given), for_servers(codec.schema(given), AS_WRITTEN)
        shots = self._shots(given, settings["shots"], lambda shot: _gist_of(shot["input"]) == _gist_of(document))
        messages = prompt.messages(given, document, shots, schema)
        return {"messages": messages} if self._measured.chat else {"prompt": as_one_text(messages)}

    def parse(self, text: Any, input: Any = None, into: Any = None) -> Any:
        """Reads an answer as it would be scored, or gives None if it is unreadable.

        `text` may be a provider's whole reply. With `into`, the answer is an instance of that class, or else
        `CocogenError` says which field is at fault. Some benchmarks' answers are read against their `input`, which may
        be left out if only one has been asked about.
        """
        given = self._answered(input)
        try:
            written, reply = answer_of(text, Shape.of(self.benchmark.codec.schema(given)))
        except UnknownEnvelope as error:
            raise CocogenError(f"This is {error} Give the answer's text.") from None
        if self._measured.constrained:
            written = as_meant(written, self._format.schema(given), self._format.is_call)
        structure = None if reply.refusal else self._format.read(given, written).structure
        document = None if structure is None else structure_to_json(self.benchmark, structure)
        if into is not None and document is None:
            raise CocogenError(f"No answer could be read in: {(reply.refusal or reply.error or written)[:200]!r}")
        return document if into is None else instance_of(into, document)

    def read_input(self, input: Any) -> Any:
        """Gives an input as its benchmark has it."""
        if names := self._measured.input_fields:
            record = input if isinstance(input, Mapping) else {names[0]: input}
            if missing := [name for name in names if name not in record]:
                raise CocogenError(f"The input lacks {', '.join(missing)}.")
            return {name: record[name] for name in names}
        return as_query(input, [self.benchmark]).input

    def _answered(self, input: Any) -> Any:
        if input is not None:
            return self.read_input(input)
        if has_fields(self.benchmark):
            waiting, self._waiting = list(self._waiting.values()), {}
            return waiting[0] if len(waiting) == 1 else ""
        if len(self._waiting) == 1:
            self._last = self._waiting.popitem()[1]
        if self._waiting or self._last is None:
            raise CocogenError(
                f"An answer of {self.benchmark.name} is read against its input. Call parse(text, input)."
            )
        return self._last


def _gist_of(document: Any) -> str:
    return gist(json.dumps(document, ensure_ascii=False, sort_keys=True))


def built_in_format(benchmark: AnyBenchmark, name: str, by_hand: bool = True) -> Format[Any, Any]:
    by_name = {form.name: form for form in (kind() for kind in benchmark.formats if by_hand)}
    if name not in by_name and name not in notations.built_in():
        raise CocogenError(f"This release has no format {name} of {benchmark.name}. If a later one has, upgrade.")
    return by_name.get(name) or DocumentFormat(benchmark.codec, notations.built_in()[name])


#: How a text is written into its gap.
_ENCODINGS: dict[str, Callable[[str], str]] = {
    "text": str,
    "json": lambda text: json.dumps(text, ensure_ascii=False),
    "xml": lambda text: html.escape(text, quote=False).replace("\n", "&#10;"),
}
_AWKWARD = 'A "b": <c> & d\\e\n\u00e9'


def request_template(prompt: Prompt, fields: list[str]) -> dict[str, Any] | None:
    """Gives a prompt's whole request with a gap for each field, which a program in any language can fill in.

    It tries an awkward input, and gives None if the fields are not written as plain gaps.
    """
    probes = {name: f"{_AWKWARD} {number}." for number, name in enumerate(fields)}
    try:
        request = json.dumps(prompt.request(probes if len(fields) > 1 else probes[fields[0]]))
    except CocogenError:
        return None
    for encoding, encode in _ENCODINGS.items():
        gaps = {json.dumps(encode(probe))[1:-1]: f"<<cocogen:{name}>>" for name, probe in probes.items()}
        if all(written in request for written in gaps):
            for written, gap in gaps.items():
                request = request.replace(written, gap)
            return (
                None if "<c>" in request else {"fields": fields, "encoding": encoding, "request": json.loads(request)}
            )
    return None

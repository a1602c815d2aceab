"""Which rows a line of a log is about, by its input. The line may hold that as it is, or inside a prompt."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.paths import value_at
from cocogen_tasks.core.replies import completion_text
from cocogen_tasks.core.returned import decoded
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.examples import normalized
from cocogen_tasks.files.records import Record
from cocogen_tasks.files.tables import with_field_names

#: Where a line may have what was sent. Each is a text, an object of named texts, or a chat.
_SENT = (
    *("input", "inputs", "messages", "prompt", "request.messages", "request.contents", "request.input"),
    *("body.messages", "body.input", "model_input.messages"),
)
_PROMPTS_TRIED, _LEAD = 10, 6
DataRow = Example[Any, Any]


@dataclass(frozen=True)
class LoggedInput:
    """What a line says of its input."""

    #: The ids of the rows that have this input.
    rows: Sequence[str] = ()
    #: What was sent, if the line has it.
    texts: Sequence[str] = ()

    def may_be_about(self, row: DataRow) -> bool:
        """Says whether the line has no input, or one that holds the row's but for case, spacing and punctuation."""
        sent = [_letters(text) for text in self.texts]
        return not sent or all(any(_letters(written) in text for text in sent) for written in _texts_of(row).values())


def asked_in(records: Sequence[Record], benchmark: AnyBenchmark, rows: Sequence[DataRow]) -> list[LoggedInput]:
    by_input = grouped(rows, lambda row: digest(row.input))
    sent = [[text for path in _SENT for text in _sent(value_at(record, path))] for record in records]
    exact = [
        next((by_input[key] for key in _inputs_of(record, texts_sent, benchmark) if key in by_input), [])
        for record, texts_sent in zip(records, sent, strict=True)
    ]
    named = [list(map(record.get, benchmark.input_fields)) for record in records]
    texts = [
        [_spaced(text) for text in (*texts_sent, *more) if isinstance(text, str) and text.strip()]
        for texts_sent, more in zip(sent, named, strict=True)
    ]
    inside = _in_prompts(
        [line_texts for line_texts, found in zip(texts, exact, strict=True) if not found], rows, len(records) == 1
    )
    return [
        LoggedInput(
            [row.id for row in found or next((inside[text] for text in line_texts if text in inside), [])], line_texts
        )
        for found, line_texts in zip(exact, texts, strict=True)
    ]


def _sent(value: Any) -> Iterator[Any]:
    """Yields an object and each text in it. Of a chat, that is the user's last message."""
    if isinstance(value, dict):
        yield value
        yield from (text for member in value.values() for text in _sent(member))
    elif isinstance(value, list) and value:
        turns = [message.get("kwargs", message) for message in value if isinstance(message, dict)]
        asked = [turn for turn in turns if (turn.get("role") or turn.get("type")) in ("user", "human")]
        if asked:
            yield completion_text(asked[-1].get("content", asked[-1].get("parts")))
        else:
            yield from (value, *_sent(value[-1]))
    elif value is not None:
        yield value
        if (parsed := decoded(value)) is not value:
            yield from _sent(parsed)


def _inputs_of(record: Record, sent: list[Any], benchmark: AnyBenchmark) -> Iterator[str]:
    """Yields the checksum of each input that a line can be read as."""
    names = benchmark.input_fields
    objects = [with_field_names(item) for item in sent if isinstance(item, dict)]
    for fields in (record, *objects, *({names[0]: item} for item in sent if names)):
        if fields.keys() & set(names):
            with suppress(CocogenError):
                yield digest(benchmark.read_input(fields))


def _in_prompts(lines: list[list[str]], rows: Sequence[DataRow], is_only_line: bool) -> dict[str, list[DataRow]]:
    """Gives the rows of each prompt that was made from a template.

    A prompt may hold other rows as its shots. So the template is learnt: the signs before the input, and all after it.
    """
    prompts = list(dict.fromkeys(text for texts in lines for text in texts))
    tried = [text for texts in lines[:: len(lines) // _PROMPTS_TRIED + 1] for text in texts]
    texts = {row.id: _texts_of(row) for row in rows} if prompts else {}
    best: dict[str, list[DataRow]] = {}
    for name in dict.fromkeys(name for names in texts.values() for name in names):
        by_text: dict[str, list[DataRow]] = {}
        for row in (row for row in rows if name in texts[row.id]):
            by_text.setdefault(texts[row.id][name], []).append(row)
        for lead, tail in dict.fromkeys(filter(None, (_template(prompt, by_text) for prompt in tried))):
            found = {}
            for prompt in prompts:
                alike = next((by_text[gap] for gap in _gaps(prompt, lead, tail) if gap in by_text), [])
                if examples := [row for row in alike if all(text in prompt for text in texts[row.id].values())]:
                    found[prompt] = examples
            is_shown = is_only_line or len({its_examples[0].id for its_examples in found.values()}) > 1
            best = found if is_shown and len(found) > len(best) else best
    return best


def _template(prompt: str, inputs: dict[str, list[DataRow]]) -> tuple[str, str] | None:
    """Gives what stands around the input that ends last in a prompt."""
    spans = [(start, start + len(text)) for text in inputs if (start := prompt.rfind(text)) >= 0]
    if not spans:
        return None
    start, end = max(spans, key=lambda span: (span[1], -span[0]))  # of two that end together, the longer
    return prompt[max(start - _LEAD, 0) : start], prompt[end:]


def _gaps(prompt: str, lead: str, tail: str) -> Iterator[str]:
    """Yields each text that could be the input under a template, the longest first."""
    if not prompt.endswith(tail):
        return
    text, start = prompt.removesuffix(tail), -1
    while (start := text.find(lead, start + 1)) >= 0:
        yield text[start + len(lead) :]
        if not lead:
            return


def _texts_of(row: DataRow) -> dict[str, str]:
    given = row.input if isinstance(row.input, dict) else {"": row.input}
    return {name: _spaced(text) for name, text in given.items() if isinstance(text, str) and text.strip()}


def _spaced(text: str) -> str:
    return " ".join(normalized(text).split())


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))

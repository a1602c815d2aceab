"""What a program has returned or logged, as the text of an answer. It is text, a document or a provider's reply."""

import json
import re
from contextlib import suppress
from dataclasses import is_dataclass
from functools import reduce
from typing import Any

from pydantic_core import to_jsonable_python

from cocogen_tasks.core.calls import are_calls, calls_in
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.paths import values_of
from cocogen_tasks.core.providers import Said, read_reply
from cocogen_tasks.core.replies import Reply, completion_text
from cocogen_tasks.core.shapes import PATHS_KEY, Shape

#: The last step of a path that an envelope has, and no answer: a count of tokens, or why the model stopped.
_OF_AN_ENVELOPE = re.compile(
    r"(?:^|\.)(?:(?:prompt|input|output|completion|total|generation)_?(?:text_?)?token_?(?:s|count)"
    r"|(?:finish|stop|done|completion)_?reason|eval_count|generated_text)$",
    re.IGNORECASE,
)
_MOST_NAMED = 12


class UnknownEnvelope(CocogenError):
    """The error for a value that wraps an answer in a layout that we do not know."""

    def __init__(self, value: Any) -> None:
        first = value[0] if isinstance(value, list) else value
        names = ", ".join(list(map(str, first))[:_MOST_NAMED]) if isinstance(first, dict) else "none"
        super().__init__(f"an envelope that is no answer and no known provider's reply. Its fields are: {names}.")
        texts = {path: text for path, text in values_of(value) if isinstance(text, str)}
        #: Where the answer probably is.
        self.path = max(texts, key=lambda path: ("{" in texts[path], len(texts[path])), default="")


def as_plain_data(value: Any) -> Any:
    """Turns an SDK's object, or an instance of a user's class, into what JSON could hold."""
    if isinstance(value, str):  # which may hold half of a surrogate pair
        return value
    try:
        return to_jsonable_python(value, by_alias=True, bytes_mode="base64")
    except ValueError as error:
        if "depth" in str(error):  # our own limit on nesting is lower, and says so
            return value
        raise CocogenError(f"A {type(value).__name__} is neither an answer nor a known reply: {error}.") from None


def answer_of(returned: Any, shape: Shape) -> tuple[str, Reply]:
    """Gives the answer in what a program has in hand, which may be an SDK's object or an instance of its own class."""
    if holds_an_answer_as_text(value := as_plain_data(returned), shape):
        raise UnknownEnvelope(value)
    is_instance = (hasattr(returned, "model_dump") or is_dataclass(returned)) and is_document(value, shape)
    return answer_in(_as_its_class_reads(value, shape) if is_instance else value, shape)


def _as_its_class_reads(value: Any, shape: Shape) -> Any:
    """Rewrites a dumped instance, since a class may read a field under another name than it writes, or not at all."""
    if isinstance(value, list):
        return [_as_its_class_reads(item, shape.item(index)) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    document: dict[str, Any] = {}
    for written, member in shape.without_computed(value).items():
        place = shape.member(key := shape.name_of(written) or written)
        paths = [path for path in place.note(PATHS_KEY) or () if all(isinstance(step, str) for step in path)]
        *above, last = paths[0] if paths else [key]
        holder = reduce(lambda inner, step: inner.setdefault(step, {}), above, document)
        holder[last] = _as_its_class_reads(member, place)
    return document


def answer_in(value: Any, shape: Shape) -> tuple[str, Reply]:
    """Gives the text to read, and what is known beside it. `value` is plain data, and `shape` that of an answer."""
    with_names = are_calls(shape.root)
    if said := reply_in(value, shape):
        return said.answer(with_names), said.reply
    if value is None or isinstance(value, str):
        return completion_text(value), Reply()
    calls = calls_in(value, shape.root) or calls_in(value) if with_names else None
    if not calls and not is_document(value, shape) and _has_the_marks_of_an_envelope(value, shape):
        raise UnknownEnvelope(value)
    return completion_text(json.dumps(calls or value, ensure_ascii=False, default=str)), Reply()


def reply_in(value: Any, shape: Shape) -> Said | None:
    """Reads a provider's reply, also where a table's cell holds it as JSON. What the schema describes is no reply."""
    parsed = decoded(value)
    said = None if is_document(parsed, shape) else read_reply(parsed)
    # A model may itself write a message with calls in it. It writes no counts of tokens, and no finish reason.
    is_the_models = said and isinstance(value, str) and not said.text and said.reply == Reply()
    return None if is_the_models else said


def decoded(value: Any) -> Any:
    """Gives the object or the list that a text is the JSON of, or else the value as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def names_a_field(value: Any, shape: Shape) -> int:
    """Counts the members of an object, or of a list's first item, that the schema names at its top or in its list."""
    first = value[0] if isinstance(value, list) and value else value
    places = [shape, shape.item(), *(shape.member(key).item() for key in shape.keys if len(shape.keys) == 1)]
    return max(sum(shape.has_name(str(key)) for key in first) for shape in places) if isinstance(first, dict) else 0


def is_document(value: Any, shape: Shape) -> bool:
    """Tells whether a value is itself an answer: the schema names most of its members."""
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and not are_calls(shape.root) and 2 * names_a_field(value, shape) > len(first)


def _has_the_marks_of_an_envelope(value: Any, shape: Shape) -> bool:
    """Tells whether a value counts tokens, or says why a model stopped, under a name that the schema lacks."""
    paths = (path for path, _ in values_of(value) if path.count(".") <= 2)
    marks = {path.rpartition(".")[2] for path in paths if _OF_AN_ENVELOPE.search(path)}
    return bool(marks and marks - {path.rpartition(".")[2] for path, _ in shape.walk()})


def holds_an_answer_as_text(value: Any, shape: Shape) -> bool:
    """Tells whether a value has none of the schema's names itself, but holds a text that has them."""
    names = [*shape.keys, *shape.item().keys]
    if not isinstance(value, dict | list) or not names or names_a_field(value, shape) or reply_in(value, shape):
        return False
    written = re.compile(rf"""{{[^{{}}]*["'](?:{"|".join(map(re.escape, names))})["']\s*:""")
    texts = {path: text for path, text in values_of(value) if isinstance(text, str) and written.search(text)}
    return any(not path.endswith("arguments") and not re.fullmatch(r"\[\d+\]", path) for path in texts)

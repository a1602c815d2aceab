"""Reads a label that stands alone, such as `card_lost`, as the answer to a schema of one field."""

import re
from typing import Any

from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.formats.reading.documents import Bare, typed
from cocogen_tasks.formats.reading.marks import without_stop_mark

_LABEL = re.compile(r"""[\s"'`*]*([^\n{}\[\]<>=]{1,100}?)[\s"'`*.]*""")
_MOST_WORDS, _LONGEST = 5, 2000


def label_in(text: str, shape: Shape) -> dict[str, Any] | None:
    """Gives the document that a text stands for, if it is a value of the schema's one field and no sentence."""
    if (key := shape.sole_value) is None or len(text) > _LONGEST:
        return None
    place, text = shape.member(key), without_stop_mark(text).strip()
    if "\n" in text and place.choices:  # a choice on a line of its own, beside the reasons for it
        each = filter(None, (label_in(line, shape) for line in text.split("\n")))
        chosen = {repr(document): document for document in each if document[key] in place.choices}
        return chosen.popitem()[1] if len(chosen) == 1 else None
    name, _, rest = text.partition(":")
    is_named = shape.key_for(name.strip(" *")) or name.strip(" *").lower() in ("output", "answer", "label")
    if len(text) > 200 or not (found := _LABEL.fullmatch(rest if is_named and rest else text)):
        return None
    if choices := place.choices_like(text) or place.choices_like(found[1]):
        return {key: choices[0]}
    label, words = Bare(found[1]), found[1].split()
    if place.choices:  # a label that is none of them is a wrong one
        return {key: label} if len(words) == 1 else None
    if "string" not in place.types:
        return None if isinstance(typed(label, place), str) else {key: label}
    is_sentence = len(words) > _MOST_WORDS or words[0] == "I" or label.endswith((":", "!", "?", ","))
    return None if is_sentence else {key: label}

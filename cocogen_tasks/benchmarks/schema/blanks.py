"""Words for no value, such as `n/a`. They count as none, unless the gold or the schema has them."""

from typing import Any

from cocogen_tasks.benchmarks.schema.places import Place
from cocogen_tasks.core.graph import fold
from cocogen_tasks.core.paths import field_of, values_of
from cocogen_tasks.formats.reading.amounts import is_a_word_for_nothing


def without_blanks(answer: Any, gold: Any, place: Place) -> Any:
    """Gives the answer without such words. One stays where the gold has the same word in that field."""
    if not any(_is_blank(value) for _, value in values_of(answer)):
        return answer
    meant = {(field_of(path), fold(value)) for path, value in values_of(gold) if _is_blank(value)}

    def is_nothing(value: Any, at: Place) -> bool:
        if not _is_blank(value) or (field_of(at.path), fold(value)) in meant:
            return False
        return not at.shape.choices_like(value) and fold(str(at.shape.default or "")) != fold(value)

    def cleaned(value: Any, at: Place) -> Any:
        if isinstance(value, dict):
            members = ((key, member, at.member(key)) for key, member in value.items())
            return {key: cleaned(member, own) for key, member, own in members if not is_nothing(member, own)}
        if isinstance(value, list):
            return [cleaned(item, at.item(index)) for index, item in enumerate(value)]
        return None if is_nothing(value, at) else value

    return cleaned(answer, place)


def _is_blank(value: Any) -> bool:
    return isinstance(value, str) and is_a_word_for_nothing(value)

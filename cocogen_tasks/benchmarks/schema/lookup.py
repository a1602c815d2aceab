"""A floor: each value of the training rows that stands in an input goes into the field that it was most often in."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

#: The names down to a value. None stands for a list.
Steps = tuple[str | None, ...]
_WORD = re.compile(r"\w+(?:[.,]\d+)*")
_MOST_WORDS = 12


class Lookup:
    def __init__(self, golds: Iterable[Any]) -> None:
        self._known: dict[tuple[str, ...], Counter[tuple[Steps, Any]]] = defaultdict(Counter)
        for gold in golds:
            for steps, value in _values(gold, ()):
                self._known[_words(str(value))][steps, value] += 1

    def answer(self, text: str, leaving_out: Any = None) -> Any:
        """Fills in the known values that stand in a text. `leaving_out` is the row's gold, if it is a training row."""
        left_out, words, top = Counter(_values(leaving_out, ())), _words(text), dict[str | None, Any]()
        start = 0
        while start < len(words):
            for end in range(min(start + _MOST_WORDS, len(words)), start, -1):
                known = self._known.get(words[start:end])
                if known and (
                    counts := {value: left for value in known if (left := known[value] - left_out[value]) > 0}
                ):
                    steps, value = max(counts, key=counts.__getitem__)
                    _put(top, ("", *steps), value)
                    start = end - 1
                    break
            start += 1
        return top.get("")


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.casefold()))


def _values(value: Any, steps: Steps) -> Iterator[tuple[Steps, Any]]:
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else ((None, item) for item in value):
            yield from _values(member, (*steps, key))
    elif value not in (None, "") and not isinstance(value, bool):
        yield steps, value


def _put(holder: Any, steps: Steps, value: Any) -> None:
    """Puts a value into a document. A list gets a new item once its last one has that member."""
    step, *rest = steps
    empty: Any = value if not rest else [] if rest[0] is None else {}
    if isinstance(holder, list) and step is None:
        if not (rest and holder and isinstance(holder[-1], dict) and rest[0] not in holder[-1]):
            holder.append(empty)
        inner = holder[-1]
    elif isinstance(holder, dict) and step is not None:
        inner = holder.setdefault(step, empty)
    else:
        return
    if rest:
        _put(inner, tuple(rest), value)

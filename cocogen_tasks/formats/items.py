"""The one reader of the formats that are written by hand. Each only says what its items, such as an edge, look like."""

import ast
import textwrap
from abc import abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise
from typing import Any

import regex

from cocogen_tasks.core import limits
from cocogen_tasks.core.structures import Input, Structure
from cocogen_tasks.formats.base import SearchingFormat
from cocogen_tasks.formats.codec import Codec
from cocogen_tasks.formats.reading.documents import Bare
from cocogen_tasks.formats.reading.literals import STRING, read_literal
from cocogen_tasks.formats.reading.python import parsed, value_of
from cocogen_tasks.formats.reading.readings import CandidateSpan, OverLimit

ARROW = r"[ \t]{0,8}(?:--?>|=>|[\u2192\u27f6\u21d2\u2794\u279c])[ \t]{0,8}"
NAME = r"\p{XID_Continue}++"
_INSIDE = rf"""(?:{STRING}|[^()"']"""
#: Brackets with all that is inside them, to a depth of four.
ARGUMENTS = "(?P<arguments>" + "|".join([rf"\({_INSIDE}"] * 4) + r")*+\)" * 4 + ")"
BULLET = r"[ \t]*(?:[-*+\u2022]|\(?\d{1,3}[.)])[ \t]+"
_BULLET = regex.compile(BULLET)
_PROSE = regex.compile(r"\p{L}|```|~~~")
_REMARK = regex.compile(r"\([^()\n]*\)")
#: The first words of an item, at the very end of the text.
_CUT = regex.compile(r"[\s;,]*(?:[a-z][\w.]*(?: ?[-=&(:].*| )?|\([^)\n]*)")


@dataclass(frozen=True, eq=False)
class Item:
    """A match of one of a format's patterns, in `text`."""

    kind: str
    text: str
    start: int
    end: int
    #: All that each named group has matched.
    groups: Mapping[str, list[str]]

    def __getitem__(self, group: str) -> str:
        return self.groups[group][-1] if self.has(group) else ""

    def has(self, group: str) -> bool:
        return bool(self.groups.get(group))


class ItemFormat(SearchingFormat[Input, Structure]):
    """A base class for formats whose answers are runs of small items, such as lines that each add an edge.

    Items that stand together make a document, which the benchmark's codec reads.
    """

    codec: Codec[Input, Structure]
    keeps_markup = False
    is_python = True
    #: Kinds of item that an answer has in this order.
    order: tuple[str, ...] = ()

    @abstractmethod
    def patterns(self, given: Input) -> Mapping[str, str]:
        """Gives a regular expression for each kind of item. The kind `frame` is the format's own text between items.

        Four group names have a meaning. `head` opens an answer, and `end` closes it. `key` is a value that no answer
        has twice. `stray` marks an item that lacks a part, so that reading it is a repair.
        """

    @abstractmethod
    def document(self, given: Input, items: Sequence[Item]) -> Any: ...

    def is_complete(self, given: Input, items: Sequence[Item]) -> bool:
        return self.codec.is_complete(given, self.document(given, items))

    def search(self, given: Input, text: str) -> Iterator[CandidateSpan]:
        runs: list[list[Item]] = []
        for run in _runs(self._items(given, text)):
            if runs and self._goes_on(given, runs[-1], run):
                runs[-1] += run
            else:
                runs.append(run)
        for run in runs:
            span = run[0].start, run[-1].end
            is_cut = not run[-1].has("end") and _CUT.fullmatch(text, run[-1].end)
            complete = self.is_complete(given, run) and not is_cut
            gaps = [gap for a, b in pairwise(run) if _PROSE.search(gap := text[a.end : b.start])]
            flags = ["unread_parts"] if any(regex.search(self.answer_like, gap) for gap in gaps) else []
            if any(item.has("stray") for item in run) or not self._is_standard(given, text[span[0] : span[1]]):
                flags.append("repaired")
            marks = {"is_headed": run[0].has("head"), "is_loose": bool(gaps or _BULLET.match(_lead(run[-1])))}
            if found := self.codec.candidate(given, self.document(given, run), span, complete, flags, **marks):
                yield found

    def _items(self, given: Input, text: str) -> list[Item]:
        patterns = {**self.patterns(given), **({"comment": r"(?<!#)#(?!#).*"} if self.is_python else {})}
        found = list(islice(_compiled(tuple(patterns.items())).finditer(text), limits.ITEMS + 1))
        if len(found) > limits.ITEMS:
            raise OverLimit
        kinds = (next(kind for kind in patterns if match[kind] is not None) for match in found)
        return [
            Item(kind, text, match.start(), match.end(), match.capturesdict())
            for kind, match in zip(kinds, found, strict=True)
        ]

    def _goes_on(self, given: Input, run: list[Item], more: list[Item]) -> bool:
        """Tells whether the items after some prose continue an unfinished answer, and neither restart nor repeat it."""
        if more[0].has("head") or len(run) > limits.NODES or _keys(run) & _keys(more):
            return False
        before, after = (
            [self.order.index(item.kind) for item in items if item.kind in self.order] for items in (run, more)
        )
        is_anew = (before and after and after[0] < before[-1]) or (
            more[0].kind == run[0].kind and self.is_complete(given, more) and not _counts_on(run, more[0])
        )
        return not is_anew and not self.is_complete(given, run)

    def _is_standard(self, given: Input, text: str) -> bool:
        if self.is_python:
            return _is_python(text)
        edges = [0, *(at for item in self._items(given, text) for at in (item.start, item.end)), len(text)]
        return not any(_PROSE.search(text, start, end) for start, end in zip(edges[::2], edges[1::2], strict=True))

    def is_well_formed(self, given: Input, text: str, structure: Structure) -> bool:
        return self._is_standard(given, text)


@lru_cache(maxsize=256)
def _compiled(patterns: tuple[tuple[str, str], ...]) -> Any:
    return regex.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in patterns), regex.MULTILINE)


def _keys(items: Sequence[Item]) -> set[Hashable]:
    return {(item.kind, frozenset(map(str.casefold, item.groups["key"]))) for item in items if item.has("key")}


def _counts_on(run: Sequence[Item], item: Item) -> bool:
    """Tells whether an item's key is a higher number than that of the run's last item of its kind."""
    keys = [other["key"] for other in (*of_kind(run, item.kind), item) if other.has("key")][-2:]
    return len(keys) == 2 and all(key.isdecimal() for key in keys) and int(keys[1]) > int(keys[0])


def _runs(items: list[Item]) -> Iterator[list[Item]]:
    """Splits items into runs. Prose ends a run, and so does a weaker break, such as a blank line, before a repeat."""
    groups: list[tuple[str, list[Item]]] = []
    for index, item in enumerate(items):
        if gap := _break_before(items, index):
            groups.append((gap, []))
        groups[-1][1].append(item)
    runs: list[list[Item]] = []
    keys: set[Hashable] = set()
    for gap, group in groups:
        if gap == "strong" or keys & _keys(group):
            runs.append([])
            keys = set()
        runs[-1] += group
        keys |= _keys(group)
    for run in runs:
        if its_items := [item for item in run if item.kind != "comment"]:
            yield run[run.index(its_items[0]) : run.index(its_items[-1]) + 1]


def _break_before(items: list[Item], index: int) -> str:
    """Rates the gap before an item as `strong`, as `weak`, or as no break at all."""
    if not index or items[index].has("head") or items[index - 1].has("end"):
        return "strong"
    before, item = items[index - 1 : index + 1]
    gap = item.text[before.end : item.start]
    if "\n" not in gap:
        return "strong" if _PROSE.search(_REMARK.sub("", gap)) else ""
    leads = [_lead(before), _lead(item)]
    are_bullets, are_alike = [bool(_BULLET.match(lead)) for lead in leads], before.kind == item.kind
    if _PROSE.search(_REMARK.sub("", gap)):
        # A list may have a remark on each of its lines.
        is_next_line = not _PROSE.search(gap[gap.index("\n") : gap.rindex("\n")]) and "<" not in gap
        is_list = all(are_bullets) or not any(map(_PROSE.search, leads))
        return "weak" if are_alike and is_next_line and is_list and len(set(are_bullets)) == 1 else "strong"
    if are_alike and len(set(are_bullets)) > 1:
        return "strong"
    following = items[index + 1] if index + 1 < len(items) else None
    shares_a_line = _PROSE.search(leads[0]) or (following and "\n" not in item.text[item.end : following.start])
    return "weak" if shares_a_line or gap.count("\n") > 1 or item.kind == "comment" else ""


def _lead(item: Item) -> str:
    """Gives the text before an item on its line, up to 200 characters."""
    return item.text[max(item.start - 200, 0) : item.start].rpartition("\n")[2]


def _is_python(code: str) -> bool:
    """Tells whether code parses, also as the rest of a block whose first line a server has trimmed."""
    heads = (f"if 1:\n{indent}{more}" for indent in (" " * 4, " " * 8, "\t") for more in ("", f"if 1:\n{indent * 2}"))
    return any(parsed(text) is not None for text in (textwrap.dedent(code), *(head + code.lstrip() for head in heads)))


def of_kind(items: Sequence[Item], *kinds: str) -> list[Item]:
    return [item for item in items if item.kind in kinds]


def arguments_of(item: Item) -> list[Any]:
    """Reads a match of `ARGUMENTS` in the order of writing. A name is `Bare`, and a call is a tuple of arguments."""

    def call(_: str, values: list[Any], named: dict[str, Any]) -> tuple[Any, ...]:
        return (*values, *named.values())

    match parsed(written := f"f{item['arguments']}"):
        case [ast.Expr(node)]:
            with suppress(ValueError):
                return list(value_of(node, call, Bare))
    found = read_literal(written, 0, call)
    return list(found.value) if found.is_closed else []

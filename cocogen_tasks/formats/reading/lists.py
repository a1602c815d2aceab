"""Which values in a text are parts of one list, and which lists are no answer at all."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from cocogen_tasks.core.calls import are_calls
from cocogen_tasks.core.paths import values_of
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.formats.reading import cues
from cocogen_tasks.formats.reading.envelopes import Inside, joined, sole_list
from cocogen_tasks.formats.reading.readings import Found

_WORDS = re.compile(r"\w|```")
_CALL_TAGS = re.compile(r"</?tool_call>")
_IN_A_SENTENCE = re.compile(r"[^\W\d_]{2}[ ,(`]{0,3}$")
#: An item is compared with this many before it, and two lists up to this many pairs of items.
_MOST_COMPARED, _MOST_PAIRS = 30, 10_000


@dataclass(frozen=True)
class ListBlock:
    """A value in a text, and the answers in it."""

    found: Found
    #: Whether the standard parser takes its text.
    is_standard: bool
    answers: Sequence[Inside]
    flags: tuple[str, ...] = ()


def without_strays(text: str, blocks: list[ListBlock]) -> list[ListBlock]:
    """Drops each list of plain values that stands in a sentence, as in `the range [0, 3]`, if there is any other."""

    def is_stray(found: Found) -> bool:
        lead = text[max(found.start - 300, 0) : found.start].rpartition("\n")[2]
        is_plain = isinstance(found.value, list) and not any(isinstance(item, list | dict) for item in found.value)
        return is_plain and bool(_IN_A_SENTENCE.search(lead)) and (lead[-1].isalnum() or not cues.corrects(lead))

    kept = [block for block in blocks if not is_stray(block.found)]
    return kept if any(answer.fit for block in kept for answer in block.answers) else blocks


def side_by_side(text: str, blocks: list[ListBlock], shape: Shape, from_tools: bool) -> Iterator[ListBlock]:
    """Joins the blocks with no word between them that are one list, and marks a document that was closed too early."""
    for run in _adjacent(text, blocks):
        parts = [block for block in run if block.answers]
        if together := joined([answer for block in parts for answer in block.answers], shape, from_tools):
            whole = replace(parts[-1].found, start=parts[0].found.start, has_gaps=len(parts) < len(run))
            run = [ListBlock(whole, False, [together])]
        for block, following in zip(run, [*run[1:], None], strict=True):
            has_gaps = block.found.has_gaps or bool(following and not following.answers)
            yield replace(block, flags=("unread_parts",)) if has_gaps else block


def _adjacent(text: str, blocks: list[ListBlock]) -> Iterator[list[ListBlock]]:
    """Yields those with no word between them but the tags of a call."""
    start = 0
    for end, (before, after) in enumerate(pairwise(blocks), 1):
        if _WORDS.search(_CALL_TAGS.sub("", text[before.found.end : after.found.start])):
            yield blocks[start:end]
            start = end
    if blocks:
        yield blocks[start:]


def across_prose(text: str, blocks: list[ListBlock], shape: Shape, query: str) -> list[ListBlock]:
    """Joins the items that stand in separate blocks. A draft and its correction stay two answers."""
    key, whole = sole_list(shape)
    if whole is None or len(blocks) < 2:
        return blocks
    joining, result, last = _Joining(key, query, are_calls(shape.root)), list[ListBlock](), None
    for start, block in zip([0, *(list_block.found.end for list_block in blocks)], blocks, strict=False):
        lead = text[start : block.found.start]
        if not joining.items_of(block):
            result.append(block)
        elif last is not None and (together := joining.of(result[last], block, lead)):
            result[last] = together
        else:
            result.append(block)
            last = len(result) - 1
    return result


@dataclass(frozen=True)
class _Joining:
    #: The name of the list, which has none at the top of a document.
    key: str | None
    query: str
    are_calls: bool

    def items_of(self, block: ListBlock) -> list[Any]:
        """Gives a block's items, if it is one answer that has nothing else, and they are objects."""
        value = block.answers[0].value if len(block.answers) == 1 and block.answers[0].fit else None
        items = value.get(self.key) if self.key and isinstance(value, dict) and len(value) == 1 else value
        return items if isinstance(items, list) and all(isinstance(item, dict) for item in items) else []

    def of(self, first: ListBlock, second: ListBlock, lead: str) -> ListBlock | None:
        earlier, later, flags = self.items_of(first), self.items_of(second), {*first.flags, *second.flags}
        if len(earlier) * len(later) > _MOST_PAIRS or not first.found.is_closed:
            return None
        are_bare = [block.answers[0].is_part or block.found.is_loose for block in (first, second)]
        if all(are_bare):
            items = self._with_items(earlier, later, lead)
        elif not all(self._is_given(item) for item in (*earlier[-_MOST_COMPARED:], *later)):
            items = None  # a whole list is a whole answer, unless the input has the items of both
        elif len(later) == 1 and (are_bare[0] or len(earlier) == 1):
            items = self._with_items(earlier, later, lead)
        else:
            is_again = any(self._revises(old, new, not self.are_calls) for old in earlier for new in later)
            items = None if is_again or cues.corrects(lead) or cues.quotes_an_example(lead) else earlier + later
        if items is None or items == later:  # which is the whole answer once more, or its correction
            return None
        if items[: len(earlier)] != earlier:
            flags.add("several_answers")
        together = Inside({self.key: items} if self.key else items, first.answers[0].fit + second.answers[0].fit, True)
        return ListBlock(replace(second.found, start=first.found.start), False, [together], tuple(flags))

    def _with_items(self, earlier: list[Any], later: list[Any], lead: str) -> list[Any] | None:
        """Adds items that stand without their list. One that corrects an earlier item takes its place."""
        old_share, new_share = (max(map(self._share, items[-_MOST_COMPARED:])) for items in (earlier, later))
        is_example = cues.quotes_an_example(lead) and new_share <= old_share and new_share < 0.5
        if is_example or (abs(old_share - new_share) > 0.5 and not min(old_share, new_share) and not self.are_calls):
            return None  # one side is about another input
        items, is_correction = list(earlier), cues.corrects(lead)
        for new in later:
            near = range(max(len(earlier) - _MOST_COMPARED, 0), len(earlier))
            revised = [at for at in near if self._revises(earlier[at], new, is_correction)]
            if is_correction and (len(later) > 1 or revised in ([], [0]) or new in earlier):
                return None  # it starts anew
            if new in items:
                continue
            if revised:
                items[revised[-1]] = new
            else:
                items.append(new)
        return items

    def _values(self, item: dict[str, Any]) -> dict[str, Any]:
        return dict(values_of(item.get("arguments") if self.are_calls else item))

    def _share(self, item: dict[str, Any]) -> float:
        """Gives the share of an item's words and numbers that the input has."""
        return cues.share_in(self.query, cues.telling_words(map(str, self._values(item).values())))

    def _is_given(self, item: dict[str, Any]) -> bool:
        """Tells whether the input has half of an item, or any part of a call, whose arguments are often computed."""
        return self._share(item) > 0 if self.are_calls else self._share(item) >= 0.5

    def _is_alike(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        """Tells whether two items have half of their values in common, or are calls of one function."""
        if self.are_calls:
            return old.get("name") == new.get("name")
        ours, theirs = self._values(old), self._values(new)
        return 2 * sum(str(theirs.get(path)) == str(value) for path, value in ours.items()) >= len(ours)

    def _revises(self, old: dict[str, Any], new: dict[str, Any], is_expected: bool) -> bool:
        """Tells whether an item is another try at an earlier one.

        Unless that `is_expected`, it must have the same texts, and the input must not show both to be meant.
        """
        if not self._is_alike(old, new):
            return False
        if is_expected:
            return True
        ours, theirs = self._values(old), self._values(new)
        changed = [path for path in ours if path in theirs and str(ours[path]) != str(theirs[path])]
        if any(re.search(r"[^\W\d]", str(ours[path])) and isinstance(ours[path], str) for path in changed):
            return False
        if not changed:
            return ours.keys() <= theirs.keys()
        was, now = (
            cues.share_in(self.query, cues.telling_words(str(values[at]) for at in changed))
            for values in (ours, theirs)
        )
        return now > was == 0 if self.are_calls else was < 1

"""Cuts the text of a completion into the blocks that may answer the query, and leaves out the rest."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from cocogen_tasks.answers import marks

_FENCE = r"^[ \t]*(?:```|~~~)[`~]*(?:[\w+-]*[ \t]*$|[a-z]+ (?=\S))?|```[ \t]*$"
_TAGGED = re.compile("|".join(f"{opening}(?s:(.*?))(?:{closing}|\\Z)" for opening, closing in marks.ANSWER))
_ANSWER_TAG = re.compile(marks.any_of(tuple(mark for pair in marks.ANSWER for mark in pair)))
_SENTENCE_SO_FAR = re.compile(r"\s*[A-Z][\w\s,.!'\u2019-]*")
_MOST_MARKS = 600  # a model that copies the whole prompt writes two for each shot


@dataclass(frozen=True)
class Block:
    text: str
    #: What stands before it: `start`, `fence`, or the opening of an `example` about the same input.
    after: str


def tagged(text: str) -> str | None:
    """What stands in answer tags, as one fenced block each."""
    found = []
    for match in islice(_TAGGED.finditer(text), _MOST_MARKS):
        content = match[match.lastindex or 0]
        was_closed = match.end(match.lastindex or 0) < match.end()
        found.append(f"{content}\n" if was_closed else content)
    return "Final answer:\n".join(found) if found else None


def untagged(text: str) -> str:
    return _ANSWER_TAG.sub("\n", text)


def own_blocks(text: str, query: str, opening: str, subject: str, is_readable: Callable[[str], bool]) -> list[Block]:
    """Up to the first real stop, without fences, and without examples about another input.

    A stop inside a fence ends that fence alone: a chat model that corrects itself ends each try with one.
    """
    asked = _subject(query, subject)
    found = list(islice(_marks(text, opening), _MOST_MARKS))
    blocks: list[Block] = []
    start, after = 0, "start"
    in_fence = is_foreign = is_stopped = False
    for index, mark in enumerate(found):
        before, kind = text[start : mark.start()], mark.lastgroup
        is_own = not (is_foreign or is_stopped)
        if kind == "stop" and is_own and not _is_real_stop(text, mark, blocks, before, is_readable):
            continue
        if is_own:
            blocks.append(Block(before if before.endswith("\n") else f"{before}\n", after))
        start, after = (mark.start(), "example") if kind == "example" else (mark.end(), "fence")
        if kind == "fence":
            if in_fence:
                is_foreign = is_stopped = False
            in_fence = not in_fence or bool(mark[0].strip("`~ \t"))
        elif kind == "example":
            end = next((later.start() for later in found[index + 1 :] if later.lastgroup != "fence"), None)
            is_foreign = _subject(text[start:end], subject) not in (None, asked)
        elif is_own and not in_fence:
            return blocks
        elif is_own:
            is_stopped = True
    return blocks if is_foreign or is_stopped else [*blocks, Block(text[start:], after)]


def _marks(text: str, opening: str) -> Iterator[re.Match[str]]:
    # A format's own groups are closed before ours, so `lastgroup` is always ours.
    pattern = rf"(?P<stop>{marks.STOP})|(?P<fence>{_FENCE})|(?P<example>^[ \t]*(?:{opening}))"
    return re.finditer(pattern, text, re.MULTILINE)


def _is_real_stop(
    text: str, stop: re.Match[str], blocks: list[Block], before: str, is_readable: Callable[[str], bool]
) -> bool:
    """Prose may name the stop string, as in "up to the # END line"."""
    lead, rest = before.rpartition("\n")[2], text[stop.end() : stop.end() + 200].partition("\n")[0]
    if not lead.strip() and not re.search(r"\w", rest):
        return True
    if _SENTENCE_SO_FAR.fullmatch(lead) or (lead.endswith(("`", '"', "'", "(", "*")) and rest.strip()):
        return False
    return is_readable("".join(block.text for block in blocks) + f"{before}\n")


def _subject(text: str, pattern: str) -> str | None:
    found = re.search(rf"^[ \t]*(?:{pattern})", text, re.MULTILINE)
    return "".join(filter(str.isalnum, found[1].casefold())) if found else None

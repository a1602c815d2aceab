"""Tells a second try at the answer from the rest of the first, and from a remark that quotes a part of it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cocogen_tasks.answers import marks
from cocogen_tasks.answers.blocks import Block
from cocogen_tasks.answers.reading import Reading

Parse = Callable[[str], Reading[Any]]
_TAKES_BACK = re.compile(rf"\b(?:{marks.any_of(marks.SECOND_THOUGHTS)})\b", re.IGNORECASE)
#: A line that starts as a sentence or a heading does, and not as code or as a list does.
_PROSE = re.compile(r"(?:#{2,} |\*\*|\()?(?![a-z])[^\W\d_][^\s=(\[{]*(?:\s+[^\s=]|\s*$)")
_NOTHING: Reading[Any] = Reading(None, complete=False)
_MOST_PIECES = 64
#: A later answer that is shorter than this share of the earlier is a quotation, unless the earlier was taken back.
_LEAST_SIZE = 0.6


@dataclass(frozen=True)
class _Piece:
    text: str
    #: `start`, `fence`, `example` or `prose`.
    after: str
    takes_back: bool = False
    #: Its length without prose and spaces, and its number of such lines.
    size: int = 0
    lines: int = 0


def read_tries(blocks: Sequence[Block], parse: Parse, written: str) -> list[Reading[Any]]:
    """Each try's reading, in order. `written` is the format's own text, by which its lines are told from prose."""
    pieces = [piece for block in blocks for piece in _pieces(block, written)]
    if len(pieces) > _MOST_PIECES:
        early = "".join(piece.text for piece in pieces[:-_MOST_PIECES])
        pieces = [_Piece(early, "start", size=len(early)), *pieces[-_MOST_PIECES:]]
    tries: list[Reading[Any]] = []
    text, size, reading = "", 0, _NOTHING
    is_closed = is_taken_back = is_apart = False
    for piece in pieces:
        if reading.structure is None:
            text, size = text + piece.text, size + piece.size
            reading = parse(text)
            continue
        is_taken_back = is_taken_back or piece.takes_back
        is_apart = is_apart or piece.after != "example"
        is_closed = is_closed or (reading.complete and piece.after == "fence")
        if not is_apart:
            break  # the query once more, with not a word between: a base model that runs on
        own = parse(piece.text)
        is_whole = piece.size >= _LEAST_SIZE * size and (piece.lines > 1 or _line_count(text, written) == 1)
        starts_anew = is_taken_back or piece.after == "example" or (reading.complete and is_whole)
        if own.structure is not None and starts_anew:
            tries.append(reading)
            text, size, reading = piece.text, piece.size, own
            is_closed = is_taken_back = is_apart = False
        elif not is_closed and not is_taken_back and (own.structure is not None or not reading.complete):
            text, size = text + piece.text, size + piece.size
            reading, is_apart = parse(text), False
    return [*tries, reading]


def _pieces(block: Block, written: str) -> Iterator[_Piece]:
    """A piece starts at each run of prose."""
    is_prose = _prose_test(written)
    groups: list[tuple[str, list[str], list[str]]] = [(block.after, [], [])]
    for line in re.findall(r".*\n|.+", block.text):
        if not is_prose(line):
            groups[-1][2].append(line)
        elif any(map(str.strip, groups[-1][2])):
            groups.append(("prose", [line], []))
        else:
            groups[-1][1].extend([*groups[-1][2], line])
            groups[-1][2].clear()
    for after, prose, body in groups:
        # An answer on one line may follow its lead-in, and then the prose is all that there is.
        counted = [line for line in body if line.strip()] or [line.rpartition(":")[2] for line in prose[-1:]]
        size = len("".join("".join(counted).split()))
        yield _Piece("".join(prose + body), after, bool(_TAKES_BACK.search("".join(prose))), size, len(counted))


def _prose_test(written: str) -> Callable[[str], bool]:
    own_lines = {_words(line) for line in written.split("\n")}
    first_words = {words[0] for words in own_lines if words}

    def is_prose(line: str) -> bool:
        line = line.strip()
        if not (words := _words(line)) or words in own_lines:
            return False
        if _TAKES_BACK.match(line) and not re.search(r"[=(]", line.partition(":")[0]):
            return True
        return words[0] not in first_words and bool(_PROSE.match(line))

    return is_prose


def _line_count(text: str, written: str) -> int:
    is_prose = _prose_test(written)
    return max(sum(bool(line.strip()) and not is_prose(line) for line in text.split("\n")), 1)


def _words(line: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d]+", line.casefold()))

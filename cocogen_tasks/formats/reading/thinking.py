"""Takes a model's thinking and its special tokens off a completion."""

import re
from collections.abc import Container
from itertools import islice

from cocogen_tasks.core.replies import Reply
from cocogen_tasks.formats.reading import marks

_KINDS = [(re.compile(opening), re.compile(closing)) for opening, closing in marks.THINKING]
_MARK = re.compile(f"(?P<opening>{marks.OPENS_THINKING})|{marks.CLOSES_THINKING}")
_OPEN_AT_END = re.compile(rf"({marks.OPENS_THINKING})(?:thought)?\s*\Z")
_END = re.compile(marks.any_of(marks.END))
_ANY_TAG = re.compile(r"<(/?)([A-Za-z][\w:-]{1,30})>|\[(/)([A-Z_]{2,30})\]|<[^\s<>]{0,30}[|\uff5c][^\s<>]{0,30}>")
_MOST_IN_VALUES = 500


def opened_by(prompt: object) -> str | None:
    """Finds the mark with which a chat template leaves the model thinking at the end of a prompt."""
    found = _OPEN_AT_END.search(f" {prompt[-100:]}") if isinstance(prompt, str) else None
    return found[1] if found else None


def closes_unopened(completion: str) -> bool:
    found = _MARK.search(completion)
    return bool(found and not found["opening"])


def in_known_marks(completion: str, opened: str | None, end_token: str | None) -> str:
    """Rewrites a completion with the opening mark from its prompt, and our spelling of the user's closing mark."""
    if end_token and not re.search(marks.CLOSES_THINKING, end_token) and end_token in completion:
        return f"</think>{completion.rpartition(end_token)[2]}"
    return (opened or "") + completion


def has_thinking(completion: str, reply: Reply, end_token: str | None = None) -> bool:
    """Tells whether the model thought before it answered, by the server's word or by the marks at the text's start."""
    if reply.thought or reply.reasoning_tokens or (reply.finish_reason == "length" and not completion.strip()):
        return True
    if end_token and not re.search(marks.CLOSES_THINKING, end_token) and end_token in completion:
        return bool(completion.partition(end_token)[0].strip())
    text = (reply.opened or "") + completion
    if not (first := _MARK.search(text)):
        return False
    if text[: first.start()].strip():
        return not first["opening"] and not marks.is_quoted(text, *first.span())
    closing = _MARK.search(text, first.end())
    return bool(first["opening"] and text[first.end() : closing.start() if closing else None].strip())


def without_thinking(text: str, own_tags: Container[str] = ()) -> tuple[str, bool]:
    """Removes thinking and all that follows an end token. It also tells whether the thinking was left open.

    `own_tags` are names of elements that the answer may have. They are never taken for marks.
    """
    kept: list[str] = []
    position = 0
    while True:
        mark = _first(_MARK, text, position, own_tags)
        outside = text[position : mark.start() if mark else None]
        # Before a lone closing mark, an end token is still inside the thinking.
        if (end := _first(_END, outside, 0, own_tags)) and (not mark or mark["opening"]):
            return "\n".join([*kept, outside[: end.start()], ""]), False
        if not mark:
            return "\n".join([*kept, outside]), False
        if not mark["opening"]:
            kept, position = [], mark.end()
            continue
        if outside:
            kept.append(outside)
        closing = next(closing for opening, closing in _KINDS if opening.match(text, mark.start()))
        if not (closed := closing.search(text, mark.end())):
            return "\n".join(kept), True
        position = closed.end()


def _first(pattern: re.Pattern[str], text: str, position: int, own_tags: Container[str]) -> re.Match[str] | None:
    found = islice(pattern.finditer(text, position), _MOST_IN_VALUES)
    return next(
        (match for match in found if marks.is_mark(match, own_tags) and not marks.is_quoted(text, *match.span())), None
    )


def unknown_tags(text: str, written: str) -> tuple[bool, bool]:
    """Tells whether a text has a tag that is neither a known mark nor the format's, and whether one is unclosed."""
    tags = [tag for tag in _ANY_TAG.finditer(text) if not marks.KNOWN.fullmatch(tag[0])]
    unknown = {tag[0]: tag for tag in tags}
    unknown = {name: tag for name, tag in unknown.items() if name not in written}
    opened = {tag[2].lower() for tag in unknown.values() if tag[1] == ""}
    return bool(unknown), bool(opened - {tag[2].lower() for tag in tags if tag[1]})

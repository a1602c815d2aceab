"""Whatever a back end returns as an answer, as text."""

from typing import Any

_STRAIGHT = str.maketrans("\u201c\u201d\u2018\u2019", "\"\"''")


def completion_text(content: Any) -> str:
    """Of a list of parts, those that are text: a part of thinking is no answer.

    Half of a surrogate pair, which JSON allows, becomes `?`: the harness could not write its log.
    """
    if isinstance(content, list | tuple):
        return "".join(map(completion_text, content))
    if isinstance(content, dict):
        return completion_text(content.get("text")) if content.get("type", "text") in ("text", "output_text") else ""
    return "" if content is None else str(content).encode(errors="replace").decode()


def straightened(text: str) -> str:
    """With straight quotes for curly ones."""
    return text.translate(_STRAIGHT)

"""The gaps in a prompt as people write them, `{input}` or `{{ input }}`, as the Jinja templates that we fill in."""

import re
from collections.abc import Sequence
from string import Formatter
from typing import Any

from cocogen_tasks.core.errors import CocogenError

#: What every prompt can ask for, beside the fields of its input.
OURS = ("input", "shots", "schema")
#: A gap of one of these names, in a prompt that has no other for the input, is plainly that.
USUAL_INPUTS = ("text", "question", "query", "message", "document", "content", "email", "sentence", "utterance")
#: Not LaTeX's `\boxed{x}`.
_GAP = re.compile(r"(?<![{\w\\])\{([^\W\d]\w*(?:\.\w+)?)\}(?!\})")
_JINJA = re.compile(r"""\{%-? *(?:if|for|set|raw)\b|\{\{[^{}"']*\b(?:input|shots|schema)\b""")
_NOT_TEXT = re.compile(r"(?s)\{%-? *raw *-?%\}.*?\{%-? *endraw *-?%\}|\{\{.*?\}\}|\{%.*?%\}")


def has_single_braces(texts: Sequence[str]) -> bool:
    """Says whether a prompt's gaps are written as `{input}`."""
    return any(map(_GAP.search, texts)) and not any(map(_JINJA.search, texts))


def from_single_braces(text: str) -> str:
    """Makes a Jinja template. Other braces are text, and doubled ones are single if all of it is a format string."""
    split = _GAP.split(text)
    pieces = _as_format_string(text) or list(zip(split[::2], [*split[1::2], None], strict=True))
    return "".join(_as_text(literal) + (f"{{{{ {name} }}}}" if name else "") for literal, name in pieces)


def _as_format_string(text: str) -> list[tuple[str, str | None]] | None:
    try:
        parts = list(Formatter().parse(text))
    except ValueError:
        return None
    is_plain = all(name is None or (_GAP.fullmatch(f"{{{name}}}") and not spec) for _, name, spec, _ in parts)
    return [(literal, name) for literal, name, _, _ in parts] if is_plain else None


def _as_text(literal: str) -> str:
    """Writes each brace that could open a tag of Jinja's as an expression."""
    return re.sub(r"\{(?=[{%]|$|\w+\})", "{{ '{' }}", literal)


def refuse_single_braces(template: str) -> None:
    """Refuses a gap such as `{input}` in a Jinja template, which would be sent unfilled."""
    if gap := _GAP.search(_NOT_TEXT.sub(" ", template)):
        raise CocogenError(
            f"{gap[0]} would be sent unfilled, since the other gaps have two braces. Write {{{{ {gap[1]} }}}}, "
            "or to send it as text, put it in {% raw %}...{% endraw %}."
        )


def as_the_input(name: str) -> str:
    """Gives the tag by which a gap stands for the input's field of that name, or else for the whole input."""
    return _setting(name, "input")


def with_default(name: str, default: Any) -> str:
    """Gives the tag by which a gap stands for the input's field of that name, or else for a value."""
    return _setting(name, repr(default))


def _setting(name: str, otherwise: str) -> str:
    return f'{{% set {name} = input["{name}"] if input is mapping and "{name}" in input else {otherwise} %}}'

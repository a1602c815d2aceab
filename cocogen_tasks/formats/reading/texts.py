"""Whatever a back end returns as an answer, as plain text."""

import re

_STRAIGHT = str.maketrans("\u201c\u201d\u2018\u2019", "\"\"''")
_LATEX_ARROW = re.compile(
    r"(?:(?:\$|\\\() ?| |(?=\\+[rl]))\\{1,2}(?:(?:long)?rightarrow|to|implies|mapsto)\b(?: ?(?:\$|\\\)))?",
    re.IGNORECASE,
)
_EMPHASIS = re.compile(
    r"\*\*([^*\n]{1,500})\*\*|(?<![\w*])\*([^\W\d]{2}[^*\n]{0,500})(?<! )\*(?![\w*])|(?<!`)`([^`\n]{1,2000})`(?!`)"
    r"|\\(?:text|math)[a-z]{0,2}\{([^{}\n]{0,500})\}"
)
_MARKDOWN_ESCAPE = re.compile(r"(?<!\\)\\(?=[_*&\[\]()#-])")


def straightened(text: str) -> str:
    """With straight quotes for curly ones."""
    return text.translate(_STRAIGHT)


def without_markup(text: str) -> str:
    """Without Markdown's emphasis and escapes, and with `->` for LaTeX's arrows."""
    text = _EMPHASIS.sub(lambda marked: marked[marked.lastindex or 0], _LATEX_ARROW.sub(" ->", text))
    return _MARKDOWN_ESCAPE.sub("", text)


def has_plain_markup(text: str) -> bool:
    """Whether it has bold or LaTeX, which unlike a star or a backslash are no accident."""
    return bool(_LATEX_ARROW.search(text) or re.search(r"\*\*\w[^*\n]*\*\*|\w\\{1,2}_\w", text))


def is_undecoded(text: str) -> bool:
    """Whether it has a tokenizer's own signs for spaces and line breaks, in place of all spaces."""
    return " " not in text.strip() and sum(map(text.count, "\u0120\u010a\u2581")) >= 2

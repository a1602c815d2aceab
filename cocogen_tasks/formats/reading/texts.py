"""Looks at a completion as plain text: its quotes, its Markdown and LaTeX, and whether it ends in a loop."""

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
    """Replaces curly quotes by straight ones."""
    return text.translate(_STRAIGHT)


def without_markup(text: str) -> str:
    """Removes Markdown's emphasis and escapes, and writes LaTeX's arrows as `->`."""
    text = _EMPHASIS.sub(lambda marked: marked[marked.lastindex or 0], _LATEX_ARROW.sub(" ->", text))
    return _MARKDOWN_ESCAPE.sub("", text)


def has_plain_markup(text: str) -> bool:
    """Tells whether a text has bold or LaTeX, which unlike a lone star or backslash are no accident."""
    return bool(_LATEX_ARROW.search(text) or re.search(r"\*\*\w[^*\n]*\*\*|\w\\{1,2}_\w", text))


def is_undecoded(text: str) -> bool:
    """Tells whether a text has a tokenizer's own signs in place of all its spaces and line breaks."""
    return " " not in text.strip() and sum(map(text.count, "\u0120\u010a\u2581")) >= 2


_TAIL = 4000
_LEAST_LOOP = 120  # characters
#: No query counts this far, so these numbers are a model's that counts on.
_LARGE_NUMBER = re.compile(r"[2-9]\d|\d{3,}")
#: An edge with what stands before it, which tells a table's rows apart though their cells are the same.
_ITEM = re.compile(r"(?s:.{0,60}?)(?:\([^()\n]{12,}\)|\[[^\[\]\n]{12,}\])")


def ends_in_a_loop(completion: str) -> bool:
    """Tells whether a completion ends by repeating itself.

    That is one stretch three times over, one stretch ten times with other numbers, or a few edges in any order.
    """
    tail = completion[-_TAIL:].rstrip()
    # The last word may be cut short.
    counting = _LARGE_NUMBER.sub("#", re.sub(r"\w{1,20}\Z", "", tail))
    items = _ITEM.findall(tail)[-18:]
    goes_round = len(items) == 18 and len(set(items)) <= 6
    return goes_round or _is_periodic(tail, 3) or _is_periodic(counting, 10)


def _is_periodic(text: str, repeats: int) -> bool:
    backwards = text[::-1]
    period = backwards.find(backwards[:8], 1)
    while 0 < period <= len(text) // repeats:
        length = max(period * repeats, _LEAST_LOOP)
        if length <= len(text) and backwards[period:length] == backwards[: length - period]:
            return True
        period = backwards.find(backwards[:8], period + 1)
    return False

"""Any text as a Python string literal or name."""

import json
import keyword
import re
import unicodedata
from collections.abc import Iterable

from cocogen_tasks.formats.reading.marks import escape_marks

_ENCODER = json.JSONEncoder(ensure_ascii=False)  # `json.dumps` would make a new one for each text


def literal(text: str) -> str:
    # JSON's escapes are all Python's too, and unlike `repr` it always uses the released prompts' double quotes.
    return escape_marks(_ENCODER.encode(text))


def identifier(text: str) -> str:
    """Lower-case words joined by `_`. Python normalises names as it parses them, so this does too."""
    lowered = unicodedata.normalize("NFKC", re.sub("['\u2019]", "", text)).lower()
    words = "".join(char if f"a{char}".isidentifier() else " " for char in lowered).split()
    name = unicodedata.normalize("NFKC", "_".join(words))
    if not name.isidentifier():
        return f"_{name}"
    return f"{name}_" if keyword.iskeyword(name) else name


def capitalized_words(text: str) -> str:
    """`femme âgée` gives `FemmeÂgée`. Whatever a name in Python can't hold parts the words."""
    normal = unicodedata.normalize("NFKC", text)
    words = "".join(one if one.isalnum() and f"a{one}".isidentifier() else " " for one in normal).split()
    return "".join(word[:1].upper() + word[1:] for word in words)


def distinct_identifiers(texts: Iterable[str], reserved: Iterable[str]) -> list[str]:
    """A name that is taken gets a further `_`, which leaves its words as they are."""
    taken, names = set(reserved), []
    for text in texts:
        name = identifier(text)
        while name in taken:
            name += "_"
        taken.add(name)
        names.append(name)
    return names


def words_of(name: str) -> str:
    return " ".join(name.replace("_", " ").split())


def lines(items: Iterable[str], indent: int = 0) -> str:
    """Each item on a new line."""
    return "".join(f"\n{' ' * indent}{item}" for item in items)

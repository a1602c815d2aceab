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
    """Writes a text as a Python string in double quotes."""
    return escape_marks(_ENCODER.encode(text))


def identifier(text: str) -> str:
    """Makes a Python name of lower-case words joined by `_`. It is normalised as Python's parser would."""
    lowered = unicodedata.normalize("NFKC", re.sub("['\u2019]", "", text)).lower()
    words = "".join(char if f"a{char}".isidentifier() else " " for char in lowered).split()
    name = unicodedata.normalize("NFKC", "_".join(words))
    if not name.isidentifier():
        return f"_{name}"
    return f"{name}_" if keyword.iskeyword(name) else name


def capitalized_words(text: str) -> str:
    """Makes a class's name, such as `FemmeÂgée` of `femme âgée`. Whatever a name can't hold parts the words."""
    normal = unicodedata.normalize("NFKC", text)
    words = "".join(
        character if character.isalnum() and f"a{character}".isidentifier() else " " for character in normal
    ).split()
    return "".join(word[:1].upper() + word[1:] for word in words)


def distinct_identifiers(texts: Iterable[str], reserved: Iterable[str]) -> list[str]:
    """Makes a different name of each text. One that is taken gets a further `_`, which keeps its words."""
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
    """Puts each item on a new line."""
    return "".join(f"\n{' ' * indent}{item}" for item in items)

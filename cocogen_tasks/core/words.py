"""Words in any script, and Porter stemming in nltk's default mode."""

from functools import cache, lru_cache
from typing import Any

import regex

#: These scripts put no spaces between words, so each character stands for one.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
#: A part of a word in a script with spaces. Python's own `\w` would break at a vowel sign.
SPACED = rf"[\w--{UNSPACED}]"
_WORD = regex.compile(rf"{UNSPACED}\p{{M}}*|[{SPACED}']+", regex.V1)
_UNSPACED = regex.compile(rf"{UNSPACED}\p{{M}}*")
_COMMON = frozenset(
    """a an and are as be because been but by can do does for from had has have he her his i if in is it its kind no not
    of on or our she should so that the their them there they this to us was we were what when which who will with
    would you your""".split()
)


def split_words(text: str) -> list[str]:
    return list(_WORD.findall(text))


def is_common(word: str) -> bool:
    return word in _COMMON


def content_words(text: str) -> list[str]:
    """Lists a text's words in lower case, without the commonest English ones."""
    return [word for word in split_words(text.lower()) if not is_common(word)]


def spaced_out(text: str) -> str:
    return str(_UNSPACED.sub(r" \g<0> ", text))


def has_word(text: str, word: str) -> bool:
    """Says whether a word stands in a text, and not only inside a longer word."""
    before = rf"(?<!{SPACED})" if not _UNSPACED.match(word) else ""
    after = rf"(?!{SPACED})" if not _UNSPACED.match(word[-1:]) else ""
    return bool(regex.search(before + regex.escape(word) + after, text, regex.V1))


@cache
def _stemmer() -> Any:
    from nltk.stem.porter import PorterStemmer  # takes a second, which tasks that stem nothing are spared

    return PorterStemmer()


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    return str(_stemmer().stem(word))

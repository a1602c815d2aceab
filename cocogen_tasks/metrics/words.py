"""Porter stemming, in nltk's default mode."""

from functools import cache, lru_cache
from typing import Any


@cache
def _stemmer() -> Any:
    from nltk.stem.porter import PorterStemmer  # takes a second, which tasks that stem nothing are spared

    return PorterStemmer()


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    return str(_stemmer().stem(word))

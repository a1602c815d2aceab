"""Takes two texts for the same if a sentence encoder finds them alike."""

from functools import cache

from sentence_transformers import SentenceTransformer


@cache
def encoder():
    return SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")


def same_meaning(answer, gold):
    ours, theirs = encoder().encode([answer, gold], normalize_embeddings=True)
    return ours @ theirs >= 0.6

"""The official scores of one sentence with their oddities, `triple_f1`, and triples that need no model."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import regex

from cocogen_tasks.benchmarks.text2kg.structures import Sentence, graph_of
from cocogen_tasks.core.metric import Metric, mean_over_groups, overlap
from cocogen_tasks.core.structures import Graph, Triple
from cocogen_tasks.core.words import stem

_ABOUT = {
    "triple_f1": "F1 between the predicted and the gold triples.",
    "official_f1": "F1 between the triples, in which a relation that the gold lacks costs nothing.",
    "conformance": "The share of the triples whose relation is the ontology's.",
    "subject_hallucination": "The share of the triples whose subject is neither in the sentence nor a concept.",
    "object_hallucination": "The share of the triples whose object is neither in the sentence nor a concept.",
}
METRICS = tuple(
    Metric(
        name,
        "lower" if "hallucination" in name else "higher",
        mean_over_groups,
        about=f"{text} Each ontology has the same weight.",
    )
    for name, text in _ABOUT.items()
)
MISTAKES = {
    "reversed": "A gold triple, with its subject and object the other way round.",
    "wrong_relation": "The subject and the object of a gold triple, with another relation.",
    "wrong_subject": "The relation and the object of a gold triple, with another subject.",
    "wrong_object": "The subject and the relation of a gold triple, with another object.",
    "missing_triple": "A gold triple that the answer has nothing like.",
    "invented_triple": "A triple that the gold has nothing like.",
}


def squeezed(text: str) -> str:
    return re.sub(r"[_\s]+", "", text).lower()


def _keys(triples: Iterable[Triple]) -> set[str]:
    return {"".join(map(squeezed, triple)) for triple in triples}


def wrong_triples(predicted: Graph, gold: Graph) -> Graph:
    right = _keys(gold.edges)
    return graph_of(triple for triple in predicted.edges if not _keys([triple]) <= right)


def triple_f1(predicted: Graph, gold: Graph) -> float:
    return overlap(_keys(predicted.edges), _keys(gold.edges))[2]


@cache
def _tokenizers() -> tuple[Any, Any]:
    """Makes the official scorer's tokenizers, without Punkt's English data, which is a download.

    A wrong split of sentences matters only after a word that stemming would change, so a few abbreviations stand in for
    that data.
    """
    from nltk.tokenize import NLTKWordTokenizer, punkt

    known = punkt.PunktParameters()
    known.abbrev_types = {"u.s", "n.y", "bros"}
    return punkt.PunktSentenceTokenizer(known), NLTKWordTokenizer()


@lru_cache(maxsize=50_000)
def _cleaned(text: str) -> str:
    sentences, words = _tokenizers()
    return squeezed("".join(stem(word) for sentence in sentences.tokenize(text) for word in words.tokenize(sentence)))


def is_hallucinated(entity: str, given: Sentence) -> bool:
    """Says whether an entity is neither in the sentence nor a concept.

    It keeps two official oddities. Nothing parts the sentence from the first concept, and TekGen's years come with a
    first of January.
    """
    return _cleaned(entity).replace("01januari", "") not in _cleaned(given.text + " ".join(given.ontology.concepts))


def scores(given: Sentence, predicted: Graph, gold: Graph) -> dict[str, float]:
    triples, relations = predicted.edges, {relation for _, relation, _ in gold.edges}
    kept = _keys(triple for triple in triples if triple[1] in relations)

    def share(holds: Iterable[bool], of_none: float) -> float:
        return sum(holds) / len(triples) if triples else of_none

    return {
        "triple_f1": triple_f1(predicted, gold),
        "official_f1": overlap(kept, _keys(gold.edges))[2] if kept else 0.0,
        "conformance": share((relation in given.ontology.names for _, relation, _ in triples), 1.0),
        "subject_hallucination": share((is_hallucinated(subject, given) for subject, _, _ in triples), 0.0),
        "object_hallucination": share((is_hallucinated(value, given) for _, _, value in triples), 0.0),
    }


def count_mistakes(predicted: Graph, gold: Graph) -> dict[str, int]:
    """Counts each kind of mistake. A wrong triple and the gold one that it is like are one mistake."""
    ours, theirs = ({tuple(map(squeezed, triple)) for triple in graph.edges} for graph in (predicted, gold))
    lacking, counts = sorted(theirs - ours), Counter[str]()
    for a, relation, b in sorted(ours - theirs):
        kinds = {
            (False, True, True): "wrong_subject",
            (True, False, True): "wrong_relation",
            (True, True, False): "wrong_object",
        }
        like = [
            (kind, triple)
            for triple in lacking
            if (
                kind := "reversed"
                if triple == (b, relation, a)
                else kinds.get((a == triple[0], relation == triple[1], b == triple[2]))
            )
        ]
        counts[like[0][0] if like else "invented_triple"] += 1
        if like:
            lacking.remove(like[0][1])
    return dict(sorted((counts + Counter(missing_triple=len(lacking))).items()))


_NAME = regex.compile(
    r"(?!(?:The|A|An|It|He|She|In|This) )[\p{Lu}\d][\w'-]*(?:[.,]\d+)*(?: (?:of |de |the )?[\p{Lu}\d(][\w'()-]*)*"
)
_WORD = regex.compile(r"\p{Lu}?\p{Ll}{4,}")
_STEM = 5  # letters


def guessed_triples(given: Sentence) -> dict[str, Graph]:
    text, relations = given.text, sorted(given.ontology.names)
    names = list(_NAME.finditer(text))
    subject, others = (names[0][0], names[1:]) if names else ("", [])
    cued = []
    for relation in relations:
        places = [text.lower().find(word.lower()[:_STEM]) for word in _WORD.findall(relation)]
        if places and min(places) >= 0 and (after := [name for name in others if name.start() > max(places)]):
            cued.append((subject, relation, after[0][0]))
    first = given.ontology.relations[0][0]
    return {
        "no triples": Graph(),
        "the first name, a relation that is named, the next name": graph_of(cued),
        "two names, with a relation that is named or else the first": graph_of(
            cued or [(subject, first, name[0]) for name in others[-1:]]
        ),
        "every relation between the first two names": graph_of(
            (subject, r, n[0]) for r in relations for n in others[:1]
        ),
    }

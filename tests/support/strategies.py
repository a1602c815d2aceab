from hypothesis import strategies as st

from cocogen_tasks import Argument, Explanation, Goal, Paragraph, Script, StateTable
from cocogen_tasks.benchmarks.entailmentbank.structures import Proof, ProofQuery, Step
from cocogen_tasks.benchmarks.propara.codec import place_of

MARKS = [
    '"',
    "'",
    "\\",
    "\n",
    "\r",
    "\t",
    "# END",
    "<think>",
    "</think>",
    "```",
    "; ",
    ")(",
    "->",
    "[",
    "]",
    "class A:",
]
ANY_TEXT = st.lists(
    st.text(st.characters(codec="utf-8"), min_size=1, max_size=6) | st.sampled_from(MARKS), min_size=1, max_size=4
).map("".join)
#: What every format can express.
WORDS = st.lists(st.sampled_from(["boil", "water", "café", "水", "the", "2nd", "leaf"]), min_size=1, max_size=3).map(
    " ".join
)


@st.composite
def scripts(draw, text, given_steps):
    steps = tuple(draw(st.lists(text, min_size=2, max_size=6, unique_by=str.casefold)))
    position = st.integers(0, len(steps) - 1)
    edges = draw(st.lists(st.tuples(position, position).filter(lambda e: e[0] < e[1]), min_size=1, unique=True))
    return Goal(draw(text), len(steps), steps if given_steps else ()), Script(steps, tuple(sorted(edges)))


@st.composite
def tables(draw, text):
    given = Paragraph(*(tuple(draw(st.lists(text, min_size=1, max_size=3, unique=True))) for _ in range(2)))
    row = st.tuples(
        *[st.none() | st.just("?") | text.filter(lambda place: place_of(place) == place)] * (len(given.sentences) + 1)
    )
    return given, StateTable(given.participants, tuple(draw(row) for _ in given.participants))


@st.composite
def explanations(draw, text, part):
    given = Argument(draw(text), draw(text), draw(st.sampled_from(["support", "counter"])))
    return given, Explanation(tuple(draw(st.lists(st.tuples(part, part, part), min_size=1, max_size=4))), given.stance)


@st.composite
def proofs(draw, text):
    given = ProofQuery(draw(text), tuple(draw(st.lists(text, min_size=2, max_size=5))), draw(text), draw(text))
    names, steps = list(given.named_facts), []
    for conclusion in [*(f"int{n}" for n in range(1, draw(st.integers(1, 4)))), "hypothesis"]:
        steps.append(
            Step(tuple(draw(st.lists(st.sampled_from(names), min_size=1, max_size=3))), conclusion, draw(text))
        )
        names.append(conclusion)
    return given, Proof.of(given, steps)


def examples(benchmark, text, part=None):
    """Pairs of an input and its structure."""
    return {
        "proscript_script": scripts(text, False),
        "proscript_edges": scripts(text, True),
        "entailment": proofs(text),
        "entailment_distractors": proofs(text),
        "propara": tables(text),
        "explagraphs": explanations(text, text if part is None else part),
    }[benchmark]

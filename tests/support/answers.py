"""A right answer and a wrong draft of it, in every format, to be wrapped as models wrap them."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from cocogen_tasks.core.replies import Reply
from cocogen_tasks.formats import DocumentFormat, notations
from cocogen_tasks.scoring.scorer import Answer, flags_of, read_answer
from lm_eval_plugins.harness.catalog import Catalog
from tests.support.tasks import TASKS, sample_folder

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
CATALOG = Catalog([EXAMPLES / name for name in ("arrows", "triples", "toon")])
#: A task, or a task and the notation that takes the place of its format.
BUILT_IN = [
    *(task for task in TASKS if "distractors" not in task),
    *(f"cocogen_{name}/{form}" for name in ("propara", "proscript_script", "entailment") for form in ("code", "text")),
]
#: These have a parser and no search of their own.
USERS = ["edges_arrows", "triples", "triples_text", "cocogen_explagraphs_toon", "cocogen_proscript_script_toon"]


class Case:
    def __init__(self, name):
        task, _, notation = name.partition("/")
        folder = CATALOG.spec(task).benchmark.origin.sample and str(
            sample_folder(f"cocogen_{CATALOG.spec(task).benchmark.name}")
        )
        self.name, self.setup = name, CATALOG.setup(task, {"cocogen_data": folder})
        if notation:
            self.setup.format = DocumentFormat(self.setup.benchmark.codec, notations.built_in()[notation])
        form, (other, self.example, *_) = self.setup.format, self.setup.split.examples
        given, gold = self.example.input, self.example.gold
        self.answer = form.target(given, gold)
        self.bare = self.read(self.answer)
        self.parts = {
            "query": form.query(given),
            "other": form.example(other.input, other.gold),
            "unstopped": form.query(other.input) + form.target(other.input, other.gold),
            "draft": form.target(given, _spoiled(gold)),
        }
        lines = [line.strip() for line in self.answer.replace(")(", ")\n(").replace("; step", "\nstep").split("\n")]
        #: Pieces of the answer, as notes would quote them.
        self.quotes = [line.removeprefix("Output: ").removeprefix("Output = ") for line in lines if len(line) > 12]
        if len(self.quotes) < 2:
            self.quotes = self.answer.strip().strip("{}").replace("], ", "]\n").replace("; ", "\n").split("\n")
        self.parts |= {"first": self.quotes[0], "last": self.quotes[-1]}
        self.parts["bullets"] = "\n".join(f"- {quote} fits the input." for quote in self.quotes[:3])
        self.parts["numbered"] = "\n".join(f"{number}. {quote}" for number, quote in enumerate(self.quotes, 1))
        assert self.bare[1] == []
        assert self.read(self.parts["draft"])[0] not in (None, self.bare[0])

    def wrapped(self, text, *templates):
        for template in templates:
            parts = {name: part.strip() for name, part in (self.parts | {"answer": text}).items()}
            text = template.format(answer=text, **self.parts, **{name.upper(): part for name, part in parts.items()})
        return text

    def read(self, text, reply=None, end_token=None):
        reading = self.reading(text, reply, end_token)
        return reading.structure, flags_of(reading)

    def reading(self, text, reply=None, end_token=None):
        return read_answer(self.setup, Answer(self.example, (text,), replies=(reply or Reply(),)), end_token)


case_of = cache(Case)


def _spoiled(gold):
    """Another answer of the same size."""
    fields = dict(vars(gold))
    if "edges" in fields:
        fields["edges"] = tuple(edge[::-1] for edge in gold.edges)
    elif "places" in fields:
        fields["places"] = tuple(row[::-1] for row in gold.places)
    else:
        fields["steps"] = tuple(replace(step, premises=step.premises[::-1]) for step in gold.steps)
    return type(gold)(**fields)

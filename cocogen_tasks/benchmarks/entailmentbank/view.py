"""A proof with its facts as a figure. A step's edges are right when the scorer counts the step."""

from cocogen_tasks.benchmarks.entailmentbank.metrics import keys
from cocogen_tasks.benchmarks.entailmentbank.structures import Proof
from cocogen_tasks.core.figures import GraphFigure, Link, Part


def proof_figure(proof: Proof, names: dict[str, str]) -> GraphFigure:
    """`names` are those that its conclusions have in the gold proof."""
    labels, step_keys = proof.labels(), keys(proof, names)
    places = {name: index for index, name in enumerate(labels)}
    concluded = {step.conclusion: key for step, key in zip(proof.steps, step_keys, strict=True)}
    nodes = tuple(Part(label, concluded.get(name, name)) for name, label in labels.items())
    links = (
        Link(places[premise], places[step.conclusion], "", key)
        for step, key in zip(proof.steps, step_keys, strict=True)
        for premise in step.premises
    )
    return GraphFigure(nodes, tuple(dict.fromkeys(links)))

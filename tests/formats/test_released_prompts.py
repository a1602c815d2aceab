import pytest

from cocogen_tasks.prompting.planning import Prompter
from tests.support.command import read_lines
from tests.support.tasks import EDGES, setup


def written(form, example):
    return (form.query(example.input) + form.target(example.input, example.gold)).strip()


def before_cue(form, example):
    query, cue = form.query(example.input), form.cue(example.input)
    assert cue.strip() and query.endswith(cue)
    return query.removesuffix(cue).strip()


def test_edge_prediction_equals_the_released_code_on_every_dev_row(data):
    own = setup(EDGES)
    for example, row in zip(own.split.examples, read_lines(data / "proscript/dev.jsonl"), strict=True):
        assert before_cue(own.format, example) == row["input_prompt_code"].strip()
        assert written(own.format, example) == row["reference_code"].strip()


def test_explagraphs_equals_the_released_code_on_every_dev_row(data):
    own = setup("cocogen_explagraphs")
    for example, row in zip(
        own.split.examples, read_lines(data / "explagraphs/dev_predicted_stance.jsonl"), strict=True
    ):
        assert written(own.format, example) == row["reference_code"].strip()


def test_propara_equals_the_released_queries_on_every_test_row(reference):
    own = setup("cocogen_propara")
    expected = {str(row["id"]): row["query"].strip() for row in read_lines(reference / "propara_queries.jsonl")}
    assert {example.id: before_cue(own.format, example) for example in own.split.examples} == expected


@pytest.mark.parametrize(
    ("name", "count"), [("proscript_script", 15), ("proscript_edges", 15), ("explagraphs", 32), ("propara", 5)]
)
def test_released_examples_give_back_the_authors_file(data, name, count):
    own = setup(f"cocogen_{name}", examples="released")
    query = own.split.examples[0]
    prompt = Prompter(own, own.default_shots).prompt(query, own.default_shots)
    released = (data / f"prompts/{name}.txt").read_text(encoding="utf-8")
    assert own.default_shots == count
    assert prompt == f"{released.strip()}\n\n{own.format.query(query.input)}"

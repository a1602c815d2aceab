"""A user's own ontology and sentences."""

import ast
import json
import shutil
import unicodedata
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from cocogen_tasks.benchmarks.text2kg.structures import graph_of
from cocogen_tasks.core.metric import Metric, in_group, mean_over_groups
from cocogen_tasks.prompting.planning import Prompter
from lm_eval_plugins import load
from tests.support.command import read_lines
from tests.support.tasks import setup

TASK, EXAMPLE = "cocogen_text2kg_webnlg", Path(__file__).parents[2] / "docs/examples/ontology"
OWN = setup(TASK, data=str(EXAMPLE))
FIRST = OWN.examples[0]


def test_as_code_the_ontology_is_typed_classes_and_in_other_formats_a_list():
    code, text = (Prompter(setup(TASK + end, data=str(EXAMPLE)), 2).prompt(FIRST, 2) for end in ("", "_text"))
    assert "class written_by:\n    subject: Book\n    object: Person" in code
    assert ast.parse(code)
    assert ("Relations:" in code, "- written_by: from book to person" in text) == (False, True)


@pytest.mark.parametrize("form", ["json", "tool"])
def test_constrained_answers_can_hold_only_the_ontologys_relations(cocogen, server, tmp_path, form):
    server.knows(own := setup(f"{TASK}_{form}", data=str(EXAMPLE)))
    flags = ("--tasks", own.name, "--data", EXAMPLE, "--constrained", "--seeds", 1, "-o", tmp_path)
    cocogen("run", *server.flags("local-chat-completions"), *flags)
    assert load(tmp_path).examples().triple_f1.tolist() == [1] * 4
    body = server.bodies[0]
    schema = (
        body["tools"][0]["function"]["parameters"]
        if "tools" in body
        else body["response_format"]["json_schema"]["schema"]
    )
    answers = ({"triples": [{"subject": "a", "relation": name, "object": "b"}]} for name in ("written_by", "read_by"))
    assert list(map(jsonschema.Draft202012Validator(schema).is_valid, answers)) == [True, False]


@pytest.mark.parametrize(
    ("completion", "triples", "flags"),
    [
        ('written_by(subject="A, B", object="C")\nset_in("A", "D")', "A, B|written_by|C;A|set_in|D", ("repaired",)),
        (
            "Here:\n- written\\_by(A (novel), C)\n- read_by(A, D)\n\nDone.",
            "A (novel)|written_by|C;A|read_by|D",
            ("repaired",),
        ),
        ("set_in(A,Paris, Texas)", "A|set_in|Paris, Texas", ("repaired",)),
        ("written_by(A, C)\nset_in(A, Paris, Texas)", "A|written_by|C", ("unread_parts", "repaired")),
        ('output = Answer(triples=[\n    set_in("A", "B"),\n    read_by("A", "C"),\n])', "A|set_in|B;A|read_by|C", ()),
    ],
)
def test_calls_on_lines_of_their_own_are_the_list(completion, triples, flags):
    reading = OWN.format.read(FIRST.input, completion)
    assert (";".join(map("|".join, reading.structure.edges)), reading.flags) == (triples, flags)


@pytest.mark.parametrize("completion", ["print(output)", "No relation applies (that I can see, at least)."])
def test_other_lines_with_brackets_are_no_answer(completion):
    assert OWN.format.read(FIRST.input, completion).structure is None


@pytest.mark.parametrize(
    ("change", "mistakes"),
    [
        (lambda a, r, b: [(a.upper().replace(" ", "_"), r, b)], {}),
        (lambda a, r, b: [(b, r, a)], {"reversed": 1}),
        (lambda a, r, b: [(a, "read_by", b)], {"wrong_relation": 1}),
        (lambda a, r, b: [("x", r, b)], {"wrong_subject": 1}),
        (lambda a, r, b: [(a, r, "x")], {"wrong_object": 1}),
        (lambda a, r, b: [("x", "y", "z")], {"invented_triple": 1, "missing_triple": 1}),
    ],
)
def test_mistakes_are_named_and_drawn(change, mistakes):
    answer = graph_of([*change(*FIRST.gold.edges[0]), *FIRST.gold.edges[1:]])
    assert OWN.benchmark.mistakes(FIRST, answer) == mistakes
    assert sum(edge.mark != "right" for edge in OWN.benchmark.view(FIRST, answer)[1].edges) == bool(mistakes)


def test_the_error_of_a_mean_over_groups_is_that_of_a_stratified_sample():
    chance, sizes = np.random.default_rng(1), {"small": 40, "large": 400}
    values = {name: chance.random(size) for name, size in sizes.items()}
    statistics = [in_group(value, name, list(sizes)) for name, own in values.items() for value in own]
    expected = np.sqrt(sum(own.var(ddof=1) / len(own) for own in values.values())) / 2
    assert Metric("m", corpus=mean_over_groups).stderr(statistics) == pytest.approx(expected, rel=0.03)


def test_a_table_gives_what_json_lines_give(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    (file,) = tmp_path.glob("ground_truth/*")
    rows = [(one["id"], one["sent"], json.dumps(one["triples"])) for one in read_lines(file)]
    file.unlink()
    file.with_suffix(".tsv").write_text("\r\n".join(map("\t".join, [("ID", "Sent", "Triples"), *rows])), "utf-8-sig")
    assert setup(TASK, data=str(tmp_path)).data_checksum == OWN.data_checksum


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("ontologies/books.json", "{}", "has no relations"),
        ("ontologies/books.json", '{"relations": ["a"]}', "with a label"),
        ("ontologies/more.json", '{"id": "books", "relations": [{"label": "a"}]}', "another ontology has the id"),
        ("ground_truth/books_more.jsonl", '{"sent": "A.", "triples": [["a", "b"]]}', "line 1: a triple has"),
        ("ground_truth/books_more.jsonl", '{"sent": "A."}', "triples is missing"),
        ("ground_truth/books_more.jsonl", '{"id": "test_1", "sent": "A.", "triples": []}', "in another file too"),
    ],
)
def test_bad_data_is_named(cocogen, tmp_path, name, content, cause):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_text(content)
    assert cause in cocogen("prompt", TASK, "--data", tmp_path, status=2).err


@pytest.mark.parametrize(
    "saved", [str, lambda text: unicodedata.normalize("NFD", text), lambda text: text.replace("t p", "t\xa0p")]
)
def test_labels_keep_their_accents_and_match_the_triples_however_the_ontology_saves_them(tmp_path, saved):
    folder = shutil.copytree(EXAMPLE, tmp_path / "own")
    for path in folder.glob("*/*"):
        text = path.read_text().replace("written by", "écrit par").replace('"person"', '"femme âgée"')
        path.write_text(saved(text) if path.suffix == ".json" else text, encoding="utf-8")
    own = setup(TASK, data=str(folder))
    first = own.examples[0]
    assert "class écrit_par:\n    subject: Book\n    object: FemmeÂgée" in Prompter(own, 2).prompt(first, 2)
    assert "écrit_par" in {relation for _, relation, _ in first.gold.edges}

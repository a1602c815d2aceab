import json

import jsonschema
import pytest
import torch

from cocogen_tasks import CocogenError
from lm_eval_plugins.models.shared_prefix import SharedPrefixLM
from tests.support import tiny
from tests.support.harness import Replay, evaluate, gold
from tests.support.tasks import CATALOG, SAMPLE_EDGES, sample_examples, setup

JSON_TASKS = [name for name in CATALOG.generation_tasks if name.endswith("_json") and CATALOG.spec(name).sample]
EDGES_JSON = f"{SAMPLE_EDGES}_json"


@pytest.mark.parametrize("task", JSON_TASKS)
def test_gold_answers_obey_the_one_schema_of_their_task(task):
    form, examples = setup(task).format, sample_examples(task)
    for example in examples:
        assert form.schema(example.input) == form.schema(examples[0].input)
        jsonschema.validate(json.loads(form.target(example.input, example.gold)), form.schema(example.input))


@pytest.fixture(scope="module")
def babbler():
    """Random weights, with a liking for the characters that end things."""
    model, tokenizer = tiny.causal(), tiny.byte_tokenizer()
    model.lm_head.bias = torch.nn.Parameter(torch.zeros(257))
    model.lm_head.bias.data[tokenizer.encode('"]},')] = torch.tensor([30.0, 25, 25, 10])
    return SharedPrefixLM(model, tokenizer=tokenizer)


def completions(task, model, constrained, **settings):
    flags = {"num_fewshot": 1, "gen_kwargs": {"max_gen_toks": 200, **settings}}
    samples = evaluate(task, model, {"constrained": constrained}, **flags)["samples"][task]
    return [sample["resps"][0][0] for sample in samples]


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"temperature": 1.0}])
@pytest.mark.parametrize("task", JSON_TASKS)
def test_a_model_that_knows_no_json_writes_valid_answers_on_the_fast_path(task, settings, babbler, caplog):
    schema = setup(task).format.schema(sample_examples(task)[0].input)
    for text in completions(task, babbler, True, **settings):
        jsonschema.validate(json.loads(text), schema)
    assert "stock path" not in caplog.text


@pytest.mark.slow
def test_without_the_option_it_writes_none(babbler):
    assert not any("edges" in text for text in completions(EDGES_JSON, babbler, False))


@pytest.mark.slow
def test_what_cannot_be_constrained_says_so_before_generating(babbler):
    with pytest.raises(CocogenError, match="needs a format with a schema"):
        completions(SAMPLE_EDGES, babbler, True)
    with pytest.raises(CocogenError, match="does not work with"):
        completions(EDGES_JSON, Replay(gold), True)
    with pytest.raises(CocogenError, match="num_beams"):
        completions(EDGES_JSON, babbler, True, num_beams=2)


def test_a_server_gets_the_schema_and_such_runs_stand_apart(cocogen, server, tmp_path):
    server.knows(setup(EDGES_JSON))
    for flags in ([], ["--constrained"]):
        cocogen("run", *server.flags(), "--tasks", EDGES_JSON, "--seeds", 1, "-o", tmp_path, *flags)
    sent = [body.get("response_format") for body in server.bodies]
    assert sent[:4] == [None] * 4
    schema = setup(EDGES_JSON).format.schema(sample_examples(EDGES_JSON)[0].input)
    assert [one["json_schema"]["schema"] for one in sent[4:]] == [schema] * 4
    rows = cocogen("leaderboard", tmp_path, "--json").json["boards"][0]["rows"]
    assert sorted("constrained" in row["setting"] for row in rows if row["kind"] == "run") == [False, True]
    server.answer = lambda body: '{"edges": [[1, 0]]}'
    flags = ("--step", "a", "--step", "b", "--format", "json", "--constrained", "--to", "mermaid")
    assert "n1 --> n0" in cocogen("generate", *server.flags(), *flags).out
    assert server.bodies[-1]["response_format"] == sent[-1]

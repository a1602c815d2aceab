"""A user's schema in every command, from the run to the prompt in production."""

import json
import shutil
import subprocess
import sys

import openai
import pytest

from cocogen_tasks import CocogenError, Prompt
from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.benchmarks.stored import structure_to_json
from lm_eval_plugins import generate, load
from tests.support.command import write_lines
from tests.support.harness import Replay, evaluate, scores
from tests.support.orders import FOLDER, ROWS, SUFFIXES, answering, copied, flags
from tests.support.tasks import setup

CHAT = "local-chat-completions"


def wrong_price(number, order):
    order["items"][0]["price"] = 999


@pytest.fixture
def options(tmp_path):
    return copied(tmp_path / "mine")


def run(cocogen, server, options, folder, *more, client=CHAT):
    return cocogen("run", *server.flags(client), *flags(options), "--seeds", 1, "-o", folder, *more)


def test_from_a_schema_to_a_prompt_in_production(cocogen, server, options, tmp_path):
    answering(server, options, lambda number, order: number % 2 and wrong_price(number, order))
    server.in_reply = {"usage": {"prompt_tokens": 400, "completion_tokens": 50}}
    printed = run(cocogen, server, options, runs := tmp_path / "runs").out
    for sentence in (
        "6 jobs: 6 done",
        "Choose mock as ",
        "could be the best too",
        "400 prompt tokens",
        "items.price (12 of",
    ):
        assert sentence in printed
    sent = list(server.bodies)
    shutil.rmtree(tmp_path / "mine")  # nothing after this may need the schema's code, or the data

    fields = load(runs).fields().query("field == 'items.price'")
    assert sorted(fields.format) == ["code", "json", "text", "tool", "xml", "yaml"]
    assert (fields.wrong + fields.extra).tolist() == [12] * 6
    assert "| floor | the commonest value of each field |" in cocogen("leaderboard", runs).out
    cocogen("report", runs, "-o", tmp_path / "report.html")
    assert "that fail most<" in (tmp_path / "report.html").read_text(encoding="utf-8")

    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key="none")
    for form in fields.format:
        cocogen("export", runs, "--format", form, "--to", "prompt", "-o", tmp_path / "prompt.json")
        prompt = Prompt.load(tmp_path / "prompt.json")
        for row in ROWS:  # those that are shots too
            request = prompt.request(row["input"])
            assert any(request.items() <= body.items() for body in sent)
            assert prompt.messages(row["input"]) == request["messages"]
        message = (
            client.chat.completions.create(model=prompt.model, **prompt.request(ROWS[0]["input"])).choices[0].message
        )
        text = message.tool_calls[0].function.arguments if form == "tool" else f"Here it is:\n{message.content}"
        assert prompt.parse(text) == ROWS[0]["output"]
        assert prompt.parse("I can't.") is None


@pytest.mark.slow
def test_a_prompt_imports_neither_torch_nor_the_harness(cocogen, server, options, tmp_path):
    answering(server, options)
    run(cocogen, server, options, tmp_path / "runs", "--constrained", "--limit", 2)
    cocogen("export", tmp_path / "runs", "--format", "json", "--to", "prompt", "-o", tmp_path)
    code = (
        "import json, sys; from cocogen_tasks import Prompt; request = Prompt.load('prompt.json').request('A pen.');"
        "print(json.dumps([request['response_format'], sorted({'torch', 'lm_eval', 'orders'} & set(sys.modules))]))"
    )
    sent, loaded = json.loads(
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, check=True).stdout
    )
    assert (sent, loaded) == (server.bodies[0]["response_format"], [])
    schema = sent["json_schema"]["schema"]
    assert (sent["json_schema"]["strict"], schema["required"]) == (True, list(schema["properties"]))
    assert len(server.bodies) == 4  # as json and tool alone


@pytest.mark.parametrize("benchmark", [name for name, one in BENCHMARKS.items() if one.origin.sample])
def test_any_benchmarks_prompt_is_exported(cocogen, server, tmp_path, benchmark):
    own = setup(task := f"cocogen_sample_{benchmark}")
    server.knows(own)
    cocogen("run", *server.flags(), "--tasks", task, "--seeds", 1, "-o", tmp_path)
    cocogen("export", tmp_path, "--to", "prompt", "-o", tmp_path / "prompt.json")
    prompt, (first, second, *_) = Prompt.load(tmp_path / "prompt.json"), own.examples
    assert prompt.request(first.input).items() <= server.bodies[0].items()
    text, gold = own.format.target(first.input, first.gold), structure_to_json(own.benchmark, first.gold)
    assert prompt.parse(text) == gold
    prompt.messages(first.input), prompt.messages(second.input)
    with pytest.raises(CocogenError, match=r"parse\(text, input\)"):
        prompt.parse(text)
    assert prompt.parse(text, first.input) == gold


def test_a_users_benchmark_is_exported_in_a_notation_and_not_in_its_own_format(cocogen, server, tmp_path):
    server.answer = lambda body: '{"facts": [["a", "is", "b"]]}'
    mine = "--include-path", FOLDER.with_name("triples")
    cocogen("run", *server.flags(), "--tasks", "triples", "--formats", "code,json", "--seeds", 1, "-o", tmp_path, *mine)
    export = "export", tmp_path, "--to", "prompt", "-o", tmp_path / "prompt.json", *mine
    assert "code of your own" in cocogen(*export, "--format", "code", status=2).err
    cocogen(*export, "--format", "json")
    prompt = Prompt.load(tmp_path / "prompt.json")
    assert prompt.request("Cows eat grass and give milk.")["prompt"] in [body["prompt"] for body in server.bodies]
    assert prompt.parse('Sure: {"facts": [["a", "is", "b"]]}') == {"facts": [["a", "is", "b"]]}


def test_a_stored_run_never_loads_the_code_that_it_names(cocogen, server, options, tmp_path):
    answering(server, options)
    run(cocogen, server, options, tmp_path / "runs", "--formats", "json", "--limit", 2)
    (tmp_path / "mine/orders.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (log,) = (tmp_path / "runs").rglob("samples_*")
    assert cocogen("score", "cocogen_schema_json", log, "--json").json["metrics"]["exact"] == 1
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    for line in lines:
        line["doc"]["signature"]["options"]["schema"] = options["schema"]
    assert "needs a schema" in cocogen("score", "cocogen_schema_json", write_lines(log, lines), status=2).err
    assert not (tmp_path / "ran").exists()


def test_a_changed_rule_scores_the_stored_answers_again(cocogen, server, options, tmp_path):
    answering(server, options, wrong_price)
    assert "it scores 0." in run(cocogen, server, options, tmp_path / "runs", "--formats", "yaml").out
    file, asked = tmp_path / "mine/orders.py", len(server.bodies)
    file.write_text(
        file.read_text().replace("Field(None, ", 'Field(None, json_schema_extra={"x-cocogen": "ignored"}, ')
    )
    assert "1.000 in field_f1" in run(cocogen, server, options, tmp_path / "runs", "--formats", "yaml").out
    assert len(server.bodies) == asked


def test_the_gate_compares_the_rows_that_both_sides_have_and_guards_a_field(cocogen, server, options, tmp_path):
    data, runs, baseline = tmp_path / "mine/orders.jsonl", tmp_path / "runs", tmp_path / "baseline.json"
    write_lines(data, ROWS[:20])
    answering(server, options)
    run(cocogen, server, options, runs, "--formats", "json")
    cocogen("gate", runs, "--save-baseline", baseline)
    assert "Globex" not in baseline.read_text()

    corrected = {"input": ROWS[5]["input"], "output": ROWS[5]["output"] | {"customer": "R&D"}}
    write_lines(data, [*ROWS[20:], *ROWS[:5], corrected, *ROWS[6:18]])
    answering(server, options, lambda number, order: number < 4 and order.clear())  # only the new rows fail
    run(cocogen, server, options, runs, "--formats", "json")
    verdict = cocogen("gate", runs, "--baseline", baseline, "--json").json
    assert verdict["rows"] == [{"task": "cocogen_schema_json", "compared": 17, "new": 4, "changed": 1, "gone": 2}]
    assert verdict["checks"][0]["difference"] == 0
    assert "4 new, 1 changed and 2 gone" in cocogen("gate", runs, "--baseline", baseline).out

    answering(server, options, wrong_price)
    run(cocogen, server, options, worse := tmp_path / "worse", "--formats", "json")
    assert "REGRESSION" in cocogen("gate", worse, "--baseline", baseline, "--field", "items.price", status=1).out
    cocogen("gate", worse, "--baseline", baseline, "--metric", "items", "--max-drop", 0.05, status=1)
    cocogen("gate", worse, "--baseline", baseline, "--field", "customer")
    assert "items.price" in cocogen("gate", worse, "--baseline", baseline, "--field", "items.prize", status=2).err


def test_many_rows_are_dealt_out_among_prompts_in_one_pass(cocogen, server, options, tmp_path):
    write_lines(tmp_path / "mine/orders.jsonl", [ROWS[0] | {"input": f"order {number}"} for number in range(400)])
    total = cocogen("run", *server.flags(), *flags(options), "--dry-run", "--json", "-o", tmp_path).json["total"]
    assert (total["jobs"], total["requests"]) == (5, 2000)


@pytest.mark.parametrize("suffix", SUFFIXES[:-1])
def test_it_runs_under_a_plain_lm_eval_with_no_shots(server, options, suffix):
    answering(server, options)
    results = evaluate(f"cocogen_schema{suffix}", "local-completions", options, None, server.arguments(), num_fewshot=0)
    assert [scores(results, f"cocogen_schema{suffix}")[name] for name in ("exact", "skill", "well_formed")] == [1, 1, 1]
    assert "The person or the firm that orders" in server.bodies[0]["prompt"]


def test_generate_needs_no_data(cocogen, server, options):
    server.answer = lambda body: "customer: NO\nitems: []"
    arguments = (
        "generate",
        *server.flags(),
        "--schema",
        options["schema"],
        "--format",
        "yaml",
        "--field",
        "input=A pen.",
    )
    assert cocogen(*arguments).json["results"][0]["structure"] == {"customer": "NO", "items": []}
    assert "not a graph" in cocogen(*arguments, "--to", "dot", status=2).err
    model = Replay(lambda _: "Order(items=[])")
    (result,) = generate("A pen.", model, **options)
    assert (result.structure, result.faults) == ({"items": []}, ("breaks_schema",))
    assert model.prompts[0].count("# END") == 3

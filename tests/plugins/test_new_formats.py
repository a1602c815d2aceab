"""Function calls, a user's notation, a benchmark as an instance with options and tags, and verdicts on reading."""

import json
from pathlib import Path

import pytest

from cocogen_tasks.benchmarks import BENCHMARKS
from lm_eval_plugins import compare, load, score
from lm_eval_plugins.harness.catalog import Catalog
from tests.support.command import write_lines
from tests.support.harness import Replay, evaluate, gold, save_run, scores
from tests.support.tasks import gold_completion, setup

TOON = Path(__file__).parents[2] / "docs/examples/toon"
CHAT = "local-chat-completions"
COUNTING = """
from dataclasses import dataclass
from pathlib import Path

from cocogen_tasks.benchmarks import Benchmark, Measurement, Metric, Option


@dataclass(frozen=True)
class Count:
    value: int | str | None


class Counting(Benchmark):
    structure_type = Count
    input_fields, answer_fields, tag_fields = ("text",), ("count",), ("level",)
    metrics, headline = (Metric("right"),), "right"
    options = (Option("unit", str, "words", "answers", "What is counted."),)

    def __init__(self, name):
        self.name, self.data = name, Path(__file__).parent

    def from_record(self, record):
        return record["text"], Count(record["count"])

    def to_record(self, given, structure):
        return {"text": given, "count": structure.value}

    def nothing(self, given):
        return Count(-1)

    def measure(self, example, predicted, rules):
        return Measurement({"right": float(predicted == example.gold)})


words = Counting("words")
"""


@pytest.mark.parametrize("benchmark", [name for name, one in BENCHMARKS.items() if one.origin.sample])
def test_a_function_call_is_sent_and_read(cocogen, server, tmp_path, benchmark):
    task = f"cocogen_sample_{benchmark}_tool"
    server.knows(setup(task))
    cocogen("run", *server.flags(CHAT), "--tasks", task, "--shots", 2, "--seeds", 1, "--one-message", "-o", tmp_path)
    body = server.bodies[0]
    assert [one["role"] for one in body["messages"]] == ["user", "assistant", "tool", "assistant"] * 2 + ["user"]
    assert body["tools"][0]["function"]["parameters"] == setup(task).format.schema(setup(task).examples[0].input)
    assert body["tool_choice"] == "required"
    assert load(tmp_path).examples()[["skill", "well_formed"]].min().tolist() == pytest.approx([1, 1])


def test_a_function_call_needs_a_chat_server(cocogen, server, tmp_path):
    task = "cocogen_sample_propara_tool"
    assert "chat server" in cocogen("run", *server.flags(), "--tasks", task, "-o", tmp_path, status=2).err
    with pytest.raises(ValueError, match="chat server"):
        evaluate(task, Replay(), apply_chat_template=True)
    assert json.loads(cocogen("prompt", task).out)[1]["tool_calls"]


def test_a_users_notation_gives_every_benchmark_a_format(cocogen, server, tmp_path):
    catalog = Catalog(TOON)
    tasks = [f"cocogen_sample_{name}_toon" for name, one in BENCHMARKS.items() if one.origin.sample]
    server.knows(*map(catalog.setup, tasks), wrap=lambda answer: f"Here it is:{answer}\nI hope that this helps.")
    flags = "--formats", "toon", "--seeds", 1, "--include-path", TOON, "-o", tmp_path
    cocogen("run", *server.flags(), "--tasks", ",".join(task.removesuffix("_toon") for task in tasks), *flags)
    answers = load(tmp_path).examples()
    assert set(answers.task) == set(tasks)
    assert (answers.prediction == answers.gold).all()
    assert not answers.well_formed.any()


def test_a_benchmark_may_be_an_instance_with_options_and_tags_and_writes_no_format(tmp_path):
    (tmp_path / "counting.py").write_text(COUNTING)
    (tmp_path / "words.yaml").write_text(
        "task: words\nclass: !function lm_eval_plugins.task.CocogenTask\noutput_type: generate_until\n"
        "benchmark: !function counting.words\nformat: code\n"
    )
    rows = [{"text": f"text {level}", "count": count, "level": level} for level, count in enumerate([2, "many", None])]
    for split in ("train", "test"):
        write_lines(tmp_path / f"{split}.jsonl", rows)
    model = Replay(lambda _: "Count(value=2)")
    results = evaluate("words", model, {"unit": "letters"}, tmp_path / "out", include=[str(tmp_path)], num_fewshot=1)
    assert scores(results, "words")["right"] == pytest.approx(1 / 3)
    assert results["configs"]["words"]["metadata"]["signature"]["options"]["unit"] == "letters"
    assert "class Count:\n    value: int | str | None" in model.prompts[0]
    assert load(tmp_path / "out").examples().level.tolist() == [0, 1, 2]
    answers = score("words_yaml", {"1": "value: many", "2": "value: null"}, include_path=tmp_path).examples()
    assert answers.right.tolist() == [1, 1]


def edges(form, spoil):
    """Of 60 real examples, with each answer passed through `spoil(position, answer)`."""
    task = f"cocogen_proscript_edges{form}"
    examples = setup(task).split.examples[:60]
    return score(task, {one.id: spoil(at, gold_completion(task, one)) for at, one in enumerate(examples)})


def wrong(answer):
    return answer.replace("[[", "[[0, 0], [1, 1], [2, 2], [")


@pytest.mark.parametrize(
    ("spoil", "depends"),
    [
        pytest.param(lambda at, text: "I can't." if at % 3 == 0 else text, True, id="the gap goes"),
        pytest.param(
            lambda at, text: wrong(text).replace('"', "'") if at > 4 else wrong(text), True, id="too few left"
        ),
        pytest.param(
            lambda at, text: wrong(text).replace('"', "'") if at % 3 else wrong(text), False, id="the gap stays"
        ),
        pytest.param(lambda at, text: wrong(text), False, id="no leniency"),
        pytest.param(lambda at, text: text.replace('"', "'"), False, id="no gap"),
    ],
)
def test_a_verdict_says_when_it_depends_on_reading(data, spoil, depends):
    rows = compare(edges("", lambda _, text: text), edges("_json", spoil)).set_index("metric")
    assert rows.depends_on_reading["edge_f1"] == depends
    assert any("depends on reading" in note for note in rows.notes["edge_f1"]) == depends
    assert not rows.depends_on_reading["parsed"]


def test_every_table_says_so(cocogen, data, tmp_path):
    def answer(request):
        return "No." if request.task_name.endswith("json") and int(request.doc["id"]) % 2 else gold(request)

    tasks = ["cocogen_proscript_edges", "cocogen_proscript_edges_json"]
    save_run(tmp_path, tasks, "model", answer, limit=40, num_fewshot=1)
    printed = cocogen("compare", tmp_path, "--formats", "code", "json").out
    assert "A, depends on reading" in printed
    assert "code is +0.500 ahead of json on all 40 examples, and +0.000 on the 20 where" in printed
    assert "+0.500\\* ‡" in cocogen("leaderboard", tmp_path).out
    assert cocogen("leaderboard", tmp_path, "--format", "json").json["boards"][0]["rows"][0]["gains"][0][
        "depends_on_reading"
    ]
    cocogen("report", tmp_path, "-o", page := tmp_path / "report.html")
    assert "The gap to model as json depends on reading" in page.read_text(encoding="utf-8")

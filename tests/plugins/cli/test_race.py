"""Three models on 64 orders. Two are equal but for a few rows, and one is mostly wrong."""

import json
import re
from collections import Counter

import pytest
from lm_eval.api.registry import register_model

from lm_eval_plugins import load, verdict
from tests.support.command import write_lines
from tests.support.harness import Replay
from tests.support.server import Raw

IS_WRONG = {"good": lambda n: n % 8 == 0, "alike": lambda n: n % 8 == 1 or n == 2, "poor": lambda n: n % 8 != 7}


class Models:
    """They answer behind a server, or as a back end in this process."""

    def __init__(self):
        self.asked, self.dies_after = Counter(), None

    def answer(self, model, prompt):
        if self.asked.total() == self.dies_after:
            return None
        self.asked[model, prompt] += 1
        number = int(re.findall(r"Order (\d+)", prompt)[-1])
        return json.dumps({"number": -1 if IS_WRONG[model](number) else number})

    def of(self, model):
        return sum(count for (name, _), count in self.asked.items() if name == model)


@register_model("racing")
class Local(Replay):
    models = None

    def __init__(self, model):
        super().__init__()
        self.name = model

    def generate_until(self, requests):
        answers = []
        for request in requests:
            if (text := self.models.answer(self.name, request.args[0])) is None:
                raise KeyboardInterrupt
            self.cache_hook.add_partial("generate_until", request.args, text)
            answers.append(text)
        return answers


@pytest.fixture
def models():
    Local.models = Models()
    return Local.models


@pytest.fixture(params=["hosted", "local"])
def run(request, cocogen, server, models, tmp_path):
    (tmp_path / "schema.json").write_text('{"type": "object", "properties": {"number": {"type": "integer"}}}')
    write_lines(tmp_path / "rows.jsonl", [{"input": f"Order {n}", "output": {"number": n}} for n in range(64)])
    server.answer = lambda body: models.answer(body["model"], body["prompt"]) or Raw(401, {"error": "no key"})
    server.in_reply = {"usage": {"prompt_tokens": 1000, "completion_tokens": 0}}
    backend = server.flags(max_retries=1) if request.param == "hosted" else ("--model", "racing")

    def call(*flags, names="good,alike,poor", status=0):
        files = ("--schema", tmp_path / "schema.json", "--data", tmp_path / "rows.jsonl", "-o", tmp_path / "runs")
        return cocogen(
            "run", *backend, *files, "--models", names, "--formats", "json", "--seeds", 1, *flags, status=status
        )

    call.is_hosted = request.param == "hosted"
    return call


def test_the_beaten_are_asked_no_further_and_the_table_can_be_completed(run, models, cocogen, tmp_path):
    out, runs = run("--race").out, tmp_path / "runs"
    assert [models.of(name) for name in IS_WRONG] == [64, 64, 16]
    assert "The race took 144 of 192 answers." in out
    found = verdict(runs)
    assert list(found.standing) == ["contender", "contender", "beaten"]
    assert found.attrs["summary"][0] in out
    assert "The race stopped poor as json after 16 examples, because another contestant beats it." in out
    assert "Pocock" in found.attrs["method"]
    assert list(found.score.isna()) == [False, False, True]
    assert len(list(runs.rglob("samples_*"))) == 3

    scores = load(runs).scores()
    assert set(scores.model) == {"good", "alike", "poor (stopped at 16)"}
    partial = scores[(scores.n == 16) & (scores.metric == "field_f1")].value.item()
    cocogen("report", runs, "-o", tmp_path / "report.html")
    cocogen("plot", runs, "-o", tmp_path / "figure.svg")
    for form, tables in (("markdown", 2), ("latex", 1)):
        lines = cocogen("leaderboard", runs, "--format", form).out.splitlines()
        rows = [line for line in lines if re.search(r"(^|[|&] )poor(/json)? [|&]", line)]
        assert len(rows) == tables
        assert all("stopped at 16" in row and f"{partial:.3f}" not in row for row in rows)
    assert "without --race" in cocogen("compare", runs / "good", runs / "poor", status=2).err
    assert "without --race" in cocogen("gate", runs, "--save-baseline", tmp_path / "baseline.json", status=2).err

    run("--race")
    assert models.asked.total() == 144
    run()
    assert (models.asked.total(), max(models.asked.values())) == (192, 1)
    assert len(list(runs.rglob("samples_*"))) == 3
    run("-o", tmp_path / "never-raced")
    columns = ["model", "score", "standing", "loss_at_most"]
    assert verdict(runs)[columns].equals(verdict(tmp_path / "never-raced")[columns])


@pytest.mark.parametrize(("names", "flags", "asked"), [("good,poor", (), 32), ("good,alike", ("--margin", 0.5), 32)])
def test_it_ends_when_it_can_recommend(run, models, names, flags, asked):
    (found,) = run("--race", "--json", *flags, names=names).json["verdicts"]
    assert models.asked.total() == asked
    assert [row["good_enough"] for row in found["contestants"] if row["recommended"]] == [True]
    assert {row["stopped"] for row in found["contestants"]} == {"settled", "no_better" if flags else "beaten"}


@pytest.mark.parametrize("killed_after", [5, 70])
def test_it_resumes_with_every_seed(run, models, cocogen, tmp_path, killed_after):
    flags = ("--race", "--seeds", "1,2", "--prompts", 8, "--limit", 48)
    run(*flags, "-o", tmp_path / "in-one-go")
    asked, models.asked, models.dies_after = models.asked, Counter(), killed_after
    run(*flags, status=1 if run.is_hosted else 130)
    models.dies_after = None
    run(*flags)
    assert models.asked == asked
    columns = ["model", "score", "standing", "loss_at_most", "n"]
    assert verdict(tmp_path / "runs")[columns].equals(verdict(tmp_path / "in-one-go")[columns])


def test_a_newcomer_races_those_that_are_stored(run, models):
    run(names="poor")
    (found,) = run("--race", "--json", names="poor,good").json["verdicts"]
    assert (models.of("poor"), models.of("good")) == (64, 16)
    assert [(row["standing"], row["n"]) for row in found["contestants"]] == [("best", 16), ("beaten", 16)]


@pytest.mark.parametrize("run", ["hosted"], indirect=True)
def test_the_cap_holds_over_all_rounds(run, models):
    out = run("--race", "--price", "1000,0", "--max-cost", 60, status=1).out
    assert "It stopped at --max-cost" in out
    assert 48 < models.asked.total() <= 60
    reasons = {line.rpartition("because ")[2]: line for line in out.splitlines() if "The race stopped" in line}
    assert "poor" in reasons["another contestant beats it."]
    assert all(name in reasons["the race was cut short."] for name in ("good", "alike"))


@pytest.mark.parametrize("run", ["hosted"], indirect=True)
@pytest.mark.parametrize("cheap", ["good", "alike"])
def test_it_goes_on_for_a_cheaper_contestant_that_may_be_good_enough(run, cocogen, server, tmp_path, cheap):
    entries = [{"name": name, "price": "1,0" if name == cheap else "10,0"} for name in IS_WRONG]
    (tmp_path / "study.yaml").write_text(json.dumps({"models": entries}))
    files = ("--schema", tmp_path / "schema.json", "--data", tmp_path / "rows.jsonl", "-o", tmp_path / "runs")
    flags = (*server.flags(), *files, "--formats", "json", "--race", "--margin", 0.4, "--json")
    printed = cocogen("run", tmp_path / "study.yaml", *flags).json
    rows = {row["model"]: row for row in printed["verdicts"][0]["contestants"]}
    assert (rows[cheap]["recommended"], rows[cheap]["good_enough"]) == (True, True)
    assert printed["cost"] < 0.75 * 64 * 21 / 1000


def test_an_unknown_metric_is_refused_before_anything_is_asked(run, models):
    assert "Unknown metric" in run("--race", "--metric", "f2", status=2).err
    assert not models.asked

"""The sentences that end a run, and that every other output says the same."""

import re

import pytest

from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.report.leaderboard import Leaderboard
from cocogen_tasks.report.summary import summary
from cocogen_tasks.statistics.contest import Question
from lm_eval_plugins import load, verdict
from tests.support.harness import gold, right_unless, save_run
from tests.support.tasks import EDGES, setup


def concluded(folder, prompts=1, **answers):
    for model, answer in answers.items():
        save_run(folder, [EDGES], model, answer, options={"prompts": prompts}, limit=40, num_fewshot=1)
    (sentences,) = summary(Leaderboard.of(load(folder)._series, (), Question())).values()
    return sentences


def reversed_unless(is_right):
    def answer(request):
        return (
            gold(request)
            if is_right(int(request.doc["id"]))
            else re.sub(r"(step\d+) -> (step\d+)", r"\2 -> \1", gold(request))
        )

    return answer


def test_a_clear_lead(data, tmp_path):
    choice, standing, failure, *_ = concluded(
        tmp_path, good=reversed_unless(lambda n: n % 10), bad=reversed_unless(lambda n: n % 2)
    )
    assert re.fullmatch(
        r"Choose good as code: it scores 0.900 in edge_f1, .*, and is behind no other contestant.", choice
    )
    assert standing == "good as code beats bad as code (0.500)."
    assert failure.startswith("What fails most for the choice is reversed, with 100% of the lost score.")


@pytest.mark.parametrize(("prompts", "advice"), [(1, ""), (3, ", with --prompts 32,"), (32, "")])
def test_an_open_question_says_what_would_settle_it(data, tmp_path, prompts, advice):
    answers = {"a": reversed_unless(lambda n: n >= 6), "b": reversed_unless(lambda n: n < 28)}
    choice, *others = concluded(tmp_path, prompts, **answers)
    assert re.fullmatch(
        r"Choose a as code: it scores 0.850 .*, and is at worst 0.\d+ behind the best of the 2.", choice
    )
    assert "b as code (0.700) could be the best too." in others
    (more,) = filter(None, (re.fullmatch(rf"About (\d+) more examples{advice} would show .*", one) for one in others))
    if prompts == 1:
        # The differences have a variance of 0.438, and (2.02 + 0.84)^2 * 0.438 / (0.15 + 0.02)^2 is 124 examples.
        assert 124 <= 40 + int(more[1]) <= 140


def test_a_leader_below_the_floor_is_no_success(data, tmp_path):
    assert "No contestant does better than the" in concluded(tmp_path, alone=lambda _: "I can't.")[1]


@pytest.fixture(scope="module")
def contest(data, tmp_path_factory):
    """Two models in two formats. Each is at its best in another."""
    folder = tmp_path_factory.mktemp("contest")
    for (model, ending), wrong in {("a", ""): 0, ("a", "_text"): 30, ("b", ""): 24, ("b", "_text"): 3}.items():
        save_run(folder, EDGES + ending, model, right_unless(lambda n, k=wrong: n < k), limit=60, num_fewshot=1)
    return folder


def test_every_output_has_the_same_verdict(cocogen, contest, tmp_path):
    frame = verdict(contest)
    standings = {(row.model, row.format): row.standing for row in frame.itertuples()}
    assert list(standings.items()) == [
        (("a", "code"), "contender"),
        (("b", "text"), "contender"),
        (("b", "code"), "beaten"),
        (("a", "text"), "beaten"),
    ]
    content = cocogen("leaderboard", contest, "--json").json
    (board,), (overall,) = content["boards"], content["overall"]
    for rows in (board["verdict"]["contestants"], overall["rows"]):
        assert {(row["model"], row["format"]): row["standing"] for row in rows} == standings
    assert [(row["rank"], row["gains"][0]["significant"]) for row in board["rows"][:2]] == [(1, True), (1, True)]
    assert board["verdict"]["format_depends_on_model"] is True
    cocogen("report", contest, "-o", tmp_path / "report.html")
    texts = [cocogen("leaderboard", contest, "--format", form, "--all-tables").out for form in ("markdown", "latex")]
    for text in (*texts, (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert all(sentence in text.replace("\\", "") for sentence in frame.attrs["summary"])
        assert "step-down correction" in text
    assert texts[1].count("\\textbf{1.000") == 4  # in the main table, the verdict, the board and overall
    told = cocogen("plot", contest, "--kind", "verdict", "-o", tmp_path / "figure.svg").err
    assert frame.attrs["method"] in told
    assert "contender" in (tmp_path / "figure.svg").read_text(encoding="utf-8")


def test_runs_and_their_table_of_examples_give_one_verdict(contest):
    columns = ["model", "format", "standing", "loss_at_most", "good_enough"]
    results = load(contest)
    for by in (None, "model", "format"):
        of_runs, of_table = verdict(results, by=by), verdict(results.examples(), "edge_f1", by=by)
        assert of_runs[columns].round(9).equals(of_table[columns].round(9))


def test_the_metric_the_margin_and_the_question_are_the_users(cocogen, contest):
    def asked(*flags):
        (board,) = cocogen("leaderboard", contest, "--json", *flags).json["boards"]
        return board["verdict"]

    assert [row["good_enough"] for row in asked()["contestants"]] == [None, None, False, False]
    assert [row["good_enough"] for row in asked("--margin", 0.2)["contestants"]] == [True, True, False, False]
    assert [row["score"] for row in asked("--metric", "parsed")["contestants"]] == [1, 0.95, 0.6, 0.5]
    assert asked("--by", "model")["decision"][0].startswith("Over all formats, ")
    for flags, message in {
        ("--metric", "f2"): "Unknown metric 'f2'",
        ("--margin", "0"): "must be a number above 0",
        ("--margin", "nan"): "must be a number above 0",
        ("--by", "colour"): "Unknown --by 'colour'",
    }.items():
        assert message in cocogen("leaderboard", contest, *flags, status=2).err


def test_where_lower_is_better_the_lowest_wins(data, tmp_path):
    for name, wrong in {"near": 0, "far": 15}.items():
        save_run(
            tmp_path,
            "cocogen_explagraphs",
            name,
            lambda one, k=wrong: "" if one.doc_id < k else gold(one),
            limit=20,
            num_fewshot=1,
        )
    found = verdict(tmp_path, "ged")
    assert list(zip(found.model, found.standing, strict=True)) == [("near", "best"), ("far", "beaten")]
    assert found.score[0] == 0 < found.score[1] < found.loss_at_most[1]


@pytest.mark.parametrize(("limit", "margin", "is_advised"), [(None, 0.02, False), (20, 0.02, False), (20, 0.25, True)])
def test_more_examples_are_advised_only_where_the_split_has_them(data, tmp_path, limit, margin, is_advised):
    for name, wrong in {"a": 0, "b": 1}.items():
        answer = right_unless(lambda n, k=wrong: n % 3 == k)
        save_run(tmp_path, "cocogen_propara", name, answer, limit=limit, num_fewshot=1)
    found = verdict(tmp_path, "parsed", margin)
    assert found.good_enough.isna().all()
    assert found.more_examples.notna().any() == is_advised
    assert ("more examples" in " ".join(found.attrs["summary"])) == is_advised
    assert not (found.more_examples > 54 - found.n).any()


@pytest.mark.parametrize("name", [name for name, one in BENCHMARKS.items() if one.origin.sources])
def test_a_published_split_has_the_size_that_its_benchmark_declares(data, name):
    origin = BENCHMARKS[name].origin
    assert origin.default_split in origin.sizes
    assert {split: len(setup(f"cocogen_{name}", split=split).examples) for split in origin.sizes} == origin.sizes

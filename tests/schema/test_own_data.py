"""A user's own rows: as they are saved, never leaked, and paid for once."""

import json
import random
import time

import pandas as pd
import pytest

from cocogen_tasks import CocogenError
from cocogen_tasks.benchmarks.schema import leaves
from cocogen_tasks.core.shapes import TEXT, Shape
from lm_eval_plugins import load
from tests.support.command import read_lines, write_lines
from tests.support.orders import flags, setup_of
from tests.support.providers import openai_reply

SCHEMA = {
    "properties": {"fruit": {"enum": ["fig", "pear"]}, "count": {"type": "integer"}, "due": TEXT},
    "required": ["fruit", "count"],
}
TEXTS = [f"{count} {fruit}s, please" for count in range(1, 21) for fruit in ("fig", "pear")]


def gold(text):
    return {"fruit": "fig" if "fig" in text else "pear", "count": int(text.split()[0])}


def options(data):
    return {"schema": json.dumps(SCHEMA), "data": str(data)}


def rows_in(data, **more):
    return [(one.input, one.gold, dict(one.tags)) for one in setup_of(options(data) | more).split.examples]


@pytest.fixture
def run(cocogen, server, tmp_path):
    def answer(body):
        return json.dumps(gold(body["messages"][-1]["content"].split("\n")[-2]))

    def call(rows, *more, name="rows.jsonl"):
        data = write_lines(tmp_path / name, rows) if rows else tmp_path / name
        server.bodies, own = [], ("--formats", "json", "--seeds", 1, "-o", tmp_path / "runs")
        return cocogen("run", *server.flags("local-chat-completions"), *flags(options(data)), *own, *more).out

    server.answer = answer
    return call


ROWS = [{"input": text, "output": gold(text)} for text in TEXTS]
FRAME = pd.DataFrame({"text": text, **gold(text), "due": "", "Checked?": "yes"} for text in TEXTS[:3])


def test_a_column_that_is_not_the_input_is_a_tag(tmp_path):
    FRAME.assign(notes="It is a fig.").to_csv(tmp_path / "a.csv", index=False)
    assert rows_in(tmp_path / "a.csv")[0] == (TEXTS[0], gold(TEXTS[0]), {"checked?": "yes", "notes": "It is a fig."})


@pytest.mark.parametrize(
    ("renamed", "said"), [({"due": "due date"}, "due has no column.*due_date"), ({"text": "order"}, "--input-field")]
)
def test_a_column_in_doubt_stops_the_run(tmp_path, renamed, said):
    FRAME.rename(columns=renamed).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(CocogenError, match=said):
        rows_in(tmp_path / "a.csv")


def test_layouts_that_other_programs_write(tmp_path):
    FRAME.to_excel(tmp_path / "a.xlsx", index=False, startrow=2)
    spaced = FRAME.assign(fruit=FRAME.fruit + " ").to_csv(index=False)
    (tmp_path / "title.csv").write_text(f"Orders, March 2027\n\n{spaced}")
    for orient in ("columns", "index", "split"):
        pd.DataFrame(ROWS[:3]).to_json(tmp_path / f"{orient}.json", orient=orient)
    (tmp_path / "each").mkdir()
    for number, row in enumerate(ROWS[:3]):
        (tmp_path / f"each/{number}.json").write_text(
            json.dumps({"text": row["input"], "label": row["output"]}, indent=1)
        )
    for name, said in [
        ("content", lambda text: {"content": text}),
        ("call", lambda text: {"tool_calls": [{"function": {"arguments": text}}]}),
    ]:
        chats = [
            [{"role": "user", "content": row["input"]}, {"role": "assistant", **said(json.dumps(row["output"]))}]
            for row in ROWS[:3]
        ]
        write_lines(tmp_path / f"{name}.jsonl", [{"messages": one} for one in chats])
    for path in tmp_path.iterdir():
        assert [row[:2] for row in rows_in(path)] == [tuple(row.values()) for row in ROWS[:3]], path


def test_one_input_with_two_golds_is_named(tmp_path, caplog):
    rows_in(write_lines(tmp_path / "a.jsonl", [*ROWS[:2], ROWS[0]]))
    assert "different gold" not in caplog.text
    rows_in(write_lines(tmp_path / "a.jsonl", [*ROWS[:2], ROWS[0] | {"output": ROWS[1]["output"]}]))
    assert "different gold: 0 and 2" in caplog.text


@pytest.mark.parametrize("more", [(), ("--prompts", 4)])
def test_to_delete_a_row_that_is_no_shot_asks_nothing(run, server, more):
    run(ROWS, *more)
    shown = json.dumps([body["messages"][:-1] for body in server.bodies])
    idle = next(row for row in ROWS if f"\\n{row['input']}" not in shown)
    assert "39 examples" in run([row for row in ROWS if row is not idle], *more)
    assert not server.bodies


def test_every_command_shows_todays_labels(cocogen, run, server, tmp_path):
    run(ROWS, "--models", "a,b")
    edited = [*ROWS[:-1], ROWS[-1] | {"output": ROWS[0]["output"]}]
    run(edited, "--models", "a")
    assert load(tmp_path / "runs").scores().query("metric == 'exact'").value.tolist() == [39 / 40] * 2
    run(ROWS, "--models", "a")
    assert load(tmp_path / "runs").scores().query("metric == 'exact'").value.tolist() == [1] * 2
    fixed = write_lines(tmp_path / "fixed.jsonl", edited[::-1])
    (board,) = cocogen("leaderboard", tmp_path / "runs", "--data", fixed, "--json").json["boards"]
    assert [row["formats"]["json"]["value"] for row in board["rows"] if row["kind"] == "run"] == [39 / 40] * 2


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_review_goes_back_in_as_data(cocogen, run, server, tmp_path, suffix):
    wrong = {"input": TEXTS[30], "output": {"fruit": "fig", "count": 99, "due": "=1+1"}}
    said = run([*ROWS[:30], wrong, *({"input": text} for text in TEXTS[31:])], "--models", "a,b")
    assert ("31 examples" in said, "against 2 labels" in said, "drafts for 9 rows" in said) == (True,) * 3
    assert not any(text in json.dumps(body["messages"][:-1]) for text in TEXTS[31:] for body in server.bodies)
    first = load(tmp_path / "runs").review().iloc[0]
    assert first[["id", "field", "gold", "suggested", "agreement"]].tolist() == ["30", "count", 99, 16, 1]

    cocogen("review", tmp_path / "runs", "-o", file := tmp_path / f"review{suffix}")
    assert "may hold your edits" in cocogen("review", tmp_path / "runs", "-o", file, status=2).err
    assert [row[:2] for row in rows_in(file)] == [tuple(row.values()) for row in (*ROWS[:30], wrong)]
    table = (pd.read_csv if suffix == ".csv" else pd.read_excel)(file, dtype=str)
    assert not table.gold.fillna("").str.startswith("=").any()
    table["gold"] = table.suggested.fillna(table.gold)
    getattr(table.sample(frac=1, random_state=0), "to_csv" if suffix == ".csv" else "to_excel")(file, index=False)
    assert [row[:2] for row in rows_in(file)] == [tuple(row.values()) for row in ROWS]
    assert "40 examples" in cocogen("leaderboard", tmp_path / "runs", "--data", file).out


def test_a_short_line_of_a_review_is_named(tmp_path):
    (file := tmp_path / "review.csv").write_text("id,field,gold,suggested,input\n0,count,1,,A fig\n```\n")
    with pytest.raises(CocogenError, match="line 3"):
        rows_in(file)


def test_a_row_on_which_all_merely_fail_is_no_suspect(run, server, tmp_path):
    numbers = random.Random(0)
    server.answer = lambda body: json.dumps(
        gold(body["messages"][-1]["content"].split("\n")[-2]) | {"count": numbers.random()}
    )
    assert "cocogen review" not in run(ROWS, "--models", "a,b,c")
    assert not load(tmp_path / "runs").review().note.any()


def test_the_summary_says_when_labels_decide_the_verdict(run, server):
    def answer(body):
        own = gold(body["messages"][-1]["content"].split("\n")[-2])
        return json.dumps(own | {"count": 0} if body["model"] == "c" and own["count"] > 16 else own)

    server.answer = answer
    rows = [row | {"output": row["output"] | {"count": 0}} if row["output"]["count"] > 16 else row for row in ROWS]
    assert "the verdict changes" in run(rows, "--models", "a,b,c")


def test_known_values_are_a_floor_and_a_row_does_not_give_itself_away(tmp_path):
    rows = [*ROWS[:2], {"input": "A fig, or 77", "output": {"fruit": "fig", "count": 77}}]
    benchmark = setup_of(options(write_lines(tmp_path / "a.jsonl", rows))).benchmark
    assert benchmark.floors("1 pear")["known values that stand in the input"] == {"count": 1, "fruit": "pear"}
    assert benchmark.floors("A fig, or 77")["known values that stand in the input"] == {"fruit": "fig"}


MESSAGES = [
    "Two figs for the bakery on Mill Lane, as soon as you can",
    "Could we get a pear delivered to the front desk",
    "The canteen has run out of figs again and needs a dozen",
    "Nine pears, and leave them with the neighbour",
    "My aunt would like three of the ripest figs",
]


@pytest.mark.parametrize(
    "copy",
    [
        str,
        str.upper,
        lambda text: text.replace(" ", "  \n"),
        lambda text: f"\u201c{text}!\u201d",
        lambda text: text.replace("e", "", 1),
        lambda text: f"{text} thx",
    ],
)
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_copy_of_a_row_is_neither_its_shot_nor_a_second_shot_beside_it(tmp_path, copy, seed):
    rows = [
        {"input": written(text), "output": {"fruit": "fig", "count": count}}
        for written in (str, copy, copy)
        for count, text in enumerate(MESSAGES)
    ]
    own = setup_of(options(write_lines(tmp_path / "a.jsonl", rows)))
    for query in own.examples:
        assert len({one.gold["count"] for one in (query, *own.shots(query, 3, seed))}) == 4


def test_rows_that_only_look_alike_are_shots_for_one_another(tmp_path):
    numbered = [{"input": f"{MESSAGES[0]}, ticket {number}", "output": ROWS[0]["output"]} for number in range(4)]
    fruits = [
        {"input": f"{MESSAGES[1]} {sign}", "output": row["output"]} for sign, row in zip("+-*/", ROWS[:4], strict=True)
    ]
    for name, rows in (("numbered", numbered), ("fruits", fruits)):
        own = setup_of(options(write_lines(tmp_path / f"{name}.jsonl", rows)))
        assert [len(own.shots(query, 3, 1)) for query in own.examples] == [3] * 4


def test_a_huge_row_is_never_a_shot(tmp_path):
    own = setup_of(options(write_lines(tmp_path / "a.jsonl", [*ROWS[:5], ROWS[5] | {"input": "figs " * 40_000}])))
    assert (len(own.examples), len(own.pool)) == (6, 5)


def test_each_pair_of_lists_is_matched_once(monkeypatch):
    matched, matching, tree = [], leaves._matching, {"name": "leaf"}
    monkeypatch.setattr(leaves, "_matching", lambda *given: matched.append(1) or matching(*given))
    for level in range(13):
        tree = {"name": str(level), "parts": [{"name": "leaf"}, tree]}
    assert len(leaves.compared(tree, json.loads(json.dumps(tree)), leaves.DocumentPlace.top(Shape.of({})))) == 27
    assert len(matched) == 13


def test_generate_writes_lines_with_the_users_ids_and_holds_its_cap(cocogen, server, tmp_path):
    server.answer = lambda body: time.sleep(0.01) or openai_reply('{"count": 1}', usage={"completion_tokens": 4096})
    inputs = write_lines(tmp_path / "in.jsonl", [{"id": f"r{at}", "input": text} for at, text in enumerate(TEXTS[:4])])
    own = ("--schema", json.dumps(SCHEMA), "--format", "json", "--price", "0,10", "--max-cost", 0.1)
    cocogen("generate", inputs, *server.flags("local-chat-completions"), *own, "-o", tmp_path / "x.jsonl", status=1)
    lines = [(line["id"], line["structure"]) for line in read_lines(tmp_path / "x.jsonl")]
    assert lines == [("r0", {"count": 1}), ("r1", {"count": 1}), ("r2", None), ("r3", None)]


def test_another_format_may_take_the_baselines_place(cocogen, run, server, tmp_path):
    run(ROWS, "--formats", "json,xml")
    cocogen("gate", tmp_path / "runs", "json", "--save-baseline", file := tmp_path / "baseline.json")
    assert "REGRESSION" in cocogen("gate", tmp_path / "runs", "xml", "--baseline", file, status=1).out

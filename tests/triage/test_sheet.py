import csv
from pathlib import Path

import pytest

from lm_eval_plugins import load, triage
from tests.support.checking import LABELLED, gold, noisy, row, store
from tests.support.command import write_lines


def read(name="check.csv"):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return [line | {"id": line["id"].strip('"')} for line in csv.DictReader(file)]


def scored_on(cocogen, lines):
    with Path("edited.csv").open("w", encoding="utf-8", newline="") as file:
        (writer := csv.DictWriter(file, list(lines[0]))).writeheader()
        writer.writerows(lines)
    cocogen("score", "cocogen_schema_json", "a.jsonl", "--schema", "schema.json", "--data", "edited.csv", "-o", "runs")
    return load("runs/a").examples().set_index("id").gold


@pytest.fixture
def lines(cocogen):
    odd = {121: gold(121) | {"town": "=Rome"}, 122: {"number": 122, "town": "Kiev", "items": ["lamp"]}, 123: gold(123)}
    store(cocogen, "a", lambda n: odd.get(n) or noisy(n, "a"))
    store(cocogen, "b", gold)
    cocogen("triage", "runs", "a", "-o", "check.csv")
    return read()


def test_the_doubtful_come_first_and_an_unedited_sheet_is_the_same_data(cocogen, lines):
    doubtful = [line for line in lines if line["note"].startswith("to check")]
    assert lines[: len(doubtful)] == doubtful and all(int(line["id"][1:]) >= LABELLED for line in doubtful)
    confidences = [int(line["confidence"][:-1]) for line in doubtful]
    assert confidences == sorted(confidences) and not any(line["suggested"].startswith("=") for line in lines)
    assert scored_on(cocogen, lines).to_dict() == {f"p{n}": gold(n) for n in range(LABELLED)}
    assert "may hold your edits" in cocogen("triage", "runs", "-o", "check.csv", status=2).err


def test_an_edited_row_gets_all_its_labels_and_is_no_evidence_while_some_are_drafts(cocogen, lines):
    for line in lines:
        if (line["id"], line["field"]) == ("p121", "town"):
            line["gold"] = "Lima"
        if line["id"] == "p123" or (line["id"] == "p122" and "missing" in line["note"]):
            line["checked"] = "x"
        line["note"] = "a remark of mine"
    golds = scored_on(cocogen, lines)
    assert len(golds) == LABELLED + 3 and (golds["p121"], golds["p123"]) == (gold(121), gold(123))
    assert sorted(golds["p122"]["items"]) == ["cup 122", "lamp"]
    assert f"like the {LABELLED + 1} labelled rows" in " ".join(triage("runs", "a").attrs["summary"])


def test_with_gold_on_every_row_the_sheet_keeps_it_and_a_tag_called_confidence(cocogen):
    write_lines(Path("rows.jsonl"), [row(n) | {"confidence": "high"} for n in range(LABELLED)])
    for name in "ab":
        store(cocogen, name, numbers=range(LABELLED))
    cocogen("triage", "runs", "a", "-o", "check.csv")
    assert read()[0]["note"] == "doubtful" and read()[0]["gold"] != read()[0]["suggested"]
    assert scored_on(cocogen, read()).to_dict() == {f"p{n}": gold(n) for n in range(LABELLED)}
    assert set(load("runs/a").examples().confidence) == {"high"}
    assert "drafts" not in cocogen("leaderboard", "runs").out and not load("runs").review().from_draft.any()

import csv
import io
import json

import pytest

from tests.support.command import write_lines
from tests.support.harness import save_run
from tests.support.tasks import SAMPLE_EDGES, gold_completion, setup

RECORDS = [
    {"id": one.id, "completion": gold_completion(SAMPLE_EDGES, one)} for one in setup(SAMPLE_EDGES).split.examples
]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def table(delimiter):
    text = io.StringIO()
    rows = [
        ["My answers"],
        [],
        [" ID ", "Completion", "备注"],
        *([f"{r['id']}.0", r["completion"], "好"] for r in RECORDS),
    ]
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


SAVED = {
    "bom.jsonl": "\ufeff" + LINES,
    "crlf.jsonl": LINES.replace("\n", "\r\n\r\n").rstrip(),
    "numeric.jsonl": "".join(
        json.dumps({"Id": int(r["id"]), "COMPLETION": r["completion"], "x": 1}) + "\n" for r in RECORDS
    ),
    "array.json": json.dumps(RECORDS, indent=2),
    "commas.csv": table(","),
    "semicolons.csv": table(";"),
    "tabs.tsv": table("\t"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_users_save_it(cocogen, tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name].encode())
    result = cocogen("score", SAMPLE_EDGES, tmp_path / name, "--json").json
    assert (result["format_version"], result["task"], result["n"]) == (1, SAMPLE_EDGES, 4)
    assert result["metrics"]["edge_f1"] == 1


def test_a_missing_completion_counts_as_unparsed(cocogen, tmp_path):
    outcome = cocogen("score", SAMPLE_EDGES, write_lines(tmp_path / "a.jsonl", RECORDS[1:]), "--json")
    assert outcome.json["metrics"]["edge_f1"] == outcome.json["metrics"]["parsed"] == 0.75
    assert "1 of 4 examples have no completion" in outcome.err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LINES + '{"id": 9, "completion": ""}', "line 5: unknown id '9'"),
        (LINES + '{"id": 0, "completion": ""}', "line 5: repeated id '0', which is on line 1"),
        (LINES[:-20], "line 4: not valid JSON"),
        ('{"id": 0}', "line 1: no completion"),
        ("", "holds no completions"),
        (LINES.encode("utf-16"), "not UTF-8"),
    ],
    ids=["unknown", "repeated", "half written", "no field", "empty", "utf-16"],
)
def test_a_bad_file_gives_its_cause(cocogen, tmp_path, content, message):
    (path := tmp_path / "a.jsonl").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert message in cocogen("score", SAMPLE_EDGES, path, status=2).err


def test_a_file_past_the_limit_is_refused_unread(cocogen, tmp_path):
    with (path := tmp_path / "a.jsonl").open("wb") as file:
        file.truncate(3 * 1024**3)
    assert "the limit is" in cocogen("score", SAMPLE_EDGES, path, status=2).err


def test_a_log_of_another_task_is_refused(cocogen, tmp_path):
    (log,) = save_run(tmp_path, SAMPLE_EDGES, "m").rglob("samples_*")
    assert f"is a log of {SAMPLE_EDGES}" in cocogen("score", f"{SAMPLE_EDGES}_text", log, status=2).err


def test_a_leaderboard_file_in_any_order_with_spaces_and_a_title(cocogen, reference, tmp_path):
    rows = (reference / "propara_prostruct.tsv").read_text().splitlines()
    text = "\r\n".join(["\ufeffOur predictions", *(row.replace("\t", " \t ") for row in reversed(rows))])
    (path := tmp_path / "saved.tsv").write_bytes(text.encode())
    assert cocogen("score", "cocogen_propara", path, "--json").json["metrics"]["state_f1"] == pytest.approx(
        0.545, abs=5e-4
    )

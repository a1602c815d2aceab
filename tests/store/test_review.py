"""A review that nobody has edited is the same data, also after LibreOffice has opened and saved it."""

import json
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cocogen_tasks import CocogenError
from cocogen_tasks.files.spreadsheets import as_cell, from_cell
from lm_eval_plugins import load
from tests.support import shop
from tests.support.orders import setup_of
from tests.support.shop import row

TEXTS = [
    *("00123", "1.10", "1e5", "1234567890123456789", "7", "-0", "1,234", "12%", "$5", "(5)", "1/2", "12:30", "1 "),
    *("true", "TRUE", "null", "None", "2026-03-01", "03/04/2026", "Mar 3", "SEPT2", "E5", "#N/A", "(leave out)"),
    *("=1+1", "@a", "'a", '"a"', "[7]", "{}", "", " a", "a  b", "a\tb", "a\nb", "a\n\nb", "a\rb", "a;b", 'a "b", c'),
    *("\ufffe", "a\x00", "a\x7f", "a\u2028b", "a\xadb", "a_x000D_b", "Zoë 茶 🍵", "\u0663", "Line " * 8000 + "end"),
]
NUMBERS = [0, -7, 29.0, 1.1, 0.1 + 0.2, 1e-07, 0.0001, 1e22, 12345678901, 1234567890123456789, -0.0]
FIELDS = {
    "text": {"type": "string"},
    "amount": {"type": "number"},
    "either": {"anyOf": [{"type": "integer"}, {"type": "string"}, {"type": "boolean"}]},
    "anything": {},
    "many": {"type": "array", "items": {"type": "number"}},
}
GOLDS = [
    *({"text": text, "either": text, "anything": text} for text in TEXTS),
    *({"amount": number, "anything": number, "many": [number]} for number in NUMBERS),
    *({"either": value, "anything": value} for value in (7, True, False, 1234567890123456789)),
    {"many": [], "anything": None},
    {"anything": {"7": [1], "a.b": {}}},
    {},
]
INPUTS = [*(f"{text} Order 1" for text in TEXTS), "00123", "1e5", "🍵" * 20_000, 'a "long" one\n' * 6000 + "Order 1"]
IDS = ["007", "1e5", "1.10", "b", "a", "2026-03-01", "1234567890123456789", "true"]


def rows_in(data, **more):
    setup = setup_of({"schema": "schema.json", "data": str(data)} | more)
    return [
        [(one.id, one.input, json.dumps(one.gold), dict(one.tags)) for one in part]
        for part in (setup.split.examples, setup.split.unlabelled, setup.training)
    ]


def saved_by_libreoffice(file, suffix):
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    # As its dialogue for CSV is set at its most eager: in UTF-8, and with dates and other special numbers detected.
    opening = ["--infilter=CSV:44,34,76,1,,1033,false,true"] if file.suffix == ".csv" else []
    kind = "csv:Text - txt - csv (StarCalc):44,34,76" if suffix == ".csv" else "xlsx"
    profile = f"-env:UserInstallation={(Path.cwd().parent / 'libreoffice').as_uri()}"  # one for all tests
    command = ["soffice", profile, "--headless", *opening, "--convert-to", kind, "--outdir", "saved", file]
    subprocess.run(command, check=True, capture_output=True)
    return Path("saved", file.stem + suffix)


@pytest.mark.slow
@pytest.mark.parametrize("written", [".csv", ".xlsx"])
@pytest.mark.parametrize(("layout", "is_spread"), [((), False), (("--by-row",), False), (("--by-row",), True)])
def test_awkward_values_survive_libreoffice(cocogen, run, server, written, layout, is_spread):
    shop.write_schema(**FIELDS)
    rows = [{"input": f"Order {at}", "output": gold, "team": TEXTS[at % 9]} for at, gold in enumerate(GOLDS)]
    rows += [{"input": given, "output": {"number": 1}, "team": at} for at, given in enumerate(INPUTS)]
    rows += [row(900 + at) | {"id": name} for at, name in enumerate(IDS)]
    if is_spread:
        rows = [{name: one[name] for name in one if name != "output"} | one["output"] for one in rows]
    shop.write_rows([*rows, {"input": "Order 999"}])
    server.answer = lambda body: '{"number": 1}'
    run()
    scores = load("runs").scores()
    cocogen("review", "runs", *layout, "-o", file := Path(f"review{written}"))
    for data in (file, saved_by_libreoffice(file, ".csv"), saved_by_libreoffice(file, ".xlsx")):
        assert rows_in(data) == rows_in("rows.jsonl"), data
        assert ("1 already done" in run(data=data).out, server.bodies) == (True, [])
        pd.testing.assert_frame_equal(load("runs").scores(), scores)


def test_a_long_input_with_many_values_is_written_once(cocogen, run, server):
    shop.write_schema(**FIELDS)
    shop.write_rows(
        [{"input": f"Order {at} " + "and so on " * 2000, "output": {"many": list(range(300))}} for at in (1, 2)]
    )
    server.answer = lambda body: '{"number": 1}'
    run("good", "json", "--shots", 0)
    cocogen("review", "runs", "-o", "review.csv")
    assert Path("review.csv").stat().st_size < 100_000
    assert rows_in("review.csv") == rows_in("rows.jsonl")


@given(st.text() | st.sampled_from(TEXTS))
def test_any_text_is_read_back_from_its_cell(text):
    assert from_cell(as_cell(text).strip())[0] == text


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("more", [(), ("--subset", 5), ("--shots", 0)])
@pytest.mark.parametrize("layout", [(), ("--by-row",)])
def test_a_review_holds_the_training_rows_and_those_that_were_not_asked(cocogen, run, server, suffix, more, layout):
    for split, numbers in (("test", range(12)), ("train", range(50, 60))):
        rows = [{"subject": "Hi", "body": f"Order {n}", "output": {"number": n}} for n in numbers]
        shop.write_rows(rows, f"data/{split}.jsonl")
    run("good,fair", "json", *more, "--input-field", "subject,body", data="data")
    said = cocogen("review", "runs", *layout, "-o", file := f"review{suffix}").out
    assert ("No run has answered 7 other rows" in said) == ("--subset" in more)
    assert rows_in(file) == rows_in("data", input_field="subject,body")
    run("good,fair", "json", *more, data=file)
    shown = cocogen("leaderboard", "runs", "--json")
    assert (server.bodies, len(shown.json["boards"]), "Earlier versions" in shown.err) == ([], 1, False)


def test_a_row_may_be_added_with_no_id_and_an_input_must_be_edited_on_all_its_lines(cocogen, run):
    run()
    cocogen("review", "runs", "-o", file := Path("review.csv"))
    written = file.read_text(encoding="utf-8")
    file.write_text(f"{written},number,77,,,,Order 77\n", encoding="utf-8")
    assert rows_in(file)[0][-1][:3] == ("24", "Order 77", '{"number": 77}')
    for line, said in (
        (",number,77", "line 26: input is missing"),
        ("3,number,3,,,,Order three", "line 26: this input"),
    ):
        file.write_text(f"{written}{line}\n", encoding="utf-8")
        with pytest.raises(CocogenError, match=said):
            rows_in(file)


def test_an_input_that_an_earlier_release_has_cut_is_not_sent(run):
    Path("old.csv").write_text(f"id,field,gold,suggested,input,format_version\n0,number,1,,{'a' * 32_767},1\n")
    assert "line 2: the input was cut" in run(data="old.csv", status=2).err

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cocogen_tasks import Prompt
from cocogen_tasks.prompting.retrieval import _by_words
from lm_eval_plugins import load
from tests.support import tiny
from tests.support.command import write_lines
from tests.support.improving import OWN, answering, as_sent, has_shots_of_its_town, numbers_in, row, write_folder
from tests.support.tasks import CATALOG, setup


def run_and_export(cocogen, server, *flags, client="local-chat-completions"):
    server.bodies = []
    cocogen("run", *server.flags(client), "--retriever", "bm25", *flags)
    return cocogen("export", "runs", "--to", "prompt", "-o", "prompt.json")


def test_the_scores_are_those_of_the_formula():
    texts = ["red fox", "red red hen house", "blue whale", "?!"]
    weight = np.log(1 + (4 - 2 + 0.5) / (2 + 0.5))
    expected = [weight * times / (times + 1.5 * (0.25 + 0.75 * size / 2.25)) for times, size in ((1, 2), (2, 4))]
    assert _by_words(texts)("RED, unknown") == pytest.approx([*expected, 0, 0])
    assert not _by_words(texts)("").any()


def test_a_script_without_spaces_has_words_too():
    assert _by_words(["\u6211\u8981\u9000\u6b3e", "\u5305\u88f9\u5728\u54ea"])("\u5305\u88f9\u4e22\u4e86").argmax() == 1


@pytest.mark.parametrize("client", ["local-completions", "local-chat-completions"])
@pytest.mark.parametrize("form", ["code", "text", "json", "yaml", "xml", "tool", "mine.txt"])
def test_the_file_sends_the_requests_that_were_measured(cocogen, server, form, client, caplog):
    write_folder(24)
    Path("mine.txt").write_text("{shots}\n\nNow {input}")
    answering(server, has_shots_of_its_town)
    if (form, client) == ("tool", "local-completions"):
        server.lists_models, client = True, "local-chat-completions"  # with equal counts, it seems to drop calls
    exported = run_and_export(cocogen, server, *OWN, "--formats", form, "--shots", 2, client=client)
    assert "holds 24 labelled rows" in exported.err and "same input" not in caplog.text
    prompt, sent = Prompt.load("prompt.json"), list(map(as_sent, server.bodies))
    for number in range(24):
        assert (request := prompt.request(row(number)["input"])) in sent
        assert has_shots_of_its_town(request) and number not in numbers_in(request)[:-1]
    assert has_shots_of_its_town(prompt.request(row(999)["input"]))


def test_a_near_copy_and_a_long_row_are_passed_over_in_the_file_as_in_the_run(cocogen, server):
    near = row(3) | {"id": "near", "input": "Parcel 3 too Bonn"}
    long = row(11) | {"input": "Parcel 11 to Bonn " + "Bonn " * 900}
    write_lines(Path("rows.jsonl"), [*map(row, range(11)), near, long])
    answering(server, has_shots_of_its_town)
    run_and_export(cocogen, server, *OWN, "--formats", "json")
    prompt, sent = Prompt.load("prompt.json"), list(map(as_sent, server.bodies))
    assert all(prompt.request(one["input"]) in sent for one in (row(3), near, long))
    assert 3 not in numbers_in(prompt.request(near["input"]))[:-1]


def test_the_file_competes_with_the_same_score_and_needs_no_data(cocogen, server):
    answering(server, has_shots_of_its_town)
    run_and_export(cocogen, server, *OWN, "--formats", "json")
    cocogen("run", *server.flags("local-chat-completions"), *OWN, "--formats", "prompt.json")
    assert list(load("runs").scores().query("metric == 'exact'").value) == [1, 1]
    Path("rows.jsonl").unlink()
    cocogen("export", "runs", "json", "--to", "prompt", "-o", "again.json")
    assert Path("again.json").read_text() == Path("prompt.json").read_text()
    assert not any("Parcel" in path.read_text() for path in Path("runs").glob("*/*_json/*/results_*"))


def test_a_pool_whose_labels_have_changed_is_not_exported(cocogen, server):
    answering(server, has_shots_of_its_town)
    run_and_export(cocogen, server, *OWN, "--formats", "json")
    write_lines(Path("rows.jsonl"), [row(0) | {"output": {"number": 5}}, *map(row, range(1, 120))])
    cocogen("run", *server.flags("local-chat-completions"), *OWN, "--formats", "xml", "--limit", 2)
    assert "have changed since" in cocogen("export", "runs", "json", "--to", "prompt", status=2).err


@pytest.mark.parametrize("task", CATALOG.expand(["cocogen_sample"]))
@pytest.mark.parametrize("retriever", ["bm25", pytest.param(tiny.ENCODER, marks=pytest.mark.slow)])
def test_a_benchmarks_prompt_ships_too(cocogen, server, task, retriever):
    exported = run_and_export(cocogen, server, "--tasks", task, "--shots", 2, "--retriever", retriever)
    assert ("needs the extra retrieval" in exported.err) == (retriever != "bm25")
    prompt, sent = Prompt.load("prompt.json"), list(map(as_sent, server.bodies))
    assert all(prompt.request(one.input) in sent for one in setup(task).examples)


@pytest.mark.slow
def test_it_retrieves_without_torch_and_in_silence(cocogen, server):
    answering(server, has_shots_of_its_town)
    run_and_export(cocogen, server, *OWN, "--formats", "json")
    program = (
        "import json, logging, sys; logging.basicConfig(); from cocogen_tasks import Prompt\n"
        "print(json.dumps(Prompt.load('prompt.json').request('Parcel 0 to Oslo')))\n"
        "assert not {'torch', 'lm_eval', 'transformers'} & sys.modules.keys()"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout) in map(as_sent, server.bodies) and not done.stderr

"""Whatever has happened in a folder, its scores are those of a fresh one, and no request was answered twice.

A seeded history edits a user's files, runs, races, stops at a cap, kills and moves. The server's answer depends on the
whole request, and says which model and wording it is of, so an answer to any other request would show.
The steps are drawn evenly, since Hypothesis would spend the few histories that there is time for on its simplest ones.
`COCOGEN_HISTORIES=40` tries more of them.
"""

import json
import os
import random
import shutil
import zlib
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from filelock import FileLock

import lm_eval_plugins
from cocogen_tasks import CocogenError
from tests.support import shop
from tests.support.server import Raw

SCHEMA = {"properties": {"number": {"type": "integer"}, "by": {"type": "string", "x-cocogen": "ignored"}}}
FUNCTION = """
import pathlib
from helper import VERSION
def extract(text):
    if pathlib.Path("down").exists() and text.endswith("3"):
        raise ConnectionError("down")
    with open("calls", "a") as calls:
        calls.write(f"{VERSION} {text}\\n")
    return {"number": int(text.split()[1]) + VERSION, "by": str(VERSION)}
"""
LABELS = [("prod",), ("other",), ("prod", "other"), ("prod", "today"), ("prod", "other", "today")]
FORMATS = ["json", "mine.yaml", "json,mine.yaml"]
STEPS = 40


class Folder:
    def __init__(self, server, draw):
        self.server, self.draw, self.work = server, draw, Path.cwd()
        self.answered, self.dies_after = Counter(), None
        server.answer, server.in_reply = self.answer, {"usage": {"prompt_tokens": 1000, "completion_tokens": 0}}
        self.rows, self.data, self.output, self.moves = list(map(shop.row, range(33))), "rows.jsonl", "runs", 0
        self.models, self.wording, self.version = {"prod": "good", "other": "fair"}, "Read", 0
        #: What the folder was last told: the labels by input, and for each contestant whose answers it must have.
        self.labels, self.latest = {}, {}
        Path("program.py").write_text(FUNCTION)
        Path("calls").touch()

    def answer(self, body):
        if self.dies_after == 0:
            if not Path("at-the-kill").exists():
                with FileLock(f"{self.output}/cocogen-store/lock"):
                    shutil.copytree(self.output, "at-the-kill")
            return Raw(401, {"error": "killed"})
        self.dies_after = self.dies_after and self.dies_after - 1
        self.answered[request := json.dumps(body)] += 1
        is_wrong = zlib.crc32(request.encode()) % 10 < {"good": 1, "fair": 3, "bad": 9}[body["model"]]
        wording = next((word for word in ("Read", "Say") if f"{word}: Order" in request), "json")
        return json.dumps({"number": -1 if is_wrong else shop.number_in(body), "by": f"{body['model']} {wording}"})

    def ask(self, labels, formats, output=None, **flags):
        shop.write_rows(self.rows, self.data)
        shop.write_prompt(self.wording)
        Path("helper.py").write_text(f"VERSION = {self.version}")
        if output is None:
            self.labels = {row["input"]: row["output"]["number"] for row in self.rows}
            for label in labels:
                for form in ["function"] if label == "today" else formats.replace(".yaml", "").split(","):
                    by = f"{self.models.get(label)} {self.wording if form == 'mine' else form}"
                    self.latest[label, form] = str(self.version) if label == "today" else by
        client = "local-chat-completions"
        return lm_eval_plugins.run(
            models={label: self.models.get(label, "program.py:extract") for label in labels},
            model=client,
            model_args=self.server.arguments(client, max_retries=1),
            seeds=1,
            shots=2,
            **{"schema": SCHEMA, "data": self.data, "formats": formats, "output": output or self.output} | flags,
        )

    def in_a_fresh_folder(self, labels, formats, **flags):
        answered, calls, self.answered = self.answered, Path("calls").read_text(), Counter()
        results = self.ask(labels, formats, "fresh", **flags)
        shutil.rmtree("fresh")
        self.answered = answered
        Path("calls").write_text(calls)
        return results

    def start(self):
        """A trial during an outage leaves both answers and failures for the later steps to meet."""
        Path("down").touch()
        self.ask(("prod", "today"), "json,mine.yaml", limit=20)
        Path("down").unlink()

    # Edits

    def edit_the_data(self):
        at = self.draw.randrange(len(self.rows))
        edit = self.draw.choice(["label", "label", "add", "delete", "repeat", "reverse", "rename"])
        if edit == "label":
            given = {row["input"] for row in self.draw.sample(self.rows, self.draw.choice([1, 8]))}
            self.rows = [row | {"output": {"number": -1}} if row["input"] in given else row for row in self.rows]
        elif edit == "add":
            self.rows.insert(at, shop.row(max(int(row["input"].split()[1]) for row in self.rows) + 1))
        elif edit == "delete":
            del self.rows[at]
        elif edit == "repeat":
            self.rows.append(self.rows[at])
        elif edit == "reverse":
            self.rows.reverse()
        else:
            self.data = f"rows-{at}.jsonl"

    def edit_a_contestant(self):
        what = self.draw.choice(["prompt", "model", "module", "outage"])
        if what == "prompt":
            self.wording = "Say" if self.wording == "Read" else "Read"
        elif what == "model":
            self.models["prod"] = self.draw.choice(["bad", "fair", "good"])
        elif what == "module":
            self.version = 1 - self.version
        elif Path("down").exists():
            Path("down").unlink()
        else:
            Path("down").touch()

    # Commands

    def run(self):
        labels, formats = self.draw.choice(LABELS), self.draw.choice(FORMATS)
        flags = self.draw.choice([{}, {}, {"limit": 5}, {"subset": 7}, {"race": True}])
        if "today" in labels and flags:
            Path("down").unlink(missing_ok=True)
        ours, fresh = (
            scores(self.ask(labels, formats, **flags)),
            scores(self.in_a_fresh_folder(labels, formats, **flags)),
        )
        if Path("down").exists():  # the folder may have an answer from before the outage
            ours, fresh = ({key: one for key, one in side.items() if one[0]} for side in (ours, fresh))
        # A race uses the answers that are there, and so may have other rows than a fresh one.
        if flags.get("race") or Path("down").exists():
            shared = ours.keys() & fresh.keys()
            assert shared
            ours, fresh = ({key: side[key] for key in shared} for side in (ours, fresh))
        assert ours == fresh
        if not flags:
            assert scores(lm_eval_plugins.load(self.output)).items() >= fresh.items()

    def stop_at_a_cap(self):
        before, dollars, race = self.answered.total(), self.draw.randint(3, 40), self.draw.random() < 0.5
        self.ask(self.draw.choice(LABELS), self.draw.choice(FORMATS), price="1000,0", max_cost=dollars, race=race)
        assert self.answered.total() - before <= dollars

    def kill(self):
        """What a kill leaves is the folder as it was while that request was out."""
        self.dies_after = self.draw.randint(0, 30)
        with suppress(CocogenError):
            self.ask(("prod", "other"), self.draw.choice(FORMATS), concurrency=1, race=self.draw.random() < 0.5)
        self.dies_after = None
        if Path("at-the-kill").exists():
            shutil.rmtree(self.output)
            Path("at-the-kill").rename(self.output)

    def move(self):
        before, self.moves = self.shown(), self.moves + 1
        self.output = shutil.move(self.output, f"moved-{self.moves}")
        assert scores(self.shown()) == scores(before)

    # What holds after each step

    def shown(self):
        """The folder as it is read from another directory. None if none of its contestants has a run to show."""
        os.chdir(self.work.parent)
        try:
            return lm_eval_plugins.load(self.work / self.output)
        except CocogenError as error:
            assert "Give its `cocogen run` command again" in str(error)
            return None
        finally:
            os.chdir(self.work)

    def no_request_was_answered_twice(self):
        assert set((self.answered + Counter(Path("calls").read_text().splitlines())).values()) <= {1}

    def every_score_is_of_the_latest_version_on_the_latest_labels(self):
        results = self.shown()
        for series in results._series if results else ():
            for sample in series.first.samples:
                answer = json.loads(sample.completions[0] or "{}")
                assert answer.get("by") == self.latest[series.model, series.signature.format] or sample.has_failed
                assert sample.statistics["exact"] == (answer.get("number") == self.labels[sample.example.input])
        if results:
            assert len(lm_eval_plugins.verdict(results)) >= len(results._series)


def scores(results):
    """By contestant and id, all that is known of an answer."""
    return {
        (series.model, series.signature.format, one.example.id): (one.completions[0], one.example.input, one.statistics)
        for series in (results._series if results else ())
        for one in series.first.samples
    }


@pytest.mark.parametrize("seed", range(int(os.environ.get("COCOGEN_HISTORIES", "3"))))
def test_any_history_gives_the_scores_of_a_fresh_folder(server, tmp_path, monkeypatch, seed):
    monkeypatch.chdir(tmp_path)
    folder = Folder(server, random.Random(seed))
    folder.start()
    steps = [folder.edit_the_data, folder.edit_a_contestant, folder.run, folder.stop_at_a_cap, folder.kill, folder.move]
    for step in folder.draw.choices(steps, weights=[3, 3, 4, 2, 2, 1], k=STEPS):
        print(step.__name__)
        step()
        folder.no_request_was_answered_twice()
        folder.every_score_is_of_the_latest_version_on_the_latest_labels()

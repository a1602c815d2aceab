"""Whatever has happened in a folder, its scores are those of a fresh one, and no request was answered twice.

One seeded state machine edits a user's files, runs, races, stops at a cap, kills and moves. The server's answer depends
on the whole request, and says which model and wording it is of, so an answer to any other request would show.
`COCOGEN_HISTORIES=300` tries more histories than the few that every test run does.
"""

import json
import os
import shutil
import tempfile
import zlib
from collections import Counter
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import lm_eval_plugins
from cocogen_tasks import CocogenError
from tests.support import shop
from tests.support.server import OpenAIServer, Raw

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
LABELS = st.sampled_from([("prod",), ("other",), ("prod", "other"), ("prod", "today"), ("prod", "other", "today")])
FORMATS = st.sampled_from(["json", "mine.yaml", "json,mine.yaml"])
PLACE = st.integers(0, 100)


class Folder(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.started_in, self.work = Path.cwd(), Path(tempfile.mkdtemp())
        os.chdir(self.work)
        self.server, self.answered, self.dies_after = OpenAIServer().__enter__(), Counter(), None
        self.server.answer, self.server.in_reply = (
            self.answer,
            {"usage": {"prompt_tokens": 1000, "completion_tokens": 0}},
        )
        self.rows, self.data, self.output, self.moves = list(map(shop.row, range(33))), "rows.jsonl", "runs", 0
        self.models, self.wording, self.version = {"prod": "good", "other": "fair"}, "Read", 0
        #: What the folder was last told: the labels by input, and for each contestant whose answers it must have.
        self.labels, self.latest = {}, {}
        Path("program.py").write_text(FUNCTION)
        Path("calls").touch()

    def teardown(self):
        self.server.__exit__()
        os.chdir(self.started_in)
        shutil.rmtree(self.work)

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

    @initialize()
    def start(self):
        self.ask(("prod", "today"), "mine.yaml", limit=20)

    # Edits

    @rule(place=PLACE, edit=st.sampled_from(["label", "add", "delete", "repeat", "reverse", "rename"]))
    def edit_the_data(self, place, edit):
        at = place % len(self.rows)
        if edit == "label":
            given = self.rows[at]["input"]
            self.rows = [row | {"output": {"number": -1}} if row["input"] == given else row for row in self.rows]
        elif edit == "add":
            self.rows.insert(at, shop.row(max(int(row["input"].split()[1]) for row in self.rows) + 1))
        elif edit == "delete":
            del self.rows[at]
        elif edit == "repeat":
            self.rows.append(self.rows[at])
        elif edit == "reverse":
            self.rows.reverse()
        else:
            self.data = f"rows-{place}.jsonl"

    @rule(what=st.sampled_from(["prompt", "model", "module", "outage"]), choice=st.integers(0, 2))
    def edit_a_contestant(self, what, choice):
        if what == "prompt":
            self.wording = "Say" if self.wording == "Read" else "Read"
        elif what == "model":
            self.models["prod"] = ("bad", "fair", "good")[choice]
        elif what == "module":
            self.version = 1 - self.version
        elif Path("down").exists():
            Path("down").unlink()
        else:
            Path("down").touch()

    # Commands

    @rule(labels=LABELS, formats=FORMATS, flags=st.sampled_from([{}, {}, {"limit": 5}, {"subset": 7}, {"race": True}]))
    def run(self, labels, formats, flags):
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

    @rule(labels=LABELS, formats=FORMATS, dollars=st.integers(3, 40), race=st.booleans())
    def stop_at_a_cap(self, labels, formats, dollars, race):
        before = self.answered.total()
        self.ask(labels, formats, price="1000,0", max_cost=dollars, race=race)
        assert self.answered.total() - before <= dollars

    @rule(formats=FORMATS, after=st.integers(0, 50), race=st.booleans())
    def kill(self, formats, after, race):
        """What a kill leaves is the folder as it was while that request was out."""
        self.dies_after = after
        with suppress(CocogenError):
            self.ask(("prod", "other"), formats, concurrency=1, race=race)
        self.dies_after = None
        if Path("at-the-kill").exists():
            shutil.rmtree(self.output)
            Path("at-the-kill").rename(self.output)

    @rule()
    def move(self):
        before, self.moves = self.shown(), self.moves + 1
        self.output = shutil.move(self.output, f"moved-{self.moves}")
        assert scores(self.shown()) == scores(before)

    # What holds after each step

    def shown(self):
        """The folder as it is read from another directory. None if none of its contestants has a run to show."""
        os.chdir(self.started_in)
        try:
            return lm_eval_plugins.load(self.work / self.output)
        except CocogenError as error:
            assert "Give its `cocogen run` command again" in str(error)
            return None
        finally:
            os.chdir(self.work)

    @invariant()
    def no_request_was_answered_twice(self):
        assert set((self.answered + Counter(Path("calls").read_text().splitlines())).values()) <= {1}

    @invariant()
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


TestFolder = Folder.TestCase
TestFolder.settings = settings(
    max_examples=int(os.environ.get("COCOGEN_HISTORIES", "6")), stateful_step_count=16, phases=[Phase.generate]
)

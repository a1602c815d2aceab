"""Counts the files and classes of this project whose code one request runs through.

The request is one row of a schema, as JSON, to a server on loopback. Calls are counted, and imports are not.
With --list, they are named.
"""

import contextlib
import io
import json
import sys
import tempfile
import threading
from pathlib import Path
from types import FrameType

import cocogen_tasks
from lm_eval_plugins.cli import main as cocogen

sys.path.append(str(Path(__file__).parents[1]))
from tests.support.server import OpenAIServer

ROOT = Path(cocogen_tasks.__file__).parents[1]
PACKAGES = ("cocogen_tasks", "lm_eval_plugins")
OURS = tuple(str(ROOT / name) for name in PACKAGES)
SCHEMA = {"type": "object", "properties": {"number": {"type": "integer"}}}


class Calls:
    def __init__(self) -> None:
        self.files: set[str] = set()
        self.classes: set[str] = set()
        #: What had been met before the verdict was begun.
        self.until_stored: tuple[set[str], set[str]] | None = None

    def __call__(self, frame: FrameType, event: str, _: object) -> None:
        code = frame.f_code
        if event != "call" or not code.co_filename.startswith((*OURS, "<string>")) or _is_importing(frame):
            return
        if code.co_filename == "<string>":  # a method that `dataclass` wrote
            if (kind := type(frame.f_locals.get("self"))).__module__.startswith(PACKAGES):
                self.classes.add(f"{kind.__module__.replace('.', '/')}.py:{kind.__name__}")
            return
        file = str(Path(code.co_filename).relative_to(ROOT))
        if file.endswith("report/leaderboard.py") and self.until_stored is None:
            self.until_stored = set(self.files), set(self.classes)
        self.files.add(file)
        if (owner := code.co_qualname.partition(".")[0]).lstrip("_")[:1].isupper():
            self.classes.add(f"{file}:{owner}")


def _is_importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def main() -> None:
    calls = Calls()
    with tempfile.TemporaryDirectory() as folder, OpenAIServer() as server, contextlib.chdir(folder):
        rows = ({"input": f"Order {number}", "output": {"number": number}} for number in range(5))
        Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        server.answer = lambda body: '{"number": 0}'
        flags = ["--schema", json.dumps(SCHEMA), "--data", "rows.jsonl", "--formats", "json", "--seeds", "1"]
        threading.setprofile(calls)
        sys.setprofile(calls)
        with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
            cocogen(["run", *server.flags("local-chat-completions"), *flags, "--limit", "1"])
        sys.setprofile(None)
    assert calls.until_stored
    files, classes = calls.until_stored
    print(f"until the answer is scored and stored: {len(files)} files and {len(classes)} classes")
    print(f"with the verdict and its summary: {len(calls.files)} files and {len(calls.classes)} classes")
    for file in sorted(calls.files) if "--list" in sys.argv else ():
        names = sorted(name.partition(":")[2] for name in calls.classes if name.startswith(f"{file}:"))
        print(file, *names, "" if file in files else "(verdict)")


if __name__ == "__main__":
    main()

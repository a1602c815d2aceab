"""A user's function is new when any of its code is, and what it does to the process stays its own affair."""

import subprocess
import sys
from pathlib import Path

import pytest

from lm_eval_plugins import load, verdict
from tests.support.shop import exact

ANSWER = "{'number': int(text.split()[1]) + %s}"
HELPER = """
import functools
OFFSET = %d
class Reader:
    def offset(self): return OFFSET
READER = Reader()
@functools.cache
def cached(): return OFFSET
"""
WAYS = {
    "a constant": ("from helper import OFFSET", "OFFSET"),
    "an instance": ("from helper import READER", "READER.offset()"),
    "a cached function": ("from helper import cached", "cached()"),
    "a module of a module": ("from middle import OFFSET", "OFFSET"),
    "a package": ("from parts.inner import OFFSET", "OFFSET"),
    "an import in the body": ("def late():\n    import helper\n    return helper.OFFSET", "late()"),
    "importlib at the top": ("import importlib\nOFFSET = importlib.import_module('hel' + 'per').OFFSET", "OFFSET"),
    "importlib in the body": ("import importlib", "importlib.import_module('hel' + 'per').OFFSET"),
}


def write(above="", offset="0", kind="def", first="pass"):
    """Each call adds a line to the file `calls`."""
    count = f"open({str(Path('calls').absolute())!r}, 'a').write('\\n')"
    Path("mine.py").write_text(f"{above}\n{kind} f(text):\n    {count}\n    {first}\n    return {ANSWER % offset}\n")


def calls():
    count = len(Path("calls").read_text()) if Path("calls").exists() else 0
    Path("calls").unlink(missing_ok=True)
    return count


@pytest.mark.parametrize("way", WAYS)
def test_an_edit_to_any_module_that_it_loads_makes_a_new_version(run, way):
    write(*WAYS[way])
    Path("middle.py").write_text("from helper import OFFSET")
    Path("parts").mkdir()
    Path("parts/__init__.py").touch()
    Path("parts/inner.py").write_text("from . import outer\nOFFSET = outer.OFFSET")
    Path("parts/outer.py").write_text("from helper import *")
    for offset, asked in ((0, 24), (0, 0), (1, 24), (0, 0)):
        Path("helper.py").write_text(HELPER % offset)
        Path("unrelated.py").write_text(f"x = {asked}")
        run("today=mine.py:f")
        assert (calls(), exact(load("runs"))) == (asked, {"today/function": 1 - offset})


@pytest.mark.slow
def test_a_module_that_only_a_call_loads_is_known_to_the_next_process(run):
    write(*WAYS["importlib in the body"])
    command = "run --schema schema.json --data rows.jsonl --models today=mine.py:f"
    for offset, asked in ((0, 24), (1, 24), (0, 0)):
        Path("helper.py").write_text(HELPER % offset)
        subprocess.run([sys.executable, "-m", "lm_eval_plugins.cli", *command.split()], check=True, capture_output=True)
        assert (calls(), exact(load("runs"))) == (asked, {"today/function": 1 - offset})


def test_two_labels_of_one_function_both_compete(run):
    write()
    run("a=mine.py:f,b=./mine.py:f")
    assert (calls(), exact(load("runs"))) == (24, {"a/function": 1, "b/function": 1})


def test_an_exception_is_asked_again_and_an_answer_is_not(run):
    write("import os", first="assert not os.path.exists('down') or text[-1] in '01'")
    Path("down").touch()
    for asked in (24, 18):
        assert "raised an exception" in run("mine.py:f").out
        assert (calls(), exact(load("runs"))) == (asked, {"mine.py:f/function": 6 / 24})
    Path("down").unlink()
    for asked in (18, 0):
        run("mine.py:f")
        assert (calls(), exact(load("runs"))) == (asked, {"mine.py:f/function": 1})


@pytest.mark.parametrize("concurrency", [1, 4])
@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        ("def", "sys.exit(0)"),
        ("async def", "sys.exit(0)"),
        ("async def", "raise asyncio.CancelledError"),
        ("async def", "await asyncio.create_task(leave())"),
    ],
)
def test_an_exit_is_that_rows_failure(run, kind, fault, concurrency):
    write("import asyncio, sys\nasync def leave(): sys.exit(3)", kind=kind, first=f"if text == 'Order 9': {fault}")
    run("mine.py:f", "json", "--concurrency", concurrency)
    assert exact(load("runs")) == {"mine.py:f/function": 23 / 24}


def test_an_exit_on_import_is_an_error(run):
    write("import sys\nsys.exit(0)")
    assert "Cannot load mine.py:f: SystemExit" in run("mine.py:f", status=2).err


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_one_call_at_a_time_is_made_in_the_main_thread(run, kind):
    above = "import signal, sqlite3\nDB = sqlite3.connect(':memory:')"
    write(above, "DB.execute('select 0').fetchone()[0]", kind, "signal.signal(signal.SIGUSR1, signal.SIG_DFL)")
    run("mine.py:f")
    assert exact(load("runs")) == {"mine.py:f/function": 1}


def test_async_calls_share_one_loop_over_commands(run):
    above = "import asyncio\nLOOPS = set()"
    write(above, "len(LOOPS) - 1", "async def", "LOOPS.add(asyncio.get_running_loop())")
    run("mine.py:f", "json", "--limit", 8, "--concurrency", 4)
    run("mine.py:f")
    assert exact(load("runs")) == {"mine.py:f/function": 1}


@pytest.mark.parametrize(("above", "first"), [("import os\nos.chdir('away')", "pass"), ("import os", "os.chdir('/')")])
def test_it_may_change_the_working_directory(run, tmp_path, above, first):
    Path("away").mkdir()
    write(above, first=first)
    run("mine.py:f,good")
    assert (Path.cwd(), exact(load("runs"))) == (tmp_path, {"mine.py:f/function": 1, "good/json": 1})


@pytest.mark.parametrize(
    ("above", "said"),
    [
        ("", "'Incorrect key provided: sk-proj-a1b2c3d4e5f6'"),
        ("", "'401 for https://example.com/v1?key=a1b2c3d4e5f6&x=1'"),
        ("", "{'Authorization': 'Bearer a1b2c3d4e5f6'}"),
        ("", "'postgres://me:a1b2c3d4e5f6@db/orders is down'"),
        ("TOKEN = 'a1b2c3' + 'd4e5f6'", "f'{TOKEN} was refused'"),
    ],
)
def test_no_key_that_an_exception_quotes_is_stored(run, above, said):
    write(above, first=f"if text == 'Order 9': raise OSError({said})")
    run("mine.py:f")
    stored = "".join(file.read_text() for file in Path("runs").rglob("*") if file.is_file())
    assert ("OSError" in stored, "a1b2c3d4e5f6" in stored) == (True, False)


def test_a_cap_holds_beside_a_function_and_prices_stay_in_dollars(cocogen, run, server, caplog):
    write()
    run("good,mine.py:f", "json", "--price", "1000,0", "--max-cost", 10, status=1)
    assert (0 < len(server.bodies) <= 10, calls(), "does not count mine.py:f" in caplog.text) == (True, 24, True)
    run("good,mine.py:f", "json", "--price", "1000,0", "--max-cost", 100)
    table = cocogen("leaderboard", "runs", "--margin", 0.5).out
    assert ("dollars for 1,000" in table, "| not known |" in table, "Choose good" in table) == (True, True, True)
    assert verdict("runs").set_index("model").cost["good"] == 1

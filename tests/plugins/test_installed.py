"""A plain `lm_eval`, in a process of its own, outside the checkout."""

import json
import os
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support import tiny
from tests.support.command import read_lines, write_lines
from tests.support.tasks import SAMPLE_EDGES

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def run(*command, cwd, **variables):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def model_flags(tmp_path_factory):
    folder = tiny.save_causal(tmp_path_factory.mktemp("model"))
    return "--model_args", f"pretrained={folder}", "--device", "cpu", "--gen_kwargs", "max_gen_toks=12"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_adds_its_tasks_to_the_harnesss_and_the_users(source, model_flags, tmp_path):
    copy = tmp_path / "copy"
    at_top, below = shutil.ignore_patterns(".*", "runs", "tests"), shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT, copy, ignore=lambda folder, names: (at_top if folder == str(ROOT) else below)(folder, names))
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=copy)
        (target,) = copy.glob("dist/*.whl")
    else:
        for command in ("init", "add .", "-c user.name=test -c user.email=test@example.org commit -m test"):
            run("git", *command.split(), cwd=copy)
        target = f"git+{copy.as_uri()}"
    # It borrows this environment's libraries. A folder that a .pth file names has its own .pth files passed over.
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    (next((tmp_path / "env").glob("lib/*/site-packages")) / "libraries.pth").write_text(site.getsitepackages()[0])
    run(python, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed", target, cwd=tmp_path)
    shutil.rmtree(copy)
    assert run(tmp_path / "env/bin/cocogen", "include-path", cwd=tmp_path).startswith(str(tmp_path / "env"))

    questions = write_lines(tmp_path / "own/questions.jsonl", [{"q": "1+1=", "a": "2"}])
    own = {"task": "own", "dataset_path": "json", "dataset_kwargs": {"data_files": {"test": str(questions)}}}
    (tmp_path / "own/own.yaml").write_text(
        json.dumps(own | {"test_split": "test", "doc_to_text": "q", "doc_to_target": "a"})
    )
    flags = ("--tasks", f"{SAMPLE_EDGES},own", "--include_path", "own", "--limit", 1, *model_flags)
    table = run(python, "-m", "lm_eval", *flags, cwd=tmp_path, HF_DATASETS_CACHE=str(tmp_path / "datasets"))
    assert "edge_f1" in table
    assert "|own" in table


def test_the_harness_keeps_its_own_tasks_and_back_ends(tmp_path):
    program = """if True:
        from lm_eval.api.registry import get_model, model_registry
        from lm_eval.tasks import TaskManager
        get_model("dummy")
        print({"gsm8k", "cocogen_propara"} <= set(TaskManager().all_tasks))
        print("hf" in model_registry, "hf-shared-prefix" in model_registry)
    """
    assert run(sys.executable, "-c", program, cwd=tmp_path).split() == ["True"] * 3


@pytest.mark.parametrize(("off", "loaded"), [("1", []), ("", ["lm_eval_plugins", "lm_eval_plugins.hook"])])
def test_the_hook_loads_nothing_else_and_can_be_turned_off(tmp_path, off, loaded):
    program = "import sys; print(*sorted(name for name in sys.modules if name.startswith(('lm_eval', 'cocogen'))))"
    assert run(sys.executable, "-c", program, cwd=tmp_path, COCOGEN_NO_HOOK=off).split() == loaded


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], "numpy networkx torch"), (["score", "cocogen_sample_proscript_script", "a.jsonl"], "torch lm_eval")],
)
def test_light_commands_import_nothing_heavy(tmp_path, arguments, unwanted):
    write_lines(tmp_path / "a.jsonl", [{"id": 0, "completion": ""}])
    program = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import lm_eval_plugins.cli.__main__"
    imported = run(sys.executable, "-c", program, *arguments, cwd=tmp_path).split("\n")[-2].split()
    assert "typer" in imported
    assert not set(unwanted.split()) & set(imported)


#: `lm_eval`, which notes whether its group of processes is open as Python shuts down. If so, it aborts now and then.
WATCHED = """
import atexit, os, pathlib, runpy
import torch.distributed

note = pathlib.Path(f"group-is-open-{os.environ['RANK']}")
atexit.register(lambda: note.write_text(str(torch.distributed.is_initialized())))
runpy.run_module("lm_eval", run_name="__main__")
"""


def test_accelerate_with_two_processes_gives_what_one_gives(model_flags, tmp_path):
    task = "cocogen_sample_proscript_script"
    flags = [*f"-m lm_eval --tasks {task} --limit 3 --model hf-shared-prefix --log_samples".split(), *model_flags]
    run(sys.executable, *flags, "--output_path", "one", cwd=tmp_path)
    # Only --multi_gpu makes it start several processes itself. The variable then keeps them on the CPU.
    launch = ("-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2", "--main_process_ip=127.0.0.1")
    on_cpu = {"ACCELERATE_USE_CPU": "true", "GLOO_SOCKET_IFNAME": "lo"}
    (tmp_path / "watched.py").write_text(WATCHED)
    run(sys.executable, *launch, "watched.py", *flags[2:], "--output_path", "two", cwd=tmp_path, **on_cpu)
    assert [file.read_text() for file in tmp_path.glob("group-is-open-*")] == ["False"] * 2

    def outcome(name):
        (results,), (log,) = ((tmp_path / name).rglob(f"{kind}_*") for kind in ("results", "samples"))
        content = json.loads(results.read_text())
        answers = [(one["doc"]["id"], one["filtered_resps"]) for one in read_lines(log)]
        return content["results"], content["configs"][task]["metadata"], answers

    (*one, in_order), (*two, by_process) = outcome("one"), outcome("two")
    assert two == one
    assert by_process == [in_order[0], in_order[2], in_order[1]]


def test_results_are_utf_8_in_any_locale(tmp_path):
    (tmp_path / "test.csv").write_text("goal,steps,edges\n泡茶,a | b,0 -> 1\n", encoding="utf-8")
    command = [sys.executable, "-m", "lm_eval_plugins.cli", "prompt", "cocogen_proscript_edges", "--shots", "0"]
    ascii_locale = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*command, "--data", tmp_path], env=ascii_locale, capture_output=True, check=True)
    assert "泡茶".encode() in done.stdout

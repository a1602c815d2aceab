import pkgutil
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.running.experiment import experiment_of, models_of
from tests.support import orders
from tests.support.command import write_lines
from tests.support.harness import evaluate, scores
from tests.support.tasks import EDGES, FOUR, setup

ROOT = Path(__file__).parents[1]
ARROWS = ROOT / "docs/examples/arrows"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_page_of_formats_is_what_the_code_writes():
    script = runpy.run_path(str(ROOT / "scripts/write_formats_page.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"]()


def test_the_reference_is_what_the_code_writes():
    script = runpy.run_path(str(ROOT / "scripts/write_reference.py"))
    assert {path.name: path.read_text(encoding="utf-8") for path in script["FOLDER"].iterdir()} == script["pages"]()


def test_the_readmes_links_lead_somewhere():
    for target, anchor in re.findall(r"\]\(([^)#:]+)#?([\w-]*)\)", (ROOT / "README.md").read_text(encoding="utf-8")):
        assert (ROOT / target).exists(), target
        headings = re.findall(r"(?m)^#+ (.*)", (ROOT / target).read_text(encoding="utf-8").lower()) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings], target


@pytest.mark.slow
def test_the_manual_builds_as_a_site_with_search_and_no_broken_link(tmp_path):
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path], cwd=ROOT, check=True)
    assert "Holm" in (tmp_path / "search/search_index.json").read_text(encoding="utf-8")


def test_the_architecture_names_every_folder_and_only_files_that_exist():
    named = set(re.findall(r"`([\w./]+)`", (ROOT / "docs/architecture.md").read_text(encoding="utf-8")))
    packages = [ROOT / "cocogen_tasks", ROOT / "lm_eval_plugins"]
    assert {path.parent.name for package in packages for path in package.glob("*/__init__.py")} <= named
    for name in (name for name in named if "/" in name or name.endswith(".py")):
        assert (ROOT / name).exists() or any(any(package.rglob(name)) for package in packages), name
    source = "".join(path.read_text(encoding="utf-8") for package in packages for path in package.rglob("*.py"))
    assert set(filter(re.compile("([A-Z][a-z]+)+").fullmatch, named)) <= set(re.findall(r"class (\w+)", source))


def _shown_names():
    """Yields each module with a name that the docs show it to have: in a table, an import or a dotted name."""
    packages, module = r"(?:cocogen_tasks|lm_eval_plugins)", None
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md"), *(ROOT / "docs/examples").rglob("*.py")]:
        text = page.read_text(encoding="utf-8")
        for name, imported in re.findall(rf"from ({packages}[\w.]*) import ([\w, ]+)", text):
            yield from ((name, one.strip()) for one in imported.split(","))
        for dotted in re.findall(rf"[` ]({packages}(?:\.\w+)+)", text):
            yield tuple(dotted.rsplit(".", 1))
    python = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    yield from (("lm_eval_plugins", name) for name in re.findall(r"(?m)^\| `([\w.]+)\(", python))
    for named, names in re.findall(r"(?m)^\| (?:`([\w.]+)` )?\| (.*)", python.partition("## The other public")[2]):
        module = named or module
        yield from ((module, name) for name in re.findall(r"`(\w+)[`(]", names) if name not in ("distance", "exact"))


def test_every_name_that_the_docs_show_is_there():
    shown = set(_shown_names())
    assert {("cocogen_tasks.formats.statements", "unquote"), ("cocogen_tasks", "Prompt")} <= shown
    for module, name in shown:
        assert pkgutil.resolve_name(f"{module}.{name}")


def test_the_examples_of_own_data_load(tmp_path):
    for task, line in zip([*FOUR[1:], "cocogen_entailment"], blocks("data.md", "json")[0].splitlines(), strict=True):
        (tmp_path / task).mkdir()
        (tmp_path / task / "test.jsonl").write_text(line)
        assert len(setup(task, data=str(tmp_path / task)).split.examples) == 1
    (tmp_path / "test.csv").write_text(blocks("data.md", "csv")[0])
    assert setup(EDGES, data=str(tmp_path)).data_checksum == setup(EDGES, data=str(tmp_path / EDGES)).data_checksum


def test_the_example_of_an_experiment_loads(tmp_path):
    (path := tmp_path / "study.yaml").write_text(blocks("experiments.md", "yaml")[0])
    models = models_of(experiment_of({}, path))
    assert [(one.backend, one.layout.chat) for one in models] == [
        ("hf-shared-prefix", False),
        ("openai-chat-completions", True),
    ]


def test_a_label_picks_a_model_of_the_experiments_file(tmp_path):
    (path := tmp_path / "study.yaml").write_text(blocks("experiments.md", "yaml")[0])
    picked, other = models_of(experiment_of({"models": "mini,another"}, path))
    assert (picked.name, picked.label, picked.backend) == ("gpt-5.4-mini", "mini", "openai-chat-completions")
    assert (other.name, other.backend) == ("another", "hf-shared-prefix")


def test_the_example_of_running_from_python(server, tmp_path):
    shutil.copytree(ROOT / "docs/examples/orders", tmp_path, dirs_exist_ok=True)
    server.answer, client = lambda body: "{}", "local-chat-completions"
    arguments = {name: value for name, value in server.arguments(client).items() if name != "model"}
    script = blocks("python.md", "python")[1].replace("hf-shared-prefix", client)
    (tmp_path / "example.py").write_text(script.replace('"dtype=float32"', repr(arguments)))
    printed = subprocess.check_output([sys.executable, "example.py"], cwd=tmp_path, text=True)
    assert ("small" in printed, "rule" in printed, len(server.bodies)) == (True, True, 24)


def test_the_example_of_an_own_format_works_in_the_harness_and_in_every_command(cocogen, server, tmp_path):
    data = str(ROOT / "cocogen_tasks/benchmarks/proscript/sample")
    server.knows(Catalog([ARROWS]).setup("edges_arrows", {"cocogen_data": data}), setup(EDGES, data=data))
    results = evaluate("edges_arrows", "local-completions", {"data": data}, None, server.arguments(), [str(ARROWS)])
    assert scores(results, "edges_arrows")["edge_f1"] == 1

    def command(*arguments, status=0):
        reads_data = arguments[0] in ("prompt", "run", "score", "generate")
        return cocogen(*arguments, "--include-path", ARROWS, *["--data", data] * reads_data, status=status).out

    out = tmp_path / "runs"
    assert command("prompt", "edges_arrows").endswith("\nOrder:")
    command("run", *server.flags(), "--tasks", EDGES, "--formats", "code,arrows", "--seeds", 1, "-o", out)
    own = out / "mock/edges_arrows"
    assert "1.0000" in command("score", "edges_arrows", *own.rglob("samples_*"))
    assert "within noise" in command("compare", out, "--formats", "code", "arrows")
    assert "| code | arrows |" in command("leaderboard", out)
    assert "passed" in command("gate", own, "--baseline", own)
    command("report", out, "-o", tmp_path / "report.html")
    assert " before " in (tmp_path / "report.html").read_text(encoding="utf-8")
    command("judge", own, out / "mock" / EDGES, "-o", tmp_path / "judge.html")
    server.answer = lambda body: "\n1 before 0\nDone."
    assert "n1 --> n0" in command(
        "generate", *server.flags(), "--step", "a", "--step", "b", "--format", "arrows", "--to", "mermaid"
    )


def test_the_benchmark_in_the_docs_runs_in_every_format(cocogen, server, tmp_path):
    (tmp_path / "meetings.py").write_text(blocks("extending.md", "python")[0])
    task = blocks("extending.md", "yaml")[0].replace("triples.Triples", "meetings.Meetings")
    (tmp_path / "meetings.yaml").write_text(task.replace("triples", "meetings"))
    for split in ("train", "test"):
        write_lines(tmp_path / f"data/{split}.jsonl", [{"text": f"The {split}.", "day": "2027-01-05"}])
    formats = "code,text,json,yaml,xml,tool"
    for form in formats.split(","):
        own = Catalog(tmp_path).setup(Catalog(tmp_path).task_of("meetings", form))
        server.knows(own)
        flags = (
            "--tasks",
            "meetings",
            "--formats",
            form,
            "--seeds",
            1,
            "--include-path",
            tmp_path,
            "-o",
            tmp_path / "runs",
        )
        assert "1.000 in right_day" in cocogen("run", *server.flags("local-chat-completions"), *flags).out


def test_the_program_in_the_docs_uses_an_exported_prompt(cocogen, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    server.answer = lambda body: '{"customer": "Ann Lee", "items": []}'
    flags = "--formats", "json", "--limit", 2, *orders.flags(orders.copied(tmp_path))
    cocogen("run", *server.flags("local-chat-completions"), *flags)
    cocogen("export", "runs", "--format", "json", "--to", "prompt", "-o", "prompt.json")
    (tmp_path / "program.py").write_text(blocks("contestants.md", "python")[0])
    monkeypatch.syspath_prepend(tmp_path)
    assert runpy.run_path("program.py")["order"].customer == "Ann Lee"

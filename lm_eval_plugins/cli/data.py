from pathlib import Path
from typing import Annotated

import typer

from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.files.text import read_text, write_without_overwriting
from lm_eval_plugins.cli import flags, output

_TUTORIAL = Path(__file__).parents[1] / "tutorial"


@flags.with_task_options
def data(
    tasks: Annotated[
        list[str] | None, typer.Argument(help="Tasks or groups whose examples to save, or tutorial.")
    ] = None,
    folder: Annotated[Path | None, typer.Option("--output", "-o", help="Where to save them.")] = None,
    as_json: flags.AsJson = False,
    *,
    metadata: flags.Metadata,
) -> None:
    """Download, verify and list the benchmarks' files, or save a task's examples or the tutorial's files."""
    if tasks == [_TUTORIAL.name] and folder and not metadata:
        _save_the_tutorial(folder, as_json)
    elif tasks and folder:
        _save(flags.comma_separated(tasks), folder, metadata, as_json)
    elif tasks or folder or metadata:
        raise CocogenError("To save examples, give tasks and a folder: cocogen data cocogen_fresh -o fresh")
    else:
        _download(as_json)


def _save_the_tutorial(folder: Path, as_json: bool) -> None:
    texts = {folder / file.name: read_text(file) for file in sorted(_TUTORIAL.glob("*.*"))}
    write_without_overwriting(texts, "is there already, and holds something else")
    if as_json:
        output.print_json({"folder": str(folder), "files": [{"name": str(path)} for path in texts]})
    else:
        print("\n".join(f"Wrote {path}" for path in texts))


def _save(tasks: list[str], folder: Path, metadata: flags.Metadata, as_json: bool) -> None:
    from cocogen_tasks.prompting.saving import save_examples
    from cocogen_tasks.prompting.task import refuse_idle_options
    from lm_eval_plugins.harness.catalog import Catalog

    catalog = Catalog()
    setups = [catalog.setup(task, metadata) for task in catalog.expand(tasks)]
    refuse_idle_options(metadata, setups)
    written = save_examples(setups, folder)
    if as_json:
        output.print_json({"folder": str(folder), "files": [{"name": str(path), "examples": n} for path, n in written]})
    else:
        print("\n".join(f"Wrote {count:,} examples to {path}" for path, count in written))


def _download(as_json: bool) -> None:
    import os

    from cocogen_tasks.benchmarks import BENCHMARKS
    from cocogen_tasks.files import sources

    files, problems = [], Problems()
    pinned = {
        name: source for benchmark in BENCHMARKS.values() for name, source in (benchmark.origin.sources or {}).items()
    }
    for name, source in pinned.items():
        with problems.at():
            path = sources.fetch(name, source)
            files.append({"name": name, "bytes": path.stat().st_size, "published": source.matches(path)})
        if problems.found and not os.environ.get("COCOGEN_DATA_DIR"):
            break  # with no network, each further file would only wait for its own time-out
    if as_json:
        output.print_json({"folder": str(sources.folder()), "files": files})
    else:
        print(f"Data folder: {sources.folder()}")
        checks = {True: "verified", False: "NOT the published file"}
        rows = [(str(file["name"]), f"{file['bytes']:,}", checks[bool(file["published"])]) for file in files]
        output.print_table(("file", "bytes", "checksum"), rows)
    output.warn(source.caveat for source in pinned.values() if source.caveat)
    problems.raise_any()

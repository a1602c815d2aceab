"""Contestants by name. `runs/small/json` is the model `small` in the format `json`, among the runs in `runs`."""

from collections.abc import Sequence
from pathlib import Path

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.runs.run import Run

USUAL_FOLDER = Path("runs")


def folder_and_names(path: Path) -> tuple[Path, tuple[str, ...]]:
    """A path that exists has no names. A name alone is looked for in `runs`."""
    if path.exists():
        return path, ()
    folder = next(parent for parent in path.parents if parent.exists())
    names = path.relative_to(folder).parts
    if folder == Path() and USUAL_FOLDER.is_dir():
        folder = USUAL_FOLDER
    if folder == Path() or not any(any(folder.glob(f"{'*/' * depth}results*.json")) for depth in range(4)):
        raise CocogenError(f"{path} does not exist.")
    return folder, names


def named(runs: Sequence[Run], names: Sequence[str], path: Path) -> list[Run]:
    wanted = "/".join(names).replace(" as ", "/").casefold()

    def is_meant(run: Run) -> bool:
        models = {run.label, run.model.name, run.model.name.rpartition("/")[2], run.model.name.rpartition(":")[2]}
        form = run.signature.format
        return wanted in {own.casefold() for own in (form, *models, *(f"{model}/{form}" for model in models))}

    if not (found := list(filter(is_meant, runs))):
        known = dict.fromkeys(f"{run.label or run.model.name}/{run.signature.format}" for run in runs)
        raise CocogenError(f"{path} does not exist, and names no contestant. They are: {', '.join(known)}.")
    return found


def within(folder: Path, *names: Path) -> list[Path]:
    """Words after an output folder that are no paths are names in it."""
    return [name if name.exists() else folder / name for name in names]

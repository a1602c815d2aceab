"""Stores the answers of a log as a run, which competes with the others in its folder."""

from dataclasses import replace
from pathlib import Path

from cocogen_tasks.prompting.task import Task
from cocogen_tasks.runs.models import LOG, Model
from cocogen_tasks.runs.run import Run, by_their_ids
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.running.output import Output


def store_log(run: Run, task: Task, checksum: str | None, folder: Path, catalog: Catalog) -> Path:
    """Gives the run's folder. Under one name, a log with another `checksum` is a new version."""
    output = Output(folder, catalog)
    with output.locked():
        labels = output.test_set_of(task, output.now, output.labels)
        output.read()
        run = replace(
            run,
            signature=replace(run.signature, text_checksum=checksum),
            samples=by_their_ids(run.samples),
            model=Model(run.model.name, backend=LOG),
            test_set=labels,
            scored_on=labels.checksum if labels else "",
            command=LOG,
        )
        before = output.stored(place := output.folder_of(run))
        output.keep_labels({place})
        run = replace(run, price=run.price or (before.price if before else None))
        output.save(replace(run, made=before.made if before else output.now, date=output.now), place)
    return folder / place.relative_to(output.output)

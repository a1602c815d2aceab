"""Stored answers on today's labels and scoring rules. A row is known by its input."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.options import PREFIX
from cocogen_tasks.files.checksums import digest, frozen
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.scoring.floors import compute_floors
from cocogen_tasks.scoring.scorer import Answer, Scorer
from lm_eval_plugins.harness.catalog import Catalog

logger = logging.getLogger(__name__)
#: The options by which stored answers can be scored anew.
OF_LABELS = tuple(PREFIX + name for name in ("data", "schema", "input_field", "answer_field"))


def on_given_labels(run: Run, catalog: Catalog, given: Mapping[str, Any]) -> Run:
    if not run.signature.is_own_data or run.signature.sample or not run.samples:
        raise CocogenError(f"Only answers to your own data can be scored on other labels, and {run.source} has none.")
    setup = catalog.setup(run.signature.task, {**run.signature.metadata(), **given})
    anew = _scored(run, setup)
    if lacking := len(setup.examples) - anew.size:
        logger.warning("%s has no answer to %d of these rows, which `cocogen run` would ask.", run.source, lacking)
    now = Signature.of(setup)
    signature = replace(run.signature.scored_again(setup), data_checksum=now.data_checksum, split=now.split)
    return replace(anew, signature=signature)


def current(runs: Sequence[Run], catalog: Catalog, is_quiet: bool) -> list[Run]:
    """A file of the user's counts as it was in its latest run. An earlier run is replaced, or else scored anew."""

    def source(run: Run) -> Any:
        own = run.signature
        is_own = own.options.get("data") and run.samples and own.task in catalog.generation_tasks
        return (own.benchmark, own.options["data"], own.split, own.options.get("answer_field")) if is_own else id(run)

    kept = []
    for own in grouped(runs, source).values():
        latest = max(own, key=lambda run: run.date)
        fresh = [run for run in own if _labels(run) == _labels(latest)]
        commands, inputs = set(map(_command, fresh)), {digest(one.example.input) for one in latest.samples}
        kept += fresh
        for run in sorted((run for run in own if _labels(run) != _labels(latest)), key=lambda run: -run.date):
            if not any(digest(one.example.input) in inputs for one in run.samples):
                kept.append(run)  # another file of the same name
            elif _command(run) not in commands:
                commands.add(_command(run))
                kept.append(_like(run, max(fresh, key=lambda one: one.size), catalog))
        if not is_quiet:
            _warn_if_edited(latest)
    return kept


def _labels(run: Run) -> str:
    return frozen(run.signature.data_checksum, run.signature.model_checksums, run.signature.options.get("schema"))


def _command(run: Run) -> str:
    own = run.identity
    return frozen(run.model.name, run.model.arguments, own.settings, own.wording, own.draw)


def _like(run: Run, latest: Run, catalog: Catalog) -> Run:
    """It is left as it is if it was asked for another structure, or the file has changed once more."""
    ours, theirs = run.signature, latest.signature
    signature = replace(
        ours,
        options=ours.options | {name: theirs.options[name] for name in ("schema",) if name in theirs.options},
        data_checksum=theirs.data_checksum,
        model_checksums=theirs.model_checksums,
        examples_checksum=ours.examples_checksum and theirs.examples_checksum,
    )
    try:
        setup = catalog.setup(ours.task, signature.metadata())
        asked = (one.benchmark.codec.context(run.samples[0].example.input) for one in (run, latest))
        return (
            replace(_scored(run, setup), signature=signature)
            if len(set(asked)) == 1 and setup.data_checksum == theirs.data_checksum
            else run
        )
    except CocogenError:  # the file is elsewhere by now
        return run


def _scored(run: Run, setup: Task) -> Run:
    stored = {digest(one.example.input): one for one in (*run.unlabelled, *run.samples)}
    pairs = [(row, stored[digest(row.input)]) for row in setup.examples if digest(row.input) in stored]
    if not pairs:
        raise CocogenError(f"None of these rows has an input that {run.source} has answered.")
    answers = [Answer(row, one.completions, replies=one.replies) for row, one in pairs]
    samples = Scorer(setup, run.signature.think_end_token).score(answers)
    # A stored schema has no validators, and what they said of an answer still holds.
    keeps = "validators" in run.signature.model_checksums and "validators" not in setup.model_checksums
    for sample, (_, old) in zip(samples, pairs, strict=True):
        sample.statistics.update({"valid": old.statistics["valid"]} if keeps and "valid" in old.statistics else {})
    labelled = {digest(row.input) for row, _ in pairs}
    return replace(
        run,
        benchmark=setup.benchmark,
        samples=samples,
        unlabelled=[one for one in run.unlabelled if digest(one.example.input) not in labelled],
        floors=compute_floors(setup, [row for row, _ in pairs]),
        race=None,
    )


def _warn_if_edited(run: Run) -> None:
    with suppress(OSError, KeyError):
        if run.date and (path := Path(run.signature.options["data"])).is_file() and path.stat().st_mtime > run.date:
            logger.warning(
                "%s was saved after these runs. To score them on it as it is now, add --data %s.", path, path
            )

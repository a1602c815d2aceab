"""Derives a run's scores on other labels from the answers that it has."""

from collections.abc import Sequence
from dataclasses import replace

from cocogen_tasks.benchmarks.base import AnyBenchmark, main_metric
from cocogen_tasks.benchmarks.stored import content_of
from cocogen_tasks.benchmarks.with_fields import has_fields, judgements_of
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.files.checksums import digest, frozen
from cocogen_tasks.prompting.shots import Shot
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.runs.run import Race, Run, by_their_ids
from cocogen_tasks.runs.signature import OF_LABELS, Signature
from cocogen_tasks.runs.test_sets import TestSet, row_keys
from cocogen_tasks.scoring.floors import SKILL, compute_floors, skill_scale
from cocogen_tasks.scoring.scorer import Answer, Sample, Scorer

_OF_THE_ROWS = ("data", "schema", "input_field", "answer_field")


def on_labels(run: Run, labels: TestSet, declared: Task) -> Run:
    """Scores a run on the rows of `labels` that it has answered. `declared` is its task, which reads the answers."""
    split, task = labels.rows[0], task_on(labels, run, declared)
    if judgements := judgements_of(task.benchmark):
        judgements.learn_from(judgements_of(run.benchmark))
    rows = [*split.examples, *split.unlabelled]
    stored = grouped([*run.samples, *run.unlabelled, *run.gone], lambda sample: frozen(sample.example.input))
    answered = {
        row.id: (row, stored[given][min(before, len(stored[given]) - 1)])
        for row, (given, before) in zip(rows, row_keys(frozen(row.input) for row in rows), strict=True)
        if given in stored
    }
    race = run.race and _race_on(run.race, split.examples)
    if race and run.race and run.size < run.race.size:
        # A stopped run has whole rounds, and no copy of a row that it has answered takes it further.
        reached = max((size for size in race.rounds if race.first(size) <= answered.keys()), default=0)
        answered = {name: answered[name] for name in race.first(reached)}
    elif race and race.first() != answered.keys() & split.by_id.keys():
        race = None
    pairs = [answered[row.id] for row in split.examples if row.id in answered]
    taken = {id(sample) for _, sample in answered.values()}
    anew = replace(
        run,
        benchmark=labels.trained_benchmark,
        signature=_signature_on(labels, run.signature),
        samples=by_their_ids(_scored(pairs, run, labels, task)),
        unlabelled=[
            replace(answered[row.id][1], example=row, statistics={}) for row in split.unlabelled if row.id in answered
        ],
        gone=[sample for samples in stored.values() for sample in samples if id(sample) not in taken],
        floors=compute_floors(task, [row for row, _ in pairs]) if pairs and labels.is_complete else {},
        race=race,
        out_of=None if run.selection or race or len(pairs) == len(split.examples) else len(split.examples),
    )
    return replace(anew, test_set=labels, scored_on=labels.checksum, stamp="")


def task_to_read(run: Run, declared: Task, benchmark: AnyBenchmark) -> Task:
    """Gives a declared task the options of a run, and opens no file."""
    options = declared.options_in(run.signature.metadata())
    options = replace(options, vote_share=options.vote_share or benchmark.specifics.vote_share)
    return replace(declared, benchmark=benchmark, options=options)


def task_on(labels: TestSet, run: Run, declared: Task) -> Task:
    """Gives the run's task, with the stored rows in place of any file."""
    task = task_to_read(run, declared, labels.trained_benchmark)
    # Under the checksum that a job has for the same rows, their floors are measured only once.
    task.split = labels.rows[0]
    task.data_checksum = labels.signature.data_checksum if labels.is_complete else labels.checksum
    return task


def _signature_on(labels: TestSet, old: Signature) -> Signature:
    now = labels.signature
    options = {name: value for name, value in old.options.items() if name not in _OF_THE_ROWS}
    checksums = {name: value for name, value in old.model_checksums.items() if name not in OF_LABELS}
    return replace(
        old,
        split=now.split,
        data_checksum=now.data_checksum,
        options=options | {name: now.options[name] for name in _OF_THE_ROWS if name in now.options},
        model_checksums=checksums
        | {name: checksum for name, checksum in now.model_checksums.items() if name in OF_LABELS},
    )


def _scored(pairs: Sequence[tuple[Shot, Sample]], run: Run, labels: TestSet, task: Task) -> list[Sample]:
    """Reads an answer again only if its label, the schema or a validator has changed."""
    before, now = run.signature.model_checksums, labels.signature.model_checksums
    has_same_rules = all(before.get(name) == now.get(name) for name in ("schema", "validators"))
    scale, main = skill_scale(task), main_metric(task.benchmark).name
    samples, changed = [], []
    for row, old in pairs:
        content = content_of(task.benchmark, row)
        if has_same_rules and old.statistics and tuple(old.content[:2]) == content[:2]:
            skill = {SKILL: scale.statistic(old.statistics[main], row.id)}
            samples.append(replace(old, example=row, statistics=old.statistics | skill, content=content))
        else:
            changed.append((row, old))
    # A stored schema has no class, and what that made of an answer still holds.
    keeps_valid = has_same_rules or ("validators" in now and "validators" not in task.benchmark.origin.checksums)
    answers = []
    for row, old in changed:
        is_settled = not old.completions or (
            has_same_rules and has_fields(run.benchmark) and old.prediction is not None
        )
        answers.append(Answer(row, old.completions, run.structure(old) if is_settled else None, old.replies))
    scored = Scorer(task, run.signature.think_end_token).score(answers) if answers else []
    for sample, (_, old) in zip(scored, changed, strict=True):
        if keeps_valid and "valid" in old.statistics:
            sample.statistics["valid"] = old.statistics["valid"]
        samples.append(replace(sample, draw=old.draw))
    if not labels.is_complete:  # skill is measured from a floor that needs all rows
        for sample in samples:
            del sample.statistics[SKILL]
    return samples


def _race_on(race: Race, examples: Sequence[Shot]) -> Race:
    """Gives the race's rows the ids that they have now. One whose input was never stored keeps its place."""
    now = dict(
        zip(row_keys(digest(example.input) for example in examples), (example.id for example in examples), strict=True)
    )
    keys = row_keys(given for _, given in race.rows)
    rows = [(now.get(key, "") if key[0] else name, key[0]) for (name, _), key in zip(race.rows, keys, strict=True)]
    return Race(tuple(rows), race.rounds).among({name for name, _ in rows if name})

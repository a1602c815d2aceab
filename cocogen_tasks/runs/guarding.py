"""Which of a baseline's series each series of a run is held to, and on which prompts."""

from collections.abc import Sequence

import numpy as np

from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.runs.overlap import share_their_data
from cocogen_tasks.runs.pairing import Pair, pair_up
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series


def require_answers(baseline: Sequence[Series]) -> None:
    """Refuses a baseline that lacks answers, since any run would pass against it."""
    for series in baseline:
        series.require_whole()
        for run in series.runs:
            if missing := sum("missing" in sample.flags for sample in run.samples):
                raise CocogenError(f"{series} can't be a baseline: {missing} of its {run.size} answers are missing.")
            if run.samples and all(
                {"empty", "refused", "still_thinking"} & set(sample.flags) for sample in run.samples
            ):
                raise CocogenError(f"{series} can't be a baseline: none of its answers has any text.")
    if not any(run.values.get("parsed", 1) for series in baseline for run in series.runs):
        raise CocogenError(f"{baseline[0]} can't be a baseline: none of its answers could be read.")


def with_their_baselines(run: Sequence[Series], baseline: Sequence[Series], metrics: Sequence[str]) -> list[Pair]:
    # On a user's own data, one contestant may take another's place whatever its format or wording.
    is_successor = len(run) == len(baseline) == 1 and has_fields(run[0].benchmark)
    pairs = _with_the_latest(pair_up(run, baseline, same_task=not is_successor), run)
    # On a user's own data the baseline may be a whole contest, of which only the winner is run again.
    rerun = [old for _, old in pairs if has_fields(old.benchmark)]
    unmatched = [series for series in baseline if all(series is not old for _, old in pairs)]
    if missing := [series for series in unmatched if not any(share_their_data(series, old) for old in rerun)]:
        raise CocogenError(
            "\n".join(f"The baseline has {series}, which is missing from the run." for series in missing)
            + "\nTo guard one contestant alone, name it as you save: cocogen gate RUNS NAME --save-baseline FILE"
        )
    for new, old in pairs:
        if lost := [name for name in metrics if name in old.first.values and name not in new.first.values]:
            raise CocogenError(f"The baseline has {lost[0]} for {old.signature.task}, and the run does not.")
    return pairs


def _with_the_latest(pairs: list[Pair], run: Sequence[Series]) -> list[Pair]:
    """Puts a later run with other settings in an earlier one's place, since a name means its last run."""

    def contestant(series: Series) -> tuple[str, str, str]:
        return series.first.called, series.signature.task, series.first.data_key

    matched = {new for new, _ in pairs}
    for group in grouped(pairs, lambda pair: contestant(pair[0])).values():
        new, old = max(group, key=lambda pair: pair[0].date)
        later = [
            series
            for series in run
            if series not in matched and contestant(series) == contestant(new) and series.date > new.date
        ]
        if last := [series for series in later if series.date == max(other.date for other in later)]:
            pairs = [*(pair for pair in pairs if pair[0] is not new), *((series, old) for series in last)]
    return pairs


def is_unchanged(new: Series, old: Series) -> bool:
    """Says whether two series are of one model with one prompt, and have the same score on every row."""
    if new.first.version_key != old.first.version_key or new.seeds != old.seeds or new.ids != old.ids:
        return False
    shared = [metric for metric in new.first.metrics if metric.name in old.first.values]
    return all(np.allclose(new.scores_of_each(metric), old.scores_of_each(metric), atol=1e-6) for metric in shared)


def shots_key(run: Run) -> str:
    """Gives a key that is equal where each example was sent the same shots in the same task, whatever the model."""
    signature = run.signature
    options = [signature.settings.get(name) for name in ("shots", "examples", "prompts", "retriever")]
    return frozen(signature.task, options, signature.examples_checksum, signature.prompt_seed)


def _prompts(series: Series) -> set[str]:
    return set(map(shots_key, series.runs))


def on_the_same_prompts(new: Series, old: Series) -> Series:
    """Cuts a baseline down to the seeds that the run has, if the run has fewer."""
    if not _prompts(new) < _prompts(old):
        return old
    return Series(tuple(run for run in old.runs if shots_key(run) in _prompts(new)))


def share_prompts(new: Series, old: Series) -> bool:
    return _prompts(new) == _prompts(old)

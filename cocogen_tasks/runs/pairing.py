"""Which series belong together in a comparison."""

import logging
from collections.abc import Callable, Hashable, Sequence

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.runs.identity import MODEL_AND_FORMAT, UPDATES, differences
from cocogen_tasks.runs.series import Series

logger = logging.getLogger(__name__)
Pair = tuple[Series, Series]


def require_comparable(a: Series, b: Series) -> None:
    a.require_whole()
    b.require_whole()
    if found := differences(a.identity.test_set, b.identity.test_set):
        raise CocogenError(f"{a} and {b} are not comparable. They differ in {'; '.join(found)}.")


def recency(series: Series) -> tuple[float, int, float]:
    version = series.signature.task_version
    date = max(run.date for run in series.runs)
    return version if isinstance(version, int | float) else 0, series.signature.reading_version, date


def newest_versions(
    found: Sequence[Series], *, of_each_checkpoint: bool = False, quietly: bool = False
) -> list[Series]:
    """Of one command that was given again after its task or weights changed: the newest version, last asked for."""
    kept = []
    lineages = grouped(
        found, lambda one: (one.identity.key(apart_from=UPDATES), of_each_checkpoint and one.identity.model.weights)
    )
    for own in lineages.values():
        *replaced, newest = sorted(own, key=recency)
        kept.append(newest)
        for old in () if quietly else replaced:
            logger.warning("Using %s, which replaces %s.", newest.first.source, old.first.source)
    return kept


def _setting(series: Series) -> str:
    return series.identity.key(apart_from=MODEL_AND_FORMAT)


def pair_up(left: Sequence[Series], right: Sequence[Series], *, same_task: bool) -> list[Pair]:
    """Matches the series of each benchmark by as little as tells them apart. Those with no match are left out."""
    keys: list[Callable[[Series], Hashable]] = [
        lambda one: same_task and one.signature.task,
        lambda one: one.signature.task,
        lambda one: (one.signature.task, one.signature.shots),
        lambda one: (one.signature.task, frozen(one.identity.settings)),
        lambda one: (one.signature.task, frozen(one.identity.settings), one.identity.model.name),
        lambda one: (one.signature.task, _setting(one)),
        lambda one: (one.signature.task, _setting(one), one.identity.model.name),
        lambda one: (one.signature.task, _setting(one), one.model),
        lambda one: one.identity.key(apart_from=UPDATES),
    ]
    pairs = []
    for benchmark, ours in grouped(left, lambda series: series.benchmark.name).items():
        theirs = [series for series in right if series.benchmark.name == benchmark]
        for key in keys:
            a, b = grouped(ours, key), grouped(theirs, key)
            if all(len(alike) == 1 for alike in (*a.values(), *b.values())):
                pairs += [(a[name][0], b[name][0]) for name in a if name in b]
                break
    return pairs


def pair_formats(found: Sequence[Series], first: str, second: str) -> list[Pair]:
    """For each model and benchmark, the two formats under the same settings, or else the only two that there are."""
    pairs = []
    for own in grouped(found, lambda series: (series.benchmark.name, series.model)).values():
        a, b = ([series for series in own if series.signature.format == form] for form in (first, second))
        if len(a) == len(b) == 1:
            pairs.append((a[0], b[0]))
        else:
            pairs += [(x, y) for x in a for y in b if _setting(x) == _setting(y)]
    return pairs


def pair_runs(left: Sequence[Series], right: Sequence[Series]) -> list[Pair]:
    """Of two sides that a user has named. It is an error if none belong together."""
    left, right = newest_versions(left), newest_versions(right)
    if pairs := pair_up(left, right, same_task=False):
        return pairs
    require_comparable(left[0], right[0])
    held = "".join(f"\n  {name}: {series}" for name, side in (("A", left), ("B", right)) for series in side)
    raise CocogenError(f"It is not clear which runs to pair. Choose with --task, or give subfolders.{held}")


def suites(found: Sequence[Series]) -> list[list[Series]]:
    """One model's runs in one format under one setting, at most one for each benchmark."""

    def setting(series: Series) -> str:
        own = series.identity.settings | {"shots": bool(series.signature.shots)}
        # These have a default for each benchmark.
        shared = {name: own[name] for name in own if name not in ("max_gen_toks", "vote_share", "learned")}
        shared = {name: value for name, value in shared.items() if not name.endswith("_model")}
        return repr((series.model, series.signature.format, series.signature.is_own_data, sorted(shared.items())))

    result = []
    for alike in grouped(found, setting).values():
        if len({series.benchmark.name for series in alike}) == len(alike):
            result.append(alike)
            continue
        for part in grouped(alike, lambda series: series.signature.shots).values():
            by_benchmark = grouped(part, lambda series: series.benchmark.name)
            result += [part] if len(by_benchmark) == len(part) else [[series] for series in part]
    return result

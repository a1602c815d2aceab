"""Which series belong together in a comparison."""

from collections.abc import Callable, Hashable, Sequence

from cocogen_tasks.benchmarks.base import variants_of
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.runs.overlap import lined_up, share_their_data
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.signature import Facts, differences

Pair = tuple[Series, Series]
#: What two series of one task may share, from the surest sign that they belong together to the weakest.
_SIGNS: list[Callable[[Series], Hashable]] = [
    lambda series: (series.first.called, series.first.version_key, series.setting),
    lambda series: (
        series.first.called,
        frozen(series.signature.settings, series.first.model.arguments),
        series.first.selection,
    ),
    lambda series: (series.first.called, frozen(series.signature.settings, series.first.model.arguments)),
    lambda series: (series.first.called, frozen(series.signature.settings)),
    lambda series: (series.first.called, series.signature.shots),
    lambda series: series.first.called,
    lambda series: (series.first.model.name, frozen(series.signature.settings)),
]


def _examples(series: Series) -> Facts:
    return series.signature.test_set | {"test ids": f"{series.first.size} examples, {series.first.test_ids[:12]}"}


def require_comparable(a: Series, b: Series) -> None:
    a.require_whole()
    b.require_whole()
    if found := differences(_examples(a), _examples(b)):
        raise CocogenError(f"{a} and {b} are not comparable. They differ in {'; '.join(found)}.")


def pair_up(left: Sequence[Series], right: Sequence[Series], *, same_task: bool) -> list[Pair]:
    """Matches the series of each test set. Those with no match are left out."""
    pairs = []
    for benchmark, series in grouped(left, lambda entry: entry.benchmark.name).items():
        theirs = [entry for entry in right if entry.benchmark.name == benchmark]
        by_data = list(grouped(series, lambda entry: frozen(entry.signature.test_set)).values())
        for ours in by_data:
            related = [entry for entry in theirs if share_their_data(ours[0], entry)]
            # Two test sets that have nothing to do with each other are paired for the error that says so.
            pairs += _matched(ours, related or (theirs if len(by_data) == 1 else []), same_task)
    return sorted(pairs, key=lambda pair: left.index(pair[0]))


def _matched(ours: list[Series], theirs: list[Series], same_task: bool) -> list[Pair]:
    """Matches by name first. Other models are matched only where the task and its settings leave no choice."""
    if len(ours) == len(theirs) == 1 and not same_task:
        return [(ours[0], theirs[0])]
    pairs: list[Pair] = []

    def match(sign: Callable[[Series], Hashable], among_all: bool) -> None:
        taken = {series for pair in pairs for series in pair}
        a, b = (
            grouped(
                (series for series in side if among_all or series not in taken),
                lambda series: (series.signature.task, sign(series)),
            )
            for side in (ours, theirs)
        )
        found = [(a[key][0], b[key][0]) for key in a if len(a[key]) == len(b.get(key, ())) == 1]
        pairs.extend(pair for pair in found if not taken & set(pair))

    for sign in _SIGNS:
        match(sign, among_all=False)
    for sign in (
        lambda series: frozen(series.signature.settings),
        lambda series: series.signature.shots,
        lambda _: None,
    ):
        match(sign, among_all=True)
    return pairs


def formats_of(found: Sequence[Series]) -> dict[Series, str]:
    """Gives each series its format. A variant, such as `text_goal`, counts as `text` where that itself was not run."""
    present = {(series.model, series.setting, series.signature.format) for series in found}
    formats = {}
    for series in found:
        form = series.signature.format
        usual = variants_of(series.benchmark).get(form)
        formats[series] = usual if usual and (series.model, series.setting, usual) not in present else form
    return formats


def pair_formats(found: Sequence[Series], first: str, second: str) -> list[Pair]:
    """Pairs two formats for each model and benchmark: under the same settings, or else the only two there are."""
    pairs, formats = [], formats_of(found)
    for group in grouped(found, lambda series: (series.benchmark.name, series.model)).values():
        a = [series for series in group if first in (series.signature.format, formats[series])]
        b = [series for series in group if second in (series.signature.format, formats[series]) and series not in a]
        if len(a) == len(b) == 1:
            pairs.append((a[0], b[0]))
        else:
            pairs += [(x, y) for x in a for y in b if x.setting == y.setting]
    return pairs


def pair_runs(left: Sequence[Series], right: Sequence[Series]) -> list[Pair]:
    """Pairs the series of two sides that a user has named. It is an error if none belong together."""
    if pairs := pair_up(left, right, same_task=False):
        return pairs
    require_comparable(*on_shared_rows((left[0], right[0])))
    held = "".join(f"\n  {name}: {series}" for name, side in (("A", left), ("B", right)) for series in side)
    raise CocogenError(f"It is not clear which runs to pair. Name a contestant on each side, or give --task.{held}")


def on_shared_rows(pair: Pair) -> Pair:
    """Puts a pair on the rows that both have, with a note if the data of one has been edited since the other."""
    a, b, rows = lined_up(*pair)
    if rows and (rows.new or rows.changed or rows.gone):
        note = f"their data differs, so they are compared on the {rows.compared:,} rows that are the same in both"
        a = a.changed(notes=(*a.first.notes, note))
    return a, b


def suites(found: Sequence[Series]) -> list[list[Series]]:
    """Groups series into suites, each of one model in one format and setting, with at most one for each benchmark."""
    formats = formats_of(found)

    def setting(series: Series) -> str:
        settings = series.signature.settings | {"shots": bool(series.signature.shots)}
        # These have a default for each benchmark.
        shared = {name: settings[name] for name in settings if name not in ("max_gen_toks", "vote_share", "learned")}
        shared = {name: value for name, value in shared.items() if not name.endswith("_model")}
        return repr((series.model, formats[series], series.signature.is_own_data, sorted(shared.items())))

    def split(alike: list[Series], keys: list[Callable[[Series], Hashable]]) -> list[list[Series]]:
        if len({series.benchmark.name for series in alike}) == len(alike):
            return [alike]
        return [suite for part in grouped(alike, keys[0]).values() for suite in split(part, keys[1:])]

    keys: list[Callable[[Series], Hashable]] = [
        lambda series: bool(series.first.selection),
        lambda series: series.signature.shots,
        id,
    ]
    return [suite for alike in grouped(found, setting).values() for suite in split(alike, keys)]

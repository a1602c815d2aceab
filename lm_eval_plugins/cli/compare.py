from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cocogen_tasks.core.errors import CocogenError
from lm_eval_plugins.cli import flags, output
from lm_eval_plugins.cli.help import CommandWithExample

if TYPE_CHECKING:
    from cocogen_tasks.statistics.comparison import Comparison
    from cocogen_tasks.statistics.named_pairs import OverTasks


class CompareCommand(CommandWithExample):
    """Lets `--formats` take any number of words, as in `--formats code text json`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        joined: list[str] = []
        for argument in args:
            named = joined[-1].split(",") if joined[-2:-1] == ["--formats"] else []
            # After two formats, a word that is a path is a run.
            is_path = len(named) >= 2 and ("/" in argument or Path(argument).exists())
            if named and not argument.startswith("-") and not is_path:
                joined[-1] += f",{argument}"
            else:
                joined.append(argument)
        return super().parse_args(ctx, joined)


@flags.with_task_options
def compare(
    paths: Annotated[list[Path], typer.Argument(help="Two folders or files, or one folder and two contestants in it.")],
    formats: Annotated[
        list[str] | None, typer.Option(help="Two or more formats. Each is compared with the first, model by model.")
    ] = None,
    task: flags.Tasks = None,
    metric: flags.Metrics = None,
    as_json: flags.AsJson = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Say whether two runs, or two formats, differ by more than noise."""
    from cocogen_tasks.core.grouping import grouped
    from cocogen_tasks.report.change_tables import change_table
    from cocogen_tasks.runs.changes import changes_between
    from cocogen_tasks.runs.pairing import on_shared_rows, pair_formats
    from cocogen_tasks.statistics import named_pairs
    from lm_eval_plugins.harness.catalog import Catalog
    from lm_eval_plugins.harness.stored_runs import StoredRuns, within

    stored, names = (
        StoredRuns(Catalog(include_path), flags.comma_separated(task), metadata),
        flags.comma_separated(formats),
    )
    paths = within(*paths) if len(paths) == 3 and not names else paths
    if len(names) > 1:
        every, pairs = stored.read(paths)[0], []
        for other in dict.fromkeys(names[1:]):
            if not (found := pair_formats(every, names[0], other)):
                held = "\n".join(f"  {series.signature.format}: {series}" for series in every)
                raise CocogenError(f"No model has both {names[0]} and {other} under the same settings:\n{held}")
            pairs += found
        paired = {series for pair in pairs for series in pair}
        left_over = [series for series in every if series.signature.format in names and series not in paired]
        pairs = list(map(on_shared_rows, pairs))
    elif len(paths) == 2 and not names:
        pairs, left_over = stored.pairs(*paths)
    else:
        raise CocogenError("Give two runs, or --formats with two or more formats, as in --formats code text.")
    output.warn(f"{series} has nothing to be compared with." for series in left_over)
    comparisons, pooled = named_pairs.compare(pairs, flags.comma_separated(metric))
    if as_json:
        changes = [change.to_json() for pair in pairs for change in changes_between(*pair)]
        over_tasks = [named_pairs.over_tasks_json(*group) for group in pooled]
        tests = [comparison.to_json() for comparison in comparisons]
        output.print_json({"comparisons": tests, "pooled": over_tasks, "changes": changes})
        return
    for (a, b), rows in grouped(comparisons, lambda comparison: (comparison.a, comparison.b)).items():
        _print_pair(rows)
        if changed := changes_between(a, b):
            output.print_titled(change_table(changed, "A", "B", a.name))
    if several := [(mean, parts) for mean, parts in pooled if len(parts) > 1]:
        _print_pooled(several)


def _print_pair(comparisons: "list[Comparison]") -> None:
    from cocogen_tasks.core.notes import counted, interval, p_value, score
    from cocogen_tasks.report.tables import visible
    from cocogen_tasks.statistics.named_pairs import RULE

    a, b = comparisons[0].a, comparisons[0].b
    for name, side in (("A", a), ("B", b)):
        asked = f"{counted(len(side.runs), 'seed')}, {counted(side.prompts, 'prompt')}"
        print(visible(f"{name}: {side.name}, {side.signature.task}, {counted(side.first.size, 'example')}, {asked}"))
    rows = [
        (
            comparison.metric.name,
            *(score(side.value(comparison.metric.name), side.deviation(comparison.metric.name)) for side in (a, b)),
            f"{comparison.difference.value:+.3f}",
            interval(comparison.difference.interval),
            p_value(comparison.difference.p_value),
            p_value(comparison.p_adjusted),
            _verdict(comparison, comparison.depends_on_reading),
        )
        for comparison in comparisons
    ]
    output.print_table(("metric", "A", "B", "A - B", "95% interval", "p", "p (Holm)", "better"), rows)
    print(f"± is the standard deviation over seeds. {RULE}")
    leading = [
        comparison for comparison in comparisons if comparison.metric.name in a.benchmark.headline
    ] or comparisons
    notes = [*(note for comparison in leading for note in comparison.reading_notes), *comparisons[0].notes]
    print("".join(f"Note: {visible(note.text)}.\n" for note in notes))


def _verdict(comparison: "Comparison", depends_on_reading: bool) -> str:
    said = comparison.better.upper() if comparison.better else "within noise"
    return f"{said}, depends on reading" if depends_on_reading else said


def _print_pooled(pooled: "list[OverTasks]") -> None:
    from cocogen_tasks.core.notes import interval, p_value
    from cocogen_tasks.prompting.planning import span

    rows = []
    for mean, parts in pooled:
        shots, gap = span([part.a.signature.shots or 0 for part in parts]), mean.difference
        test = f"{gap.value:+.3f}", interval(gap.interval), p_value(gap.p_value), p_value(mean.p_adjusted)
        said = _verdict(mean, any(part.depends_on_reading for part in parts))
        rows.append((*(side.name for side in mean.sides), str(len(parts)), shots, *test, said))
    print("Over all tasks")
    output.print_table(("A", "B", "tasks", "shots", "skill, A - B", "95% interval", "p", "p (Holm)", "better"), rows)
    print("This is the mean difference in skill, with the same weight for each task.")

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cocogen_tasks.errors import CocogenError
from lm_eval_plugins.cli import flags, output

if TYPE_CHECKING:
    from cocogen_tasks.results.comparison import Comparison


@flags.with_task_options
def compare(
    paths: Annotated[list[Path], typer.Argument(help="A and B: output folders, or completion files with --task.")],
    formats: Annotated[tuple[str, str] | None, typer.Option(help="Compare these two formats, for each model.")] = None,
    task: flags.Tasks = None,
    metric: flags.Metrics = None,
    as_json: flags.Json = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Differences (A minus B), 95% intervals and paired p-values: of two runs, or of two formats."""
    from cocogen_tasks.results import comparison
    from cocogen_tasks.results.series import pair_formats
    from lm_eval_plugins.catalog import Catalog
    from lm_eval_plugins.inputs import Inputs

    inputs = Inputs(Catalog(include_path or ()), flags.listed(task), metadata)
    if formats:
        found = inputs.read(paths)[0]
        if not (pairs := pair_formats(found, *formats)):
            held = "\n".join(f"  {series.signature.format}: {series}" for series in found)
            raise CocogenError(f"No model has both {formats[0]} and {formats[1]} under the same settings:\n{held}")
        found = [series for series in found if series.signature.format in formats]
    elif len(paths) == 2:
        pairs, found = inputs.pairs(*paths)
    else:
        raise CocogenError("Give two runs, or --formats with two formats, as in --formats code text.")
    paired = [series for pair in pairs for series in pair]
    output.warn(f"{series} has nothing to be compared with." for series in found if series not in paired)
    comparisons = comparison.compare(pairs, flags.listed(metric))
    if as_json:
        output.print_json({"comparisons": [one.to_json() for one in comparisons]})
        return
    for pair in pairs:
        if own := [one for one in comparisons if (one.a, one.b) == pair]:
            _print_pair(own)
    print("± is the standard deviation over seeds. Holm's correction covers all rows above.")


def _print_pair(own: "list[Comparison]") -> None:
    from cocogen_tasks.report.numbers import interval, p_value, score

    a, b = own[0].a, own[0].b
    for name, side in (("A", a), ("B", b)):
        print(output.printable(f"{name}: {side}, {len(side.runs)} seed{'s' * (len(side.runs) > 1)}"))
    rows = [
        (
            one.metric.name,
            *(score(side.value(one.metric.name), side.deviation(one.metric.name)) for side in (a, b)),
            f"{one.difference.value:+.3f}",
            interval(one.difference.interval),
            p_value(one.difference.p_value),
            p_value(one.p_adjusted),
            one.better.upper() if one.better else "within noise",
        )
        for one in own
    ]
    output.print_table(("metric", "A", "B", "A - B", "95% interval", "p", "p (Holm)", "better"), rows)
    print(output.printable("".join(f"Note: {note}.\n" for note in own[0].notes)))

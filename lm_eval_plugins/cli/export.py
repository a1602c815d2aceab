import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cocogen_tasks.core.errors import CocogenError, refuse_unknown
from lm_eval_plugins.cli import flags, output

if TYPE_CHECKING:
    from cocogen_tasks.runs.series import Series
    from lm_eval_plugins.harness.stored_runs import StoredRuns


@flags.with_task_options
def export(
    run: Annotated[Path, typer.Argument(help="An output folder, or a completion file with --task.")],
    contestant: flags.ContestantName = None,
    target: Annotated[
        Path,
        typer.Option(
            "--output", "-o", help="A folder, or one .tsv or .jsonl file. For a prompt or a triage, its file."
        ),
    ] = Path(),
    kind: Annotated[str, typer.Option("--to", help="submission, prompt, or triage.")] = "submission",
    form: Annotated[
        str | None, typer.Option("--format", help="Export only this format. For a prompt, the default is the best one.")
    ] = None,
    metric: Annotated[str | None, typer.Option(help="The metric that decides which prompt is the best.")] = None,
    precision: Annotated[float | None, typer.Option(help="For a triage: as in `cocogen triage`.")] = None,
    checkers: flags.Checkers = None,
    task: flags.Tasks = None,
    as_json: flags.AsJson = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Write the prompt or the triage that was measured, or the files that the benchmarks' official scorers take."""
    from cocogen_tasks.files.text import write_text
    from cocogen_tasks.runs.completions import under_leaderboard_protocol
    from lm_eval_plugins.harness.catalog import Catalog
    from lm_eval_plugins.harness.stored_runs import StoredRuns

    inputs = StoredRuns(Catalog(include_path), flags.comma_separated(task), metadata)
    refuse_unknown("--to value", [kind], ("submission", "prompt", "triage"))
    if kind == "triage":
        if form or metric:
            raise CocogenError("--format and --metric choose a prompt. For a triage, name its contestant.")
        path = target / "triage.json" if target.is_dir() else target
        _export_triage(run, contestant, flags.comma_separated(checkers), precision, inputs, path, as_json)
        return
    if precision is not None or checkers:
        raise CocogenError("--precision and --checkers are those of a triage. Give them with --to triage.")
    every = inputs.series(run / (contestant or ""))
    if kind == "prompt":
        _export_prompt(every, form, metric, inputs, target / "prompt.json" if target.is_dir() else target, as_json)
        return
    if metric:
        raise CocogenError("--metric chooses a prompt. Give it with --to prompt.")
    refuse_unknown(
        "format of these runs:", filter(None, [form]), dict.fromkeys(entry.signature.format for entry in every)
    )
    found = [
        series
        for series in every
        if series.first.benchmark.origin.submission and form in (None, series.signature.format)
    ]
    if not found:
        raise CocogenError(
            f"{run} holds only runs of benchmarks that have no leaderboard file. For a prompt, give --to prompt."
        )
    for series in found:
        series.require_samples()
    runs = [run for series in found for run in series.runs]
    if (is_file := target.suffix.lower() in (".tsv", ".jsonl")) and len(runs) > 1:
        raise CocogenError(f"{run} holds {len(runs)} runs. Give a folder as --output, or choose one with --task.")
    files: dict[Path, str] = {}
    for chosen in runs:
        setup = inputs.setup_of(chosen)
        if setup.data_checksum != chosen.signature.data_checksum:
            raise CocogenError(f"{chosen.source} was generated from other data than is here. Check COCOGEN_DATA_DIR.")
        assert chosen.benchmark.origin.submission
        # An unreadable answer keeps what its query showed.
        answers = {
            sample.example.id: chosen.structure(sample) or setup.benchmark.nothing(sample.example.input)
            for sample in chosen.samples
            if sample.prediction is not None or not chosen.benchmark.origin.submission.may_lack_rows
        }
        whole = under_leaderboard_protocol(setup)
        seed = "" if chosen.signature.seed is None else f"-seed-{chosen.signature.seed}"
        name = re.sub(r"[^\w.-]+", "_", f"{chosen.signature.task}-{chosen.label[-100:]}{seed}")
        path = target if is_file else target / f"{name}{chosen.benchmark.origin.submission.suffix}"
        path = path.with_stem(f"{name}-{len(files)}") if any(path in (old, old.parent) for old in files) else path
        if path.resolve() == run.resolve():
            raise CocogenError(f"{path} is the run itself. Choose another --output.")
        written = chosen.benchmark.origin.submission.write(whole.split, answers)
        if isinstance(written, dict) and is_file:
            raise CocogenError(f"The scorer of {chosen.benchmark.name} takes several files. Give a folder as --output.")
        files |= {path / name: text for name, text in written.items()} if isinstance(written, dict) else {path: written}
        if absent := len(whole.split.examples) - len(chosen.samples):
            output.warn([f"{path}: {absent} of {len(whole.split.examples)} examples were not run, and are left empty."])
        output.warn(
            f"{path}: {note}." for note in chosen.benchmark.origin.submission.objections(chosen.signature.options)
        )
    for path, text in files.items():
        write_text(path, text)
    _print_paths(list(files), as_json)


def _export_triage(
    folder: Path,
    contestant: str | None,
    checkers: list[str],
    precision: float | None,
    stored: "StoredRuns",
    path: Path,
    as_json: bool,
) -> None:
    from cocogen_tasks.files.text import write_text
    from cocogen_tasks.statistics.contest import Question
    from cocogen_tasks.statistics.triage import USUAL_PRECISION
    from lm_eval_plugins.exporting import export_cautions
    from lm_eval_plugins.triaging import Triaged

    aim = USUAL_PRECISION if precision is None else precision
    done = Triaged.of(stored.series(folder), stored, contestant, checkers, aim, Question())
    if not (measured := done.measured()).rule.threshold:
        raise CocogenError(" ".join(["This triage would accept nothing.", *measured.summary]))
    write_text(path, measured.to_text())
    output.tell(output.printable(" ".join(measured.summary)))
    for source in dict.fromkeys([done.sorting.answerer, *done.sorting.checkers]):
        if (asked := measured.asked[source.name]).has_requests:
            output.warn(f"{source.name}: {text}" for text in export_cautions(asked.prompts[0], source.run))
        else:
            output.warn([f"{source.name} has no prompt, so your program must get its reply in its own way."])
    _print_paths([path], as_json)


def _print_paths(paths: list[Path], as_json: bool) -> None:
    if as_json:
        output.print_json({"files": list(map(str, paths))})
    else:
        print(*paths, sep="\n")


def _export_prompt(
    found: "list[Series]", form: str | None, metric: str | None, stored: "StoredRuns", path: Path, as_json: bool
) -> None:
    from cocogen_tasks.benchmarks.base import main_metric
    from cocogen_tasks.files.text import write_text
    from lm_eval_plugins.exporting import best_series, export_cautions, measured_prompt

    series = best_series(found, form, metric)
    write_text(path, (measured := measured_prompt(series, stored)).to_text())
    metric = metric or main_metric(series.benchmark).name
    scored = f"{metric} {series.first.values[metric]:.3f}"
    if (prompts := len(set(series.prompt_of_each))) > 1:
        said = f"This is the first of the {prompts} prompts of {series}, which together have {scored}."
    else:
        said = f"This is the prompt of {series}, seed {series.seeds[0]}, with {scored}."
    output.tell(output.printable(said))
    output.warn(export_cautions(measured, series.first))
    if votes := series.signature.options.get("votes"):
        output.warn([f"That score is of {votes} votes, and a request of this prompt gives one."])
    _print_paths([path], as_json)

import re
from pathlib import Path
from typing import Annotated

import typer

from cocogen_tasks.core.errors import CocogenError
from lm_eval_plugins.cli import flags, output


@flags.with_task_options
def export(
    run: Annotated[Path, typer.Argument(help="An output folder, or a completion file with --task.")],
    target: Annotated[Path, typer.Option("--output", "-o", help="A folder, or for one run a .tsv file.")] = Path(),
    task: flags.Tasks = None,
    as_json: flags.Json = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Write the files that the benchmarks' official scorers take."""
    from cocogen_tasks.files.text import write_text
    from cocogen_tasks.results.completions import under_leaderboard_protocol
    from lm_eval_plugins.harness.catalog import Catalog
    from lm_eval_plugins.harness.stored_runs import StoredRuns

    inputs = StoredRuns(Catalog(include_path), flags.listed(task), metadata)
    found = [series for series in inputs.series(run) if series.first.code.submission]
    if not found:
        raise CocogenError(f"{run} holds only runs of benchmarks that have no leaderboard file.")
    for series in found:
        series.require_samples()
    runs = [inputs.with_predictions(one) for series in found for one in series.runs]
    if (is_file := target.suffix.lower() == ".tsv") and len(runs) > 1:
        raise CocogenError(f"{run} holds {len(runs)} runs. Give a folder as --output, or choose one with --task.")
    files: dict[Path, str] = {}
    for one in runs:
        setup = inputs.setup_of(one)
        if setup.data_checksum != one.signature.data_checksum:
            raise CocogenError(f"{one.source} was generated from other data than is here. Check COCOGEN_DATA_DIR.")
        # An unreadable answer keeps what its query showed.
        answers = {
            sample.example.id: one.structure(sample) or setup.benchmark.nothing(sample.example.input)
            for sample in one.samples
        }
        whole = under_leaderboard_protocol(setup)
        seed = "" if one.signature.seed is None else f"-seed-{one.signature.seed}"
        name = re.sub(r"[^\w.-]+", "_", f"{one.signature.task}-{one.label[-100:]}{seed}")
        path = target if is_file else target / f"{name}.tsv"
        path = path.with_stem(f"{name}-{len(files)}") if path in files else path
        if path.resolve() == run.resolve():
            raise CocogenError(f"{path} is the run itself. Choose another --output.")
        assert one.code.submission
        files[path] = one.code.submission.write(whole.split, answers)
        if absent := len(whole.split.examples) - len(answers):
            output.warn([f"{path}: {absent} of {len(whole.split.examples)} examples were not run, and are left empty."])
        output.warn(f"{path}: {note}." for note in one.code.submission.objections(one.signature.options))
    for path, text in files.items():
        write_text(path, text)
    if as_json:
        output.print_json({"files": list(map(str, files))})
    else:
        print(*files, sep="\n")

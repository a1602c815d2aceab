import re
from pathlib import Path
from typing import Annotated

import typer

from cocogen_tasks.errors import CocogenError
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
    """Write the TSV files that the ProPara and ExplaGraphs leaderboards take."""
    from cocogen_tasks.files.text import write_text
    from cocogen_tasks.results.scoring import structure_of
    from cocogen_tasks.results.submissions import WITH_LEADERBOARD, under_leaderboard_protocol, write_submission
    from lm_eval_plugins.catalog import Catalog
    from lm_eval_plugins.inputs import Inputs

    inputs = Inputs(Catalog(include_path or ()), flags.listed(task), metadata)
    found = [series for series in inputs.series(run) if series.benchmark.name in WITH_LEADERBOARD]
    if not found:
        raise CocogenError(f"{run} has no run of ProPara or ExplaGraphs. proScript has no leaderboard.")
    for series in found:
        series.require_samples()
    runs = [one for series in found for one in series.runs]
    if (is_file := target.suffix.lower() == ".tsv") and len(runs) > 1:
        raise CocogenError(f"{run} holds {len(runs)} runs. Give a folder as --output, or choose one with --task.")
    files: dict[Path, str] = {}
    for one in runs:
        setup = inputs.setup_of(one)
        if setup.data_checksum != one.signature.data_checksum:
            raise CocogenError(f"{one.source} was generated from other data than is here. Check COCOGEN_DATA_DIR.")
        # An unreadable answer keeps the stance that its query showed.
        answers = {
            sample.example.id: structure_of(setup, sample) or setup.benchmark.nothing(sample.example.input)
            for sample in one.samples
        }
        whole = under_leaderboard_protocol(setup)
        seed = "" if one.signature.seed is None else f"-seed-{one.signature.seed}"
        name = re.sub(r"[^\w.-]+", "_", f"{one.signature.task}-{one.model[-100:]}{seed}")
        path = target if is_file else target / f"{name}.tsv"
        path = path.with_stem(f"{name}-{len(files)}") if path in files else path
        if path.resolve() == run.resolve():
            raise CocogenError(f"{path} is the run itself. Choose another --output.")
        files[path] = write_submission(whole, answers)
        if absent := len(whole.split.examples) - len(answers):
            output.warn([f"{path}: {absent} of {len(whole.split.examples)} examples were not run, and are left empty."])
        if one.signature.stance == "gold":
            output.warn([f"{path}: the model was shown the true stances, which the leaderboard does not allow."])
    for path, text in files.items():
        write_text(path, text)
    output.print_json({"files": list(map(str, files))}) if as_json else print(*files, sep="\n")

"""Writes the YAML files that only name a benchmark and a format. A test fails when they are out of date."""

from pathlib import Path

from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.formats import notations

FOLDER = Path(__file__).parents[1] / "lm_eval_plugins/tasks"
MARK = "# Written by scripts/write_tasks.py.\n"
TASK = """\
task: {task}
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: {benchmark}
format: {format}
metadata:
  version: {version}
"""
SAMPLE = "include: {task}.yaml\ntask: {sample}\nsample: true\nnum_fewshot: {shots}\n"
GROUP = """\
group: cocogen_formats
task:
{tasks}aggregate_metric_list:
  - metric: skill
    weight_by_size: false
metadata:
  version: 5
"""


def files() -> dict[str, str]:
    written, everywhere = {}, []
    for benchmark in BENCHMARKS.values():
        formats = {name: name for name in notations.built_in()}
        formats |= {kind().name: f"!function {kind.__module__}.{kind.__name__}" for kind in benchmark.formats}
        for name, reference in formats.items():
            task = f"cocogen_{benchmark.name}" + ("" if name == "code" else f"_{name}")
            written[task] = TASK.format(
                task=task, benchmark=benchmark.name, format=reference, version=benchmark.version
            )
            notation = notations.built_in().get(name)
            if not has_fields(benchmark) and not (notation and notation.is_call):
                everywhere.append(task)
            if notation and benchmark.origin.sample:
                sample = task.replace("cocogen_", "cocogen_sample_")
                pool = len(next(benchmark.origin.sample.rglob("train.jsonl")).read_text(encoding="utf-8").splitlines())
                written[sample] = SAMPLE.format(task=task, sample=sample, shots=min(pool - 2, 5))
    written["cocogen_formats"] = GROUP.format(tasks="".join(f"  - {task}\n" for task in everywhere))
    return {f"{name}.yaml": MARK + text for name, text in written.items()}


if __name__ == "__main__":
    for name, text in files().items():
        (FOLDER / name).write_text(text, encoding="utf-8")

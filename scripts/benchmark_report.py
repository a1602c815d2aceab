"""Times the leaderboard and the report of many models on the paper's whole splits, as code and as text.

With `--against`, a checkout of another commit does the same in the same run, on logs of its own of the same answers.
Three stand-in models answer, each with more of another example's answers than the last. The rest are their copies.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

GROUPS = ["cocogen", "cocogen_text"]
STAND_INS = 3


def write_answers(file: Path) -> None:
    from lm_eval_plugins.harness.catalog import Catalog

    catalog, draw = Catalog(), random.Random(0)
    answers: list[dict[str, str]] = [{} for _ in range(STAND_INS)]
    for task in catalog.expand(GROUPS):
        setup = catalog.setup(task)
        golds = {one.id: setup.format.target(one.input, one.gold) for one in setup.split.examples}
        others = list(golds.values())
        for number, own in enumerate(answers, 1):
            for name, gold in golds.items():
                own[f"{task}/{name}"] = draw.choice(others) if draw.random() < number / (STAND_INS + 1) else gold
    file.write_text(json.dumps(answers))


def write_runs(answers: Path, folder: Path, models: int) -> None:
    """Through the harness alone, so that any commit can do it."""
    from lm_eval import simple_evaluate
    from lm_eval.api.model import LM
    from lm_eval.loggers import EvaluationTracker

    class StandIn(LM):
        loglikelihood = loglikelihood_rolling = None

        def generate_until(self, requests: list[Any]) -> list[str]:
            return [self.answers[f"{request.task_name}/{request.doc['id']}"] for request in requests]

    for number, own in enumerate(json.loads(answers.read_text())):
        model, tracker = StandIn(), EvaluationTracker(output_path=str(folder / str(number)))
        model.answers = own
        results = simple_evaluate(model, {"model": f"model-{number}"}, GROUPS, evaluation_tracker=tracker)
        samples = results.pop("samples")
        tracker.save_results_aggregated(results, samples)
        for task, logged in samples.items():
            tracker.save_results_samples(task, logged)
    for number in range(STAND_INS, models):
        copy = shutil.copytree(folder / str(number % STAND_INS), folder / str(number), copy_function=os.link)
        for file in copy.rglob("results_*.json"):
            text = file.read_text().replace(f"model-{number % STAND_INS}", f"model-{number}")
            file.unlink()
            file.write_text(text)


def measure(checkout: Path, folder: Path, *arguments: object) -> tuple[float, float]:
    """Seconds and gigabytes, start-up included."""
    start = time.perf_counter()
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    with tempfile.TemporaryFile("w+") as log:
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read()[-3000:])
    return time.perf_counter() - start, usage.ru_maxrss / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=30)
    parser.add_argument("--against", type=Path)
    parser.add_argument("--write-runs", nargs=2, type=Path, help=argparse.SUPPRESS)
    flags, script = parser.parse_args(), Path(__file__).resolve()
    if flags.write_runs:
        write_runs(*flags.write_runs, flags.models)
        return
    ours: dict[str, float] = {}
    for checkout in filter(None, (script.parents[1], flags.against)):
        with tempfile.TemporaryDirectory() as name:
            write_answers((folder := Path(name)) / "answers.json")
            measure(checkout, folder, script, "--models", flags.models, "--write-runs", "answers.json", "runs")
            for command, file in (("leaderboard", "table.md"), ("report", "report.html")):
                seconds, memory = measure(checkout, folder, "-m", "lm_eval_plugins.cli", command, "runs", "-o", file)
                size, share = (folder / file).stat().st_size / 1e6, ours.setdefault(command, seconds) / seconds
                figures = f"{seconds:.0f} s, {memory:.2f} GB, a file of {size:.1f} MB; we take {share:.2f} of that time"
                print(f"{checkout.name}: {command}: {figures}", flush=True)


if __name__ == "__main__":
    main()

"""What both kinds of training ask of transformers' Trainer."""

import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.stored import checksum_of_examples
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.prompting.shots import Shot, shuffled
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.training.folder import TrainingFolder


@dataclass(frozen=True)
class Recipe:
    model: str
    epochs: float
    learning_rate: float
    batch_size: int
    seed: int
    #: The number of training examples, or None for all.
    size: int | None = None
    bf16: bool = False
    save_steps: int = 200

    def examples(self, setup: Task) -> list[Shot]:
        """Picks the training examples. With the same seed, a smaller subset is the start of a larger one."""
        if self.size is not None and not 1 <= self.size <= len(setup.pool):
            raise CocogenError(f"--size must be from 1 to {len(setup.pool)}, the number of training examples.")
        return shuffled(setup.pool, self.seed)[: self.size]

    def arguments(self, folder: TrainingFolder) -> dict[str, Any]:
        import torch

        return {
            "output_dir": str(folder.checkpoints),
            "num_train_epochs": self.epochs,
            "learning_rate": self.learning_rate,
            "per_device_train_batch_size": self.batch_size,
            "seed": self.seed,
            "bf16": self.bf16,
            "use_cpu": not (torch.cuda.is_available() or torch.backends.mps.is_available()),
            "save_steps": self.save_steps,
            "save_total_limit": 2,
            "logging_steps": 50,
            "disable_tqdm": False,
            "report_to": "none",
        }


def train(
    setup: Task,
    recipe: Recipe,
    output: Path,
    settings: dict[str, Any],
    build: Callable[[TrainingFolder], Any],
    assess: Callable[[Any], dict[str, Any]],
) -> dict[str, Any]:
    """Runs the trainer that `build` gives, from the last checkpoint if there is one, and returns the results."""
    data = checksum_of_examples(setup.benchmark, recipe.examples(setup), setup.split.rules)
    recorded = {name: value for name, value in asdict(recipe).items() if name != "save_steps"}
    folder = TrainingFolder(output, {"task": setup.name, "data": data, **recorded, **settings})
    is_main = os.environ.get("RANK", "0") == "0"
    with folder.opened(is_main) as results, redirect_stdout(sys.stderr):  # the trainer prints its log
        if results is not None:
            return results
        trainer = build(folder)
        outcome = trainer.train(resume_from_checkpoint=folder.last_checkpoint())
        trainer.save_model(str(output))
        results = {"steps": outcome.global_step, "unpublished_files": setup.unpublished_files}
        if is_main:
            results |= assess(trainer)
            folder.finish(results)
        return results

"""The one display of an experiment's progress, and quiet for all else that the harness would print."""

import io
import logging
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from cocogen_tasks.core.notes import dollars
from cocogen_tasks.core.replies import Reply
from cocogen_tasks.report.tables import visible
from lm_eval_plugins.running.jobs import AnyJob

_LOGGERS = ("lm_eval.cocogen", "lm_eval.evaluator", "lm_eval.models.api_models", "lm_eval.models.anthropic_llms")
#: These repeat what the user asked for, or are of no use here.
_NEEDLESS = (
    "Cannot determine EOS",
    "Batch size > 1",
    "Chat completions does not support batching",
    "Using Anthropic Version",
)


@dataclass
class _Model:
    name: str
    is_hosted: bool
    total: int = 0
    done: int = 0
    #: Those of `done` that the model gave in this run, and when it began to.
    asked: int = 0
    began: float | None = None
    took: float = 0.0
    failed: int = 0
    refused: int = 0
    spent: float | None = None

    @property
    def rate(self) -> float | None:
        """The seconds that an answer takes."""
        return self.took / self.asked if self.asked else None

    @property
    def state(self) -> str:
        counts = {"failed": self.failed, "refused": self.refused}
        parts = [f"{self.done / self.total:.0%} done", *(f"{count} {name}" for name, count in counts.items() if count)]
        return ", ".join(parts + ([] if self.spent is None else [dollars(self.spent)]))


class Progress:
    """A row for each model on a terminal, and else a line as each job ends."""

    def __init__(self) -> None:
        self._models: dict[int, _Model] = {}
        self._left: dict[AnyJob, int] = {}
        self._total, self._heading, self._stream = 0, "", sys.stderr
        self._console = Console(file=self._stream)
        self._said: set[str] = set()

    def expect(self, waiting: Sequence[AnyJob], heading: str) -> None:
        """Sets the jobs to show from now on. Those of a round have a heading, which in a log is their only line."""
        self._left, self._total, self._heading = {job: job.size for job in waiting}, len(waiting), heading
        for job in waiting:
            self._models.setdefault(id(job.model), _Model(visible(job.model.called), job.model.is_hosted))
        for key, model in self._models.items():
            model.done, model.total = 0, sum(job.size for job in waiting if id(job.model) == key)
        if heading and waiting:
            print(heading, file=self._stream, flush=True)

    @property
    def spent(self) -> float | None:
        known = [model.spent for model in self._models.values() if model.spent is not None]
        return sum(known) if known else None

    def start(self, job: AnyJob) -> None:
        model = self._models[id(job.model)]
        model.began = model.began or time.monotonic()

    def answered(self, job: AnyJob, reply: Reply) -> None:
        model = self._models[id(job.model)]
        self._left[job] -= 1
        model.done, model.asked, model.refused = model.done + 1, model.asked + 1, model.refused + bool(reply.refusal)
        model.took = time.monotonic() - (model.began or 0)
        self.paid(job, reply)

    def paid(self, job: AnyJob, reply: Reply) -> None:
        model = self._models[id(job.model)]
        if job.model.price and (cost := reply.cost(job.model.price)) is not None:
            model.spent = (model.spent or 0) + cost

    def end(self, job: AnyJob) -> None:
        status = job.status
        model, unasked = self._models[id(job.model)], self._left.pop(job)
        model.failed += status == "failed"
        if status not in ("failed", "stopped"):
            model.done += unasked
        is_logged = not self._console.is_terminal and not self._heading
        if is_logged and status != "stopped" and (status != "failed" or model.failed == 1):
            number, left = self._total - len(self._left), self._time_left()
            ending = ". It failed, and the reason is given at the end" if status == "failed" else ""
            draw = "" if job.shots is None else f", {job.shots}-shot-seed-{job.seed}"
            counter = f"[{number}/{self._total}{left and ', '}{left}]"
            line = f"{counter} {model.name}: {job.task}{draw} ({model.state}){ending}"
            print(line, file=self._stream, flush=True)

    def _time_left(self) -> str:
        """Estimates the time that is left. Hosted models run side by side, and the others one after another."""
        rates = [model.rate for model in self._models.values() if model.rate is not None]
        if not rates:
            return ""
        seconds: dict[int | None, float] = {}
        for job, count in list(self._left.items()):
            model = self._models[id(job.model)]
            lane = id(job.model) if model.is_hosted else None
            seconds[lane] = seconds.get(lane, 0) + count * (model.rate or max(rates))
        return f"about {timedelta(seconds=round(max(seconds.values(), default=0)))} left"

    def __rich__(self) -> Any:
        table = Table.grid(padding=(0, 2))
        for model in (model for model in self._models.values() if model.total):
            table.add_row(Text(model.name), ProgressBar(model.total, model.done, width=20), model.state)
        total = [f"{self._total - len(self._left)} of {self._total} jobs", self._time_left()]
        table.add_row("", "", ", ".join(filter(None, [*total, "" if self.spent is None else dollars(self.spent)])))
        return table

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Shows the display, and lets each warning through once, not once for every job."""

        def is_news(record: logging.LogRecord) -> bool:
            message = record.getMessage()
            # Each round would say the same of more examples.
            gist = re.sub(r"\d+ of \d+", "", message) if self._heading else message
            is_new = gist not in self._said and not message.startswith(_NEEDLESS)
            self._said.add(gist)
            if is_new and self._console.is_terminal:
                self._console.print(Text(visible(message)))  # above the display
                return False
            return is_new

        with ExitStack() as stack:
            stack.enter_context(redirect_stdout(sys.stderr))
            if self._console.is_terminal and self._total:
                stack.enter_context(
                    Live(self, console=self._console, transient=True, redirect_stdout=False, redirect_stderr=False)
                )
            for logger in map(logging.getLogger, _LOGGERS):
                logger.addFilter(is_news)
                stack.callback(logger.removeFilter, is_news)
            yield


def without_bars() -> Any:
    """Hides the bars that the harness draws on standard error. Warnings are logged as ever."""
    return redirect_stderr(io.StringIO())

"""The one display of an experiment's progress, and quiet for all else that the harness would print."""

import io
import logging
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from datetime import timedelta
from statistics import fmean

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from cocogen_tasks.report.tables import visible
from lm_eval_plugins.experiments.jobs import Job
from lm_eval_plugins.harness.patching import replaced

_LOGGERS = ("lm_eval.cocogen", "lm_eval.evaluator", "lm_eval.models.api_models")
#: These repeat what the user asked for, or are of no use here.
_NEEDLESS = (
    *("Overwriting default", "generation_kwargs:", "Chat template formatting", "Cannot determine EOS"),
    "Batch size > 1",
)


class Progress:
    """A bar of answers on a terminal, and else a line for each job. A job takes as long as the earlier of its task."""

    def __init__(self, waiting: Sequence[Job]) -> None:
        self.waiting, self.total = [job.task for job in waiting], len(waiting)
        self.seconds: dict[str, list[float]] = {}
        self._stream = sys.stderr
        self._bar = tqdm(file=self._stream, disable=None if waiting else True, unit="answer", leave=False)

    def start(self, job: Job) -> None:
        left = ""
        if means := {task: fmean(times) for task, times in self.seconds.items()}:
            seconds = sum(means.get(task, fmean(means.values())) for task in self.waiting)
            left = f", about {timedelta(seconds=round(seconds))} left"
        number = self.total - len(self.waiting) + 1
        self.say(f"[{number}/{self.total}{left}] {visible(job.model.name)}: {job.task}, {job.label}")
        self._bar.reset(job.requests)

    def answered(self) -> None:
        self._bar.update()

    def end(self, job: Job, seconds: float | None = None) -> None:
        self.waiting.remove(job.task)
        if seconds is not None:
            self.seconds.setdefault(job.task, []).append(seconds)

    def say(self, line: str) -> None:
        self._bar.write(line, file=self._stream)
        self._stream.flush()

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Each warning is given once, and not for every job."""
        said: set[str] = set()

        def is_news(record: logging.LogRecord) -> bool:
            message = record.getMessage()
            is_new = message not in said and not message.startswith(_NEEDLESS)
            said.add(message)
            return is_new

        with ExitStack() as stack:
            stack.enter_context(self._bar)
            stack.enter_context(redirect_stdout(sys.stderr))
            if not self._bar.disable:
                stack.enter_context(logging_redirect_tqdm())
            for logger in map(logging.getLogger, _LOGGERS):
                logger.addFilter(is_news)
                stack.callback(logger.removeFilter, is_news)
            yield


@contextmanager
def quiet_harness() -> Iterator[None]:
    """Without its own progress bars, or git's complaint that this is no repository. Warnings are logged as ever."""
    from lm_eval import evaluator

    with redirect_stderr(io.StringIO()), replaced(evaluator, "get_git_commit_hash", _git_hash):
        yield


def _git_hash() -> str | None:
    try:
        return subprocess.run(["git", "describe", "--always"], capture_output=True, text=True).stdout.strip() or None
    except OSError:
        return None

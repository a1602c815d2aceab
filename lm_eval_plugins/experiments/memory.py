"""The answers that a model has already given, so that none is paid for twice.

They are in the logs of finished jobs, and in the journal of an unfinished one. There is no other cache: to delete a
job's folder is to forget its answers.
"""

import json
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from cocogen_tasks.answers.reading import Reply
from cocogen_tasks.files.checksums import digest, frozen
from cocogen_tasks.files.records import read_records
from cocogen_tasks.prompting.choice import Shot
from cocogen_tasks.prompting.planning import Plan, Prompter
from cocogen_tasks.results.run import Run
from cocogen_tasks.results.signature import Signature
from cocogen_tasks.upgrading import upgraded
from lm_eval_plugins.experiments.jobs import GenerationJob
from lm_eval_plugins.experiments.store import Store
from lm_eval_plugins.harness import version_1
from lm_eval_plugins.harness.logs import log_beside
from lm_eval_plugins.harness.sample_logs import logged_entry, prompt_of

FORMAT_VERSION = 1


class Memory:
    """An answer is used again only for the very same prompt and settings, and if it was sampled, the same seed."""

    def __init__(self, store: Store, job: GenerationJob, plan: Plan) -> None:
        self._job, self._plan = job, plan
        self._answers = dict[str, tuple[str, Reply, str | None]]()
        self._earlier: dict[str, Run] = {}
        #: How many answers came from each finished job's folder.
        self.taken: Counter[str | None] = Counter()
        signature = job.identity.signature.planned(plan)
        asked = _asked(signature, signature.generation or {})
        for run in sorted(store.earlier_runs(job), key=lambda run: run.date):
            used = version_1.settings_used(run, plan.backend)
            if _asked(run.signature, used) == asked and run.identity.prompt_seed in (None, job.seed):
                self._read_log(run)
        self._journal = store.work / f"answers-{digest(job.task, job.shots, job.identity.draw, asked)}.jsonl"
        self._read_journal()

    def _read_log(self, run: Run) -> None:
        log = log_beside(Path(run.source), run.signature.task)
        self._earlier[log.parent.name] = run
        for _, line in read_records(log, ()) if log.is_file() else ():
            entry = logged_entry("", upgraded("sample", line, log, run.model.arguments))
            for vote, (text, reply) in enumerate(zip(entry.completions, entry.replies, strict=True)):
                self._answers[_key(entry.id, vote, prompt_of(line))] = text, reply, log.parent.name

    def _read_journal(self) -> None:
        """A line that a kill or a full disk has damaged is asked for again."""
        for line in self._journal.read_bytes().splitlines() if self._journal.is_file() else ():
            with suppress(ValueError, LookupError, TypeError):
                kept = json.loads(line)
                self._answers[kept["key"]] = kept["text"], Reply(**kept["reply"]), None

    def recall(self, name: str, vote: int, prompt: Any) -> tuple[str, Reply] | None:
        if (known := self._answers.get(_key(name, vote, prompt))) is None:
            return None
        self.taken[known[2]] += 1
        return known[:2]

    def unanswered(self, prompter: Prompter) -> list[tuple[Shot, int]]:
        """Each query and vote that has to be asked."""
        found = []
        for query in self._job.queries:
            prompt = prompter.prompt(query, self._plan.shots[query.id]) if self._answers else None
            votes = range(self._job.setup.options.votes)
            found += [(query, vote) for vote in votes if _key(query.id, vote, prompt) not in self._answers]
        return found

    def forget(self) -> None:
        """For one that will only keep answers."""
        self._answers.clear()

    def keep(self, name: str, vote: int, prompt: Any, text: str, reply: Reply) -> None:
        kept = {
            "format_version": FORMAT_VERSION,
            "key": _key(name, vote, prompt),
            "text": text,
            "reply": reply.to_json(),
        }
        with self._journal.open("a", encoding="utf-8") as file:
            file.write(f"\n{json.dumps(kept)}")

    def close_journal(self) -> None:
        """Once the job's own log holds its answers."""
        self._journal.unlink(missing_ok=True)

    @property
    def scored_again(self) -> list[str]:
        """The folders of the same examples whose answers it took, all of them, to score them under a newer task."""
        now = self._job.identity
        if sum(count for folder, count in self.taken.items() if folder) < self._job.requests:
            return []
        return [
            name
            for name, run in self._earlier.items()
            if run.identity.test_set == now.test_set
            and run.identity.revision != now.revision
            and run.signature.shots == now.signature.shots
            and run.signature.options == now.signature.options
        ]


def _asked(signature: Signature, used: dict[str, Any]) -> str:
    """All that shapes an answer, beside the model and the prompt."""
    settings = {name: float(value) if name == "temperature" and value else value for name, value in used.items()}
    return frozen(settings, signature.options.get("constrained"), used.get("do_sample") and signature.seed)


def _key(name: str, vote: int, prompt: Any) -> str:
    return f"{name}:{vote}:{digest(prompt)}"

"""The answers that a model has already given, so that none is paid for twice.

They are in the logs of finished jobs, and in the journal of an unfinished one. There is no other cache: to delete a
job's folder is to forget its answers.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from cocogen_tasks.core.replies import Reply
from cocogen_tasks.files.checksums import digest, frozen
from cocogen_tasks.files.records import read_records
from cocogen_tasks.prompting.backend import Settings
from cocogen_tasks.prompting.planning import Plan
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.upgrading import upgraded
from lm_eval_plugins.harness.logs import log_beside
from lm_eval_plugins.harness.sample_logs import logged_entry, prompt_of, settings_of
from lm_eval_plugins.harness.unlabelled import read_unlabelled
from lm_eval_plugins.run.jobs import GenerationJob
from lm_eval_plugins.run.plan import Request
from lm_eval_plugins.run.store import Store

FORMAT_VERSION = 1


class KnownAnswers:
    """An answer is used again only for the very same prompt and settings, and if it was sampled, the same seed."""

    def __init__(self, store: Store, job: GenerationJob, plan: Plan) -> None:
        self._job, asked = job, _asked(job.identity.signature.planned(plan))
        self._earlier = {
            Path(run.source).parent.name: run
            for run in sorted(store.earlier_runs(job, plan.backend), key=lambda run: run.date)
            if _asked(run.signature) == asked and run.identity.prompt_seed in (None, job.seed)
        }
        self.journal = store.work / f"answers-{digest(job.task, job.shots, job.identity.draw, asked)}.jsonl"
        #: How many answers came from each finished job's folder.
        self.taken: Counter[str | None] = Counter()

    def fill_in(self, requests: Sequence[Request]) -> list[Request]:
        """Gives the others, which have to be asked."""
        known = {
            key: (text, reply, folder) for folder, run in self._earlier.items() for key, text, reply in _logged(run)
        }
        # A line that a kill or a full disk has damaged is asked for again.
        for line in self.journal.read_bytes().splitlines() if self.journal.is_file() else ():
            with suppress(ValueError, LookupError, TypeError):
                kept = json.loads(line)
                if "error" not in kept["reply"] or "finish_reason" in kept["reply"]:
                    known[":".join(kept["key"].split(":")[-2:])] = kept["text"], Reply(**kept["reply"]), ""
        for request in requests if known else ():
            if found := known.get(_key(request)):
                request.text, request.reply, folder = found
                self.taken[folder] += 1
        return [request for request in requests if request.text is None]

    def keep(self, request: Request) -> None:
        key, reply = _key(request), request.reply or Reply()
        kept = {"format_version": FORMAT_VERSION, "key": key, "text": request.text, "reply": reply.to_json()}
        with self.journal.open("a", encoding="utf-8") as file:
            file.write(f"\n{json.dumps(kept)}")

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


def _logged(run: Run) -> Iterator[tuple[str, str, Reply]]:
    log = log_beside(Path(run.source), run.signature.task)
    for _, line in read_records(log, ()) if log.is_file() else ():
        entry = logged_entry("", upgraded("sample", line, log, run.model.arguments))
        for vote, (text, reply) in enumerate(zip(entry.completions, entry.replies, strict=True)):
            yield f"{vote}:{checksum_of_request(prompt_of(line), settings_of(line))}", text, reply
    for sample, request in read_unlabelled(log.parent):
        for vote, (text, reply) in enumerate(zip(sample.completions, sample.replies, strict=True)):
            yield f"{vote}:{request}", text, reply


def _asked(signature: Signature) -> str:
    """All that shapes an answer, beside the model and the prompt."""
    used = signature.before_refusals or signature.generation or {}
    settings = {name: float(value) if name == "temperature" and value else value for name, value in used.items()}
    return frozen(settings, signature.options.get("constrained"), used.get("do_sample") and signature.seed)


def checksum_of_request(prompt: Any, settings: Settings) -> str:
    """No id is in it, since ids may be positions. A function's schema is, where each example may have its own."""
    return digest(prompt, settings["tools"]) if "tools" in settings else digest(prompt)


def _key(request: Request) -> str:
    return f"{request.idx}:{checksum_of_request(*request.args)}"

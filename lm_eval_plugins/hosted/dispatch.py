"""Keeps each server busy with the requests of all its models and jobs, within their limits and the money."""

import threading
import time
from collections import deque
from collections.abc import Collection
from concurrent.futures import Future
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.replies import Reply
from lm_eval_plugins.hosted.costs import known_cost_of, most_cost_of
from lm_eval_plugins.hosted.failures import Failure, Outage, ServerError
from lm_eval_plugins.hosted.queues import ModelQueue, PendingJob, SamePrefix


class CapReached(CocogenError):
    """The next request could cost more than is left."""


class Dispatcher:
    """Sends the requests of all hosted models, with one worker thread for each request that may be in flight."""

    def __init__(self, most_cost: float | None = None) -> None:
        self._most_cost = most_cost
        self._queues: dict[str, deque[ModelQueue]] = {}
        self._workers: dict[str, int] = {}
        self._changed = threading.Condition()
        #: Held while a job is planned or an answer is kept, which share tokenizers and files.
        self.calling = threading.RLock()
        self.is_closed = False

    def __enter__(self) -> "Dispatcher":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        with self._changed:
            self.is_closed = True
            self._changed.notify_all()

    def add(self, queue: ModelQueue) -> None:
        with self._changed:
            self._queues.setdefault(queue.server, deque()).append(queue)
            for _ in range(queue.most - self._workers.get(queue.server, 0)):
                threading.Thread(target=self._work, args=(queue.server,), daemon=True).start()
            self._workers[queue.server] = max(queue.most, self._workers.get(queue.server, 0))

    def wait_for_room(self, queue: ModelQueue) -> None:
        """Waits until a queue wants more work, so that only a few jobs are open at a time."""
        with self._changed:
            self._changed.wait_for(lambda: queue.wants_more() or self.is_closed)

    def wait_for(self, jobs: Collection[Future[None]]) -> None:
        """Waits until nothing of these jobs is on its way, or the command has ended."""
        with self._changed:
            self._changed.wait_for(lambda: all(job.done() for job in jobs) or self.is_closed)

    def submit(self, queue: ModelQueue, job: PendingJob) -> Future[None]:
        with self._changed:
            job.left = sum(map(len, job.groups))
            self._count_off(job, 0)
            queue.groups += [SamePrefix(job, deque(batches)) for batches in job.groups if batches]
            if queue.error:
                self._cancel(queue, queue.error)
            self._changed.notify_all()
        return job.ended

    def _work(self, server: str) -> None:
        while taken := self._take(self._queues[server]):
            queue, group, batch, reserved = taken
            outcome: Exception | Failure | None
            try:
                outcome = self._send(queue, group.job, batch, reserved)
            except Exception as error:  # such as a full disk
                outcome = error
            with self._changed:
                queue.reserved -= reserved
                self._settle(queue, group, batch, outcome)
                self._changed.notify_all()

    def _take(self, queues: deque[ModelQueue]) -> tuple[ModelQueue, SamePrefix, Any, float] | None:
        """Waits for the next request to send. The models of a server take turns."""
        with self._changed:
            while not self.is_closed:
                for _ in range(len(queues)):
                    queues.rotate(-1)
                    group = (queue := queues[0]).next_group()
                    if group and (reserved := self._reserve(queue, group.batches[0])) is not None:
                        batch, group.is_led = group.batches.popleft(), True
                        queue.groups, queue.flying = (
                            [group for group in queue.groups if group.batches],
                            queue.flying + 1,
                        )
                        self._changed.notify_all()
                        return queue, group, batch, reserved
                self._changed.wait(min(filter(None, (queue.pause() for queue in queues)), default=None))
        return None

    def _reserve(self, queue: ModelQueue, batch: Any) -> float | None:
        """Sets aside the most that a request can cost. None if it has to wait, or can never be paid for."""
        if self._most_cost is None:
            return 0.0
        most = self._most_of(queue, batch)
        spent, reserved = self._money()
        if spent + most > self._most_cost:
            self._cancel(queue, self._at_the_cap(most))
            self._changed.notify_all()
        if queue.error or spent + reserved + most > self._most_cost or (queue.flying and not queue.has_answered):
            return None
        queue.reserved += most
        return most

    def _money(self) -> tuple[float, float]:
        every = [queue for queues in self._queues.values() for queue in queues]
        return sum(queue.spent + queue.in_doubt for queue in every), sum(
            queue.reserved for queue in every if queue.flying
        )

    @property
    def in_doubt(self) -> float:
        """The most that may have been billed for requests whose cost no server reported."""
        return sum(queue.in_doubt for queues in self._queues.values() for queue in queues)

    def _charge(self, queue: ModelQueue, batch: Any, costs: list[float | None]) -> None:
        """Counts what the requests of a batch have cost. One whose cost is not known counts at its most."""
        with self._changed:
            if None in costs:
                queue.in_doubt += self._most_of(queue, batch)
            else:
                queue.spent += (cost := sum(filter(None, costs)))
                queue.dearest = max(queue.dearest, cost)

    def _most_of(self, queue: ModelQueue, batch: Any) -> float:
        return max(sum(most_cost_of(queue.price, *request.args) for request in batch), queue.dearest)

    def _can_try_again(self) -> bool:
        with self._changed:
            return sum(self._money()) <= (self._most_cost or 0)

    def _at_the_cap(self, most: float) -> CapReached:
        return CapReached(f"The next request could cost ${most:.2g}, which is more than is left.")

    def _send(self, queue: ModelQueue, job: PendingJob, batch: Any, reserved: float) -> Failure | None:
        """Asks until the batch is answered. If it meets a limit, gives that, so that the batch waits."""
        client, tries = queue.client, 0
        prompts, settings = [request.args[0] for request in batch], batch[0].args[1]
        while True:
            try:
                answers = client.ask(prompts, settings)
                break
            except Exception as error:
                if isinstance(error, CocogenError):
                    raise
                failure, tries = Failure.of(error), tries + 1
                if failure.may_be_billed:
                    self._charge(queue, batch, [None])
                if failure.is_limit:
                    return failure
                if isinstance(error, Outage) and not job.is_strict:
                    answers = [("", Reply(error=client.without_keys(failure.message)))] * len(prompts)
                    break
                if (
                    isinstance(error, AssertionError)
                    or not failure.may_pass
                    or tries >= client.max_retries
                    or queue.error
                ):
                    raise ServerError(client.without_keys(failure.message)) from None
                if self._most_cost is not None and failure.may_be_billed and not self._can_try_again():
                    raise self._at_the_cap(reserved) from None
                time.sleep(min(failure.retry_after or 2 ** (tries - 1), 60))
        self._charge(queue, batch, [known_cost_of(queue.price, reply) for _, reply in answers])
        with self.calling:
            for request, (text, reply) in zip(batch, answers, strict=True):
                job.answered(request, text, reply)
        return None

    def _settle(self, queue: ModelQueue, group: SamePrefix, batch: Any, outcome: Exception | Failure | None) -> None:
        job = group.job
        if isinstance(outcome, Failure) and queue.slow_down(outcome) and not (job.error or queue.error):
            group.batches.appendleft(batch)
            group.is_led, queue.flying = False, queue.flying - 1
            queue.groups = [group, *(other for other in queue.groups if other is not group)]
            return
        queue.flying -= 1
        if isinstance(outcome, Failure):
            told = f" It asks to wait {outcome.retry_after:,.0f} s." if outcome.retry_after else ""
            outcome = queue.error or ServerError(queue.client.without_keys(outcome.message) + told)
        if isinstance(outcome, Exception):
            job.error = job.error or outcome
            self._cancel(queue, outcome, None if getattr(outcome, "is_lasting", True) else job)
        else:
            queue.succeeded()
            group.is_warm = True
        self._count_off(job, 1)

    def _cancel(self, queue: ModelQueue, error: Exception, only: PendingJob | None = None) -> None:
        """Drops the requests that are not yet sent. Answers on their way are still kept, since they are paid for."""
        if only is None:
            queue.error = queue.error or error
        for group in [group for group in queue.groups if only in (None, group.job)]:
            queue.groups.remove(group)
            group.job.error = group.job.error or error
            count = len(group.batches)
            group.batches.clear()
            self._count_off(group.job, count)

    def _count_off(self, job: PendingJob, count: int) -> None:
        job.left -= count
        if not job.left and job.error:
            job.ended.set_exception(job.error)
        elif not job.left:
            job.ended.set_result(None)

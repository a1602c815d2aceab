"""Keeps each server busy with the requests of all its models and jobs, within their limits and the money."""

import threading
import time
from collections import deque
from typing import Any

from cocogen_tasks.answers.reading import Reply
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.prices import Price
from lm_eval_plugins.hosted.failures import Failure, Outage, ServerError
from lm_eval_plugins.hosted.lanes import Group, Lane, Order

_CHARACTERS_A_TOKEN = 3  # for a reply that counts none. Too few is on the safe side


class CapReached(CocogenError):
    """The next request could cost more than is left."""


class Dispatcher:
    """Each server has as many worker threads as it may have requests in flight."""

    def __init__(self, most_cost: float | None = None) -> None:
        self._most_cost = most_cost
        self._lanes: dict[str, deque[Lane]] = {}
        self._workers: dict[str, int] = {}
        self._changed = threading.Condition()
        #: Held while an order's functions run, which share tokenizers and files.
        self.calling = threading.RLock()
        self._is_closed = False

    def __enter__(self) -> "Dispatcher":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def add(self, lane: Lane) -> None:
        with self._changed:
            self._lanes.setdefault(lane.server, deque()).append(lane)
            for _ in range(lane.most - self._workers.get(lane.server, 0)):
                threading.Thread(target=self._work, args=(lane.server,), daemon=True).start()
            self._workers[lane.server] = max(lane.most, self._workers.get(lane.server, 0))

    def wait_for_room(self, lane: Lane) -> None:
        """So that only a few jobs are open at a time, however many there are."""
        with self._changed:
            self._changed.wait_for(lambda: lane.wants_more() or self._is_closed)

    def submit(self, lane: Lane, order: Order) -> None:
        with self._changed:
            order.left = sum(map(len, order.groups))
            if not order.left:
                order.ended(None)
            lane.groups += [Group(order, deque(batches)) for batches in order.groups if batches]
            if lane.error:
                self._cancel(lane, lane.error)
            self._changed.notify_all()

    def _work(self, server: str) -> None:
        while taken := self._take(self._lanes[server]):
            lane, group, batch = taken
            outcome: Exception | Failure | float
            try:
                outcome = self._send(lane, group.order, batch)
            except Exception as error:  # such as a full disk
                outcome = error
            with self._changed:
                self._settle(lane, group, batch, outcome)
                self._changed.notify_all()

    def _take(self, lanes: deque[Lane]) -> tuple[Lane, Group, Any] | None:
        """The models of a server take turns."""
        with self._changed:
            while not self._is_closed:
                for _ in range(len(lanes)):
                    lanes.rotate(-1)
                    if (group := (lane := lanes[0]).next_group()) and self._can_afford(lane):
                        batch, group.is_led = group.batches.popleft(), True
                        lane.groups, lane.flying = [one for one in lane.groups if one.batches], lane.flying + 1
                        self._changed.notify_all()
                        return lane, group, batch
                self._changed.wait(min(filter(None, (lane.pause() for lane in lanes)), default=None))
        return None

    def _can_afford(self, lane: Lane) -> bool:
        """A model's first request goes alone, since nothing shows yet what one costs."""
        if self._most_cost is None:
            return True
        every = [one for lanes in self._lanes.values() for one in lanes]
        spent, held = sum(one.spent for one in every), sum(one.flying * (one.dearest or 0) for one in every)
        if spent + (lane.dearest or 0) > self._most_cost or spent >= self._most_cost:
            self._cancel(lane, CapReached(f"It stopped at the cap of ${self._most_cost:g}."))
            self._changed.notify_all()
            return False
        return spent + held + (lane.dearest or 0) <= self._most_cost and not (lane.dearest is None and lane.flying)

    def _send(self, lane: Lane, order: Order, batch: Any) -> Failure | float:
        """Its cost, or the limit that it met."""
        client, tries = lane.client, 0
        with self.calling:
            prompts, settings = order.make(batch)
        while True:
            try:
                answers = client.ask(prompts, settings)
                break
            except Exception as error:
                failure, tries = Failure.of(error), tries + 1
                if failure.is_limit:
                    return failure
                if isinstance(error, Outage) and not order.is_strict:
                    answers = [("", Reply(error=client.without_keys(failure.message)))] * len(prompts)
                    break
                if (
                    isinstance(error, AssertionError)
                    or not failure.may_pass
                    or tries >= client.max_retries
                    or lane.error
                ):
                    raise ServerError(client.without_keys(failure.message)) from None
                time.sleep(min(failure.retry_after or 2 ** (tries - 1), 60))
        with self.calling:
            order.answered(batch, prompts, answers)
        return sum(_cost(lane.price, prompt, *answer) for prompt, answer in zip(prompts, answers, strict=True))

    def _settle(self, lane: Lane, group: Group, batch: Any, outcome: Exception | Failure | float) -> None:
        order = group.order
        if isinstance(outcome, Failure) and lane.slow_down(outcome) and not (order.error or lane.error):
            group.batches.appendleft(batch)
            group.is_led, lane.flying = False, lane.flying - 1
            lane.groups = [group, *(one for one in lane.groups if one is not group)]
            return
        lane.flying -= 1
        if isinstance(outcome, Failure):
            told = f" It asks to wait {outcome.retry_after:,.0f} s." if outcome.retry_after else ""
            outcome = lane.error or ServerError(lane.client.without_keys(outcome.message) + told)
        if isinstance(outcome, Exception):
            order.error = order.error or outcome
            self._cancel(lane, outcome, None if getattr(outcome, "is_lasting", True) else order)
        else:
            lane.succeeded(outcome)
            group.is_warm = True
        self._count_off(order, 1)

    def _cancel(self, lane: Lane, error: Exception, only: Order | None = None) -> None:
        """What is on its way is still taken, since it is paid for."""
        if only is None:
            lane.error = lane.error or error
        for group in [group for group in lane.groups if only in (None, group.order)]:
            lane.groups.remove(group)
            group.order.error = group.order.error or error
            count = len(group.batches)
            group.batches.clear()
            self._count_off(group.order, count)

    def _count_off(self, order: Order, count: int) -> None:
        order.left -= count
        if not order.left:
            order.ended(order.error)


def _cost(price: Price | None, prompt: Any, text: str, reply: Reply) -> float:
    if price is None:
        return 0.0
    guess = Reply(prompt_tokens=len(str(prompt)) // _CHARACTERS_A_TOKEN, answer_tokens=len(text) // _CHARACTERS_A_TOKEN)
    return known if (known := reply.cost(price)) is not None else guess.cost(price) or 0.0

"""Sends requests to a model, a server or a function, and has each answer kept at once."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from tqdm import tqdm

from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.replies import Price, Reply, completion_text
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.formats.reading.thinking import opened_by
from lm_eval_plugins.harness.function import Function
from lm_eval_plugins.harness.local_models import adapted
from lm_eval_plugins.hosted.dispatch import Dispatcher
from lm_eval_plugins.hosted.failures import ServerError
from lm_eval_plugins.hosted.queues import ModelQueue, PendingJob
from lm_eval_plugins.internals import kinds_of
from lm_eval_plugins.running.requests import Request

Keep = Callable[[Request], None]


class Asker:
    """Sends requests to one model. Unless `is_strict`, an outage is an empty answer, which is counted."""

    def __init__(
        self,
        model: Any,
        dispatcher: Dispatcher,
        is_strict: bool = True,
        concurrency: int | None = None,
        price: Price | None = None,
    ) -> None:
        self.model, self._dispatcher, self._is_strict = model, dispatcher, is_strict
        self._concurrency = concurrency or 1
        self.queue: ModelQueue | None = None
        if "TemplateAPI" in kinds_of(model):
            from lm_eval_plugins.hosted.clients import hosted

            self.model = hosted(model)
            self.queue = ModelQueue(self.model, concurrency or self.model.own_concurrency, price)
            dispatcher.add(self.queue)

    @property
    def has_weights(self) -> bool:
        """Whether the model is loaded in this process."""
        return not (self.queue or isinstance(self.model, Function))

    def ask(self, requests: Sequence[Request], keep: Keep) -> Future[None]:
        """Sends requests. A local model has answered when this returns, and a server when the future is done."""

        def answered(request: Request, content: Any, reply: Reply) -> None:
            request.text, request.reply = completion_text(content), replace(reply, opened=opened_by(request.args[0]))
            keep(request)

        if self.queue:
            by_prefix = grouped(
                requests, lambda request: (request.prompter, request.prompter.prefix_of(request.query))
            ).values()
            job = PendingJob([self._batches(its_requests) for its_requests in by_prefix], answered, self._is_strict)
            return self._dispatcher.submit(self.queue, job)
        if isinstance(self.model, Function):
            prompts = [(request.args[0], request.prompter.setup.shape_of(request.query.input)) for request in requests]
            self.model.ask(prompts, lambda at, text, reply: answered(requests[at], text, reply), self._concurrency)
        elif requests:
            self._ask_here(list(requests), answered)
        (done := Future[None]()).set_result(None)
        return done

    def _batches(self, requests: list[Request]) -> list[list[Request]]:
        """Splits requests into batches, each of which has one set of settings."""
        if (size := self.model.prompts_a_request) == 1:
            return [[request] for request in requests]
        alike = grouped(requests, lambda request: frozen(request.args[1])).values()
        return [
            its_requests[start : start + size] for its_requests in alike for start in range(0, len(its_requests), size)
        ]

    def _ask_here(self, requests: list[Request], answered: Callable[[Request, Any, Reply], None]) -> None:
        """Asks a local model, and keeps each answer as the back end tells its cache of it."""
        waiting, hook = grouped(requests, lambda request: frozen(request.args[0])), self.model.cache_hook
        prompter = requests[0].prompter
        model = adapted(self.model, prompter.backend.think_end_token, prompter.layout.chat)
        last = time.monotonic()

        def add_partial(kind: str, arguments: Any, content: Any) -> None:
            nonlocal last
            hook.add_partial(kind, arguments, content)
            if (
                isinstance(arguments, tuple)
                and content is not None
                and (its_requests := waiting.get(frozen(arguments[0])))
            ):
                # Answers are made in batches, so only the mean of these times is telling.
                before, last = last, time.monotonic()
                answered(its_requests.pop(0), content, Reply(seconds=round(last - before, 3)))

        model.set_cache_hook(SimpleNamespace(add_partial=add_partial, dbdict=hook.dbdict))
        try:
            contents = model.generate_until(requests)
        finally:
            model.set_cache_hook(hook)
        seconds = round((time.monotonic() - last) / len(requests), 3)
        for request, content in zip(requests, contents, strict=True):
            if request.text != completion_text(content) and not (content is None and self._is_strict):
                answered(request, content, Reply(seconds=seconds))
        if self._is_strict and any(content is None for content in contents):
            raise ServerError("the back end got a reply that it could not read.")


def ask_and_wait(asker: Asker, requests: Sequence[Request]) -> None:
    """Asks one model and waits for its answers, which go into the harness's cache if it has one."""

    def keep(request: Request) -> None:
        # The cache keeps only text, which could not say that an answer is none, or was sampled.
        # It goes by a request's arguments, so under others the answer is never found again.
        if (reply := request.reply) and (reply.error or reply.refusal or reply.adjusted):
            request.arguments = (request.args[0], request.args[1] | {"cached": False})
        elif asker.queue:
            asker.model.cache_hook.add_partial("generate_until", request.args, request.text)
        bar.update()

    with tqdm(desc="Requesting API", total=len(requests), disable=not asker.queue) as bar:
        asker.ask(requests, keep).result()


def generate_until(model: Any, requests: Sequence[Any], *more: Any, **named: Any) -> list[Any]:
    """Answers our requests for a plain `lm_eval`, and passes those of other tasks on to the model."""
    others = [request for request in requests if not isinstance(request, Request)]
    answers = iter(model.generate_until(others, *more, **named) if others else ())
    with Dispatcher() as dispatcher:
        ask_and_wait(
            Asker(model, dispatcher, is_strict=False), [request for request in requests if isinstance(request, Request)]
        )
    return [request.text if isinstance(request, Request) else next(answers) for request in requests]

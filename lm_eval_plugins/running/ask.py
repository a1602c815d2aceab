"""From a prompter to answers: writes its requests, sends them to a model, and completes the replies."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from lm_eval.api.instance import Instance
from tqdm import tqdm

from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.prices import Price
from cocogen_tasks.core.replies import Reply, completion_text
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.formats.reading.thinking import closes_unopened, opened_by
from cocogen_tasks.prompting.cuts import was_cut
from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.prompting.retrieval import count_same_inputs
from cocogen_tasks.prompting.shots import Shot
from cocogen_tasks.runs.cautions import data_cautions
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.scoring.scorer import Answer
from lm_eval_plugins.harness.function import Function
from lm_eval_plugins.harness.local_models import adapted
from lm_eval_plugins.hosted.dispatch import Dispatcher
from lm_eval_plugins.hosted.failures import ServerError
from lm_eval_plugins.hosted.queues import ModelQueue, PendingJob
from lm_eval_plugins.internals import kinds_of

logger = logging.getLogger("lm_eval.cocogen")


class Request(Instance):
    """One vote on one query. Its `idx` is the vote."""

    prompter: Prompter
    query: Shot
    #: Its name in the store.
    key: str
    text: str | None = None
    #: None for an answer from the harness's own cache, which keeps only text.
    reply: Reply | None = None


def requests_of(fitted: Prompter, queries: Iterable[Shot]) -> list[Request]:
    """Writes the requests of some queries. Those that share a prefix stay together, for a server's cache."""
    requests = []
    for query in sorted(queries, key=fitted.prefix_of):
        prompt = fitted.prompt(query, fitted.shots_of[query.id])
        for vote, settings in enumerate(fitted.settings_by_vote(query)):
            requests.append(request := Request("generate_until", {"id": query.id}, (prompt, settings), vote))
            request.prompter, request.query = fitted, query
    return requests


def same_inputs(prompter: Prompter, queries: Sequence[Shot]) -> dict[str, int] | None:
    """Counts the queries that could retrieve a shot with their own input."""
    setup = prompter.setup
    retrieves = setup.options.examples == "retrieved" and prompter.shots
    return count_same_inputs(setup.benchmark, setup.pool, queries) if retrieves else None


def announce(fitted: Prompter, queries: Sequence[Shot], signature: Signature, is_limited: bool) -> None:
    """Says what the user should know before anything is asked."""
    setup, same = fitted.setup, same_inputs(fitted, queries)
    notes = [*fitted.cautions, *data_cautions(setup.benchmark, signature, is_limited)]
    # With one file for both, all are, and that is no news.
    is_another_file = fitted.shots and not (setup.has_own_data and setup.training is setup.split.examples)
    if is_another_file and 0 < (seen := setup.seen_in_training) < (size := len(setup.examples)):
        notes.append(f"{seen} of {size} examples are in the training data too. None is shown as its own shot.")
    if same and same["queries"] and setup.options.same_input == "keep":
        notes.append(
            f"{same['queries']} of {len(queries)} queries ({same['inputs']} distinct inputs) have a training "
            "example with the same input. cocogen_same_input=drop keeps those out of their prompts."
        )
    warn(setup.name, notes)


def warn(task: str, notes: Iterable[Any]) -> None:
    for note in notes:
        logger.warning("%s: %s", task, note)


def answers_of(requests: Sequence[Request]) -> list[Answer]:
    """One for each query. What no server has counted, the tokenizer does."""
    # A server's own template may open thinking unseen. Then the answers that finish close what they never opened.
    opens_unseen, answers = any(closes_unopened(completion_text(one.text)) for one in requests), []
    for own in grouped(requests, lambda request: request.query.id).values():
        completions, replies = tuple(completion_text(one.text) for one in own), []
        for request, text in zip(own, completions, strict=True):
            reply = request.reply or Reply(opened_by(request.args[0]))
            if opens_unseen and reply.finish_reason == "length" and not reply.opened and not closes_unopened(text):
                reply = replace(reply, opened="<think>")
            replies.append(_ended(_counted(reply, request.args[0], text, request.prompter.backend.count), request))
        answers.append(Answer(own[0].query, completions, replies=tuple(replies)))
    return answers


def _counted(reply: Reply, prompt: Any, text: str, count: Callable[[Any], int] | None) -> Reply:
    if reply.prompt_tokens is None:
        reply = replace(reply, prompt_tokens=count(prompt) if count else None)
    elif was_cut(prompt, reply.prompt_tokens, count(prompt) if count else None):
        reply = replace(reply, prompt_cut=True)
    is_hidden = not text and reply.finish_reason == "length"
    if count and reply.answer_tokens is None and not is_hidden:
        reply = replace(reply, answer_tokens=count(text) - count(""))
    return reply


def _ended(reply: Reply, request: Request) -> Reply:
    """A local model does not say why it ended. Its tokens are counted again, so only a clear margin shows that."""
    budget = request.prompter.used.get("max_gen_toks")
    had_room = budget and reply.answer_tokens is not None and reply.answer_tokens < 0.8 * budget
    is_hidden = request.prompter.backend.think_end_token  # the back end may have taken the thinking off
    return replace(reply, finish_reason="stop") if had_room and not reply.finish_reason and not is_hidden else reply


class Asker:
    """Unless `is_strict`, an outage is an empty answer, which is counted. `concurrency` is by default the client's."""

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

    def ask(self, requests: Sequence[Request], keep: Callable[[Request], None]) -> Future[None]:
        """A local model has answered when this returns. A server has when the future is done."""

        def answered(request: Request, content: Any, reply: Reply) -> None:
            request.text, request.reply = completion_text(content), replace(reply, opened=opened_by(request.args[0]))
            keep(request)

        if self.queue:
            by_prefix = grouped(requests, lambda one: (one.prompter, one.prompter.prefix_of(one.query))).values()
            job = PendingJob([self._batches(own) for own in by_prefix], answered, self._is_strict)
            return self._dispatcher.submit(self.queue, job)
        if isinstance(self.model, Function):
            prompts = [request.args[0] for request in requests]
            self.model.ask(prompts, lambda at, text, reply: answered(requests[at], text, reply), self._concurrency)
        elif requests:
            self._ask_here(list(requests), answered)
        (done := Future[None]()).set_result(None)
        return done

    def _batches(self, requests: list[Request]) -> list[list[Request]]:
        """Those of a batch have the same settings."""
        if (size := self.model.prompts_a_request) == 1:
            return [[request] for request in requests]
        alike = grouped(requests, lambda request: frozen(request.args[1])).values()
        return [own[start : start + size] for own in alike for start in range(0, len(own), size)]

    def _ask_here(self, requests: list[Request], answered: Callable[[Request, Any, Reply], None]) -> None:
        """A back end tells its cache of each answer as it finishes, and we listen in."""
        waiting, hook = grouped(requests, lambda one: frozen(one.args[0])), self.model.cache_hook
        prompter = requests[0].prompter
        model = adapted(self.model, prompter.backend.think_end_token, prompter.layout.chat)
        last = time.monotonic()

        def add_partial(kind: str, arguments: Any, content: Any) -> None:
            nonlocal last
            hook.add_partial(kind, arguments, content)
            if isinstance(arguments, tuple) and content is not None and (own := waiting.get(frozen(arguments[0]))):
                # Answers are made in batches, so only the mean of these times is telling.
                before, last = last, time.monotonic()
                answered(own.pop(0), content, Reply(seconds=round(last - before, 3)))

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
    """For a caller with one model, which may have the harness's cache."""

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
    """What a plain `lm_eval` calls in place of the model's own. Other tasks' requests are passed on."""
    others = [request for request in requests if not isinstance(request, Request)]
    answers = iter(model.generate_until(others, *more, **named) if others else ())
    with Dispatcher() as dispatcher:
        ask_and_wait(Asker(model, dispatcher, is_strict=False), [one for one in requests if isinstance(one, Request)])
    return [request.text if isinstance(request, Request) else next(answers) for request in requests]

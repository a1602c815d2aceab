"""How our requests reach a model."""

import queue
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from lm_eval.api.instance import Instance
from tqdm import tqdm

from cocogen_tasks.answers.reading import Reply
from cocogen_tasks.answers.texts import completion_text
from cocogen_tasks.answers.thinking import closes_unopened, opened_by
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.prompting.choice import Shot
from cocogen_tasks.prompting.cuts import was_cut
from cocogen_tasks.prompting.planning import Plan, Prompter
from cocogen_tasks.results.scoring import Answer
from cocogen_tasks.results.series import grouped
from lm_eval_plugins.harness.backends import kinds_of
from lm_eval_plugins.harness.local_models import adapted
from lm_eval_plugins.hosted.failures import ServerError


class Request(Instance):
    """One of ours. Its `idx` is its vote."""

    is_chat = False
    think_end_token: str | None = None
    text: str | None = None
    #: None for an answer from the harness's own cache, which keeps only text.
    reply: Reply | None = None


class Asker:
    """Wraps a model, as the harness's own cache does. It answers our requests, and passes all else on."""

    #: Whether an outage is an error. Else it is an empty answer, which is counted.
    is_strict = False

    def __init__(self, lm: Any) -> None:
        self.lm, self._generate = lm, lm.generate_until

    def __getattr__(self, name: str) -> Any:
        return getattr(self.lm, name)

    def recall(self, request: Request) -> tuple[str, Reply] | None:
        """An answer that the model has given before."""
        return None

    def keep(self, request: Request) -> None:
        """Called as each new answer arrives."""

    def generate_until(self, requests: Sequence[Any], *more: Any, **named: Any) -> list[Any]:
        ours = [request for request in requests if isinstance(request, Request)]
        others = [request for request in requests if not isinstance(request, Request)]
        answers = iter(self._generate(others, *more, **named) if others else ())
        new = []
        for request in ours:
            if known := self.recall(request):
                request.text, request.reply = known
            else:
                new.append(request)
        if new and "TemplateAPI" in kinds_of(self.lm):
            self._ask_server(new)
        elif new:
            self._ask_here(new)
        return [request.text if isinstance(request, Request) else next(answers) for request in requests]

    def _answered(self, request: Request, content: Any, reply: Reply) -> None:
        request.text, request.reply = completion_text(content), replace(reply, opened=opened_by(request.args[0]))
        self.keep(request)

    def _ask_server(self, requests: list[Request]) -> None:
        from lm_eval_plugins.hosted.clients import hosted
        from lm_eval_plugins.hosted.dispatch import Dispatcher
        from lm_eval_plugins.hosted.lanes import Lane, Order

        client, ended = hosted(self.lm), queue.SimpleQueue[Exception | None]()

        def answered(batch: list[Request], _: Any, answers: list[tuple[str, Reply]]) -> None:
            for request, (text, reply) in zip(batch, answers, strict=True):
                self._answered(request, text, reply)
                # The harness's cache keeps only text, which could not say that an answer is none, or was sampled.
                # It goes by a request's arguments, so under others the answer is never found again.
                if reply.error or reply.refusal or reply.adjusted:
                    request.arguments = (request.args[0], request.args[1] | {"cached": False})
                else:
                    self.lm.cache_hook.add_partial("generate_until", request.args, text)
                bar.update()

        def make(batch: list[Request]) -> tuple[list[Any], dict[str, Any]]:
            return [request.args[0] for request in batch], batch[0].args[1]

        batches = in_batches(requests, lambda request: request.args[1], client.prompts_a_request)
        with tqdm(desc="Requesting API", total=len(requests)) as bar, Dispatcher() as dispatcher:
            dispatcher.add(lane := Lane(client, client.own_concurrency))
            dispatcher.submit(lane, Order([batches], make, answered, ended.put, self.is_strict))
            if error := ended.get():
                raise error

    def _ask_here(self, requests: list[Request]) -> None:
        """A back end tells its cache of each answer as it finishes, and we listen in."""
        waiting, hook = grouped(requests, lambda request: frozen(request.args[0])), self.lm.cache_hook
        model, last = adapted(self.lm, requests[0].think_end_token, requests[0].is_chat), time.monotonic()

        def add_partial(kind: str, arguments: Any, content: Any) -> None:
            nonlocal last
            hook.add_partial(kind, arguments, content)
            if isinstance(arguments, tuple) and content is not None and (own := waiting.get(frozen(arguments[0]))):
                # Answers are made in batches, so only the mean of these times is telling.
                before, last = last, time.monotonic()
                self._answered(own.pop(0), content, Reply(seconds=round(last - before, 3)))

        model.set_cache_hook(SimpleNamespace(add_partial=add_partial, dbdict=hook.dbdict))
        try:
            contents = self._generate(requests) if model is self.lm else type(model).generate_until(model, requests)
        finally:
            model.set_cache_hook(hook)
        seconds = round((time.monotonic() - last) / len(requests), 3)
        for request, content in zip(requests, contents, strict=True):
            if request.text != completion_text(content) and not (content is None and self.is_strict):
                self._answered(request, content, Reply(seconds=seconds))
        if self.is_strict and any(content is None for content in contents):
            raise ServerError("the back end got a reply that it could not read.")


def stand_in_for(model: Any) -> Callable[[], None]:
    """A plain `lm_eval` calls the model itself, so there an `Asker` takes the place of its `generate_until`.

    That lasts for one call, or until the function that this gives is called.
    """
    if not hasattr(model.generate_until, "restore"):
        asker, before = Asker(model), vars(model).get("generate_until")

        def restore() -> None:
            if vars(model).get("generate_until") is once:
                del model.generate_until
                vars(model).update({"generate_until": before} if before else {})

        def once(*arguments: Any, **named: Any) -> list[Any]:
            restore()
            return asker.generate_until(*arguments, **named)

        vars(once)["restore"], model.generate_until = restore, once
    undo: Callable[[], None] = model.generate_until.restore
    return undo


def in_batches(items: Sequence[Any], settings_of: Callable[[Any], Any], size: int) -> list[list[Any]]:
    """Those of a batch have the same settings."""
    if size == 1:
        return [[item] for item in items]
    alike = grouped(items, lambda item: frozen(settings_of(item))).values()
    return [own[start : start + size] for own in alike for start in range(0, len(own), size)]


def requests_for(prompter: Prompter, plan: Plan, query: Shot, prompt: Any, doc: Any, metadata: Any) -> list[Request]:
    """One for each vote."""
    requests = []
    for vote, settings in enumerate(prompter.requests(plan, query)):
        requests.append(request := Request("generate_until", doc, (prompt, settings), vote, metadata=metadata))
        request.is_chat, request.think_end_token = prompter.layout.chat, plan.backend.think_end_token
    return requests


def answers_of(plan: Plan, asked: Sequence[tuple[Shot, Sequence[tuple[Request, Any]]]]) -> list[Answer]:
    """From each query's requests with what came back. What no server has counted, the tokenizer does."""
    answers = []
    texts = (completion_text(content) for _, own in asked for _, content in own)
    # A server's own template may open thinking unseen. Then the answers that finish close what they never opened.
    opens_unseen = any(map(closes_unopened, texts))
    for query, own in asked:
        completions = tuple(completion_text(content) for _, content in own)
        replies = []
        for (request, _), text in zip(own, completions, strict=True):
            reply = request.reply or Reply(opened_by(request.args[0]))
            if opens_unseen and reply.finish_reason == "length" and not reply.opened and not closes_unopened(text):
                reply = replace(reply, opened="<think>")
            replies.append(_counted(reply, request.args[0], text, plan.backend.count))
        answers.append(Answer(query, completions, replies=tuple(replies)))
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

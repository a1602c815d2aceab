"""How our requests reach a model. It stands in for the model's `generate_until`, and passes other tasks' on."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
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
from cocogen_tasks.prompting.planning import Plan, Prompter
from cocogen_tasks.results.scoring import Answer
from cocogen_tasks.results.series import grouped
from lm_eval_plugins.harness import servers
from lm_eval_plugins.harness.backends import kinds_of
from lm_eval_plugins.harness.local_models import adjusted
from lm_eval_plugins.harness.patching import replaced


class Request(Instance):
    """One of ours. Its `idx` is its vote."""

    is_chat = False
    think_end_token: str | None = None
    text: str | None = None
    #: None for an answer from the harness's own cache, which keeps only text.
    reply: Reply | None = None


class Asker:
    #: Whether an outage is an error. Else it is an empty answer, which is counted.
    is_strict = False

    def __init__(self, model: Any) -> None:
        self.model, self._stock = model, model.generate_until
        self._installed = ExitStack()

    def install(self) -> None:
        if not isinstance(self.model.generate_until, Asker):
            self._installed.enter_context(replaced(self.model, "generate_until", self))

    def uninstall(self) -> None:
        self._installed.close()

    def recall(self, request: Request) -> tuple[str, Reply] | None:
        """An answer that the model has given before."""
        return None

    def keep(self, request: Request) -> None:
        """Called as each new answer arrives."""

    def __call__(self, requests: Sequence[Any], *more: Any, **named: Any) -> list[Any]:
        ours = [request for request in requests if isinstance(request, Request)]
        others = [request for request in requests if not isinstance(request, Request)]
        answers = iter(self._stock(others, *more, **named) if others else ())
        new = []
        for request in ours:
            if known := self.recall(request):
                request.text, request.reply = known
            else:
                new.append(request)
        if new:
            self._ask(new)
        return [request.text if isinstance(request, Request) else next(answers) for request in requests]

    def _ask(self, requests: list[Request]) -> None:
        with ExitStack() as changes:
            # A back end that takes the thinking off leaves no sign of whether it ever ended, so we do that instead.
            if requests[0].is_chat and getattr(self.model, "think_end_token", None):
                changes.enter_context(replaced(self.model, "think_end_token", None))
            if "TemplateAPI" in kinds_of(self.model):
                self._ask_server(requests)
            else:
                self._ask_here(requests)

    def _answered(self, request: Request, content: Any, reply: Reply) -> None:
        request.text, request.reply = completion_text(content), replace(reply, opened=opened_by(request.args[0]))
        self.keep(request)

    def _ask_server(self, requests: list[Request]) -> None:
        with tqdm(desc="Requesting API", total=len(requests)) as bar:

            def answered(request: Request, text: str, reply: Reply) -> None:
                self._answered(request, text, reply)
                if not reply.error:
                    self.model.cache_hook.add_partial("generate_until", request.args, text)
                bar.update()

            servers.send(self.model, requests, self.is_strict, answered)

    def _ask_here(self, requests: list[Request]) -> None:
        """A back end tells its cache of each answer as it finishes, and we listen in."""
        waiting, hook = grouped(requests, lambda request: frozen(request.args[0])), self.model.cache_hook

        def add_partial(kind: str, arguments: Any, content: Any) -> None:
            hook.add_partial(kind, arguments, content)
            if isinstance(arguments, tuple) and content is not None and (own := waiting.get(frozen(arguments[0]))):
                self._answered(own.pop(0), content, Reply())

        with (
            adjusted(self.model, requests[0].think_end_token),
            replaced(self.model, "cache_hook", SimpleNamespace(add_partial=add_partial, dbdict=hook.dbdict)),
        ):
            contents = self._stock(requests)
        for request, content in zip(requests, contents, strict=True):
            if request.text != completion_text(content) and not (content is None and self.is_strict):
                self._answered(request, content, Reply())
        if self.is_strict and any(content is None for content in contents):
            raise servers.ServerError("the back end got a reply that it could not read.")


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
    if count and reply.prompt_tokens is None:
        reply = replace(reply, prompt_tokens=count(prompt))
    is_hidden = not text and reply.finish_reason == "length"
    if count and reply.answer_tokens is None and not is_hidden:
        reply = replace(reply, answer_tokens=count(text) - count(""))
    return reply

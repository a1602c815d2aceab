"""Finds out, by a few tiny requests, what earlier turns of a chat would do to a model.

A reasoning model stops thinking after turns that show no thinking, and some chat templates leave out earlier function
calls. The requests are ordinary ones, so their answers are stored and count toward a cap on money.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from cocogen_tasks.core.replies import Reply
from cocogen_tasks.core.shapes import TEXT, object_of
from cocogen_tasks.core.strictness import SHOWN
from cocogen_tasks.formats.base import Message
from cocogen_tasks.formats.notations.tool import call_messages, call_settings
from cocogen_tasks.formats.reading.thinking import has_thinking
from cocogen_tasks.prompting.backend import Backend, Habits, Settings
from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.store.answers import Answers, key_of_request
from lm_eval_plugins.harness.local_models import mentions_thinking
from lm_eval_plugins.hosted.failures import ServerError
from lm_eval_plugins.running.ask import Asker
from lm_eval_plugins.running.requests import Request

_PUZZLE = "A train leaves at 9:47, and its trip takes 158 minutes. When does it arrive?"
_TOKENS_TO_BEGIN = 16
_MORE_WORDS = 20


@dataclass(frozen=True)
class Trials:
    """Tries out a model's habits. With no asker, as in a dry run, it knows only what the stored answers show."""

    asker: Asker | None
    answers: Answers | None = None
    #: Is told of each reply that was not stored before.
    on_reply: Callable[[Reply], None] = lambda reply: None

    def with_habits(self, backend: Backend, template: Any, prompters: Sequence[Prompter]) -> Backend:
        """Adds to a back end those habits of its model that matter to these prompts."""
        first = replace(prompters[0], backend=backend, template=template)
        if not first.layout.chat:
            return backend
        with_shots = [prompter for prompter in prompters if prompter.shots and not prompter.setup.prompt]
        has_calls = backend.takes_calls and any(prompter.setup.format.is_call for prompter in with_shots)
        is_held_here = backend.lets_think_first and any(prompter.options.constrained for prompter in prompters)
        thinks = bool(with_shots or is_held_here) and self._thinks(first)
        return replace(backend, habits=Habits(thinks, has_calls and self._drops_calls(first)))

    def _thinks(self, prompter: Prompter) -> bool:
        system: list[Message] = [{"role": "system", "content": prompter.system}] if prompter.system else []
        messages = [*system, {"role": "user", "content": _PUZZLE}]
        text, reply = self._answer(prompter, messages, {"max_gen_toks": _TOKENS_TO_BEGIN})
        return has_thinking(text, reply)

    def _drops_calls(self, prompter: Prompter) -> bool:
        """Says whether a server leaves out earlier calls. It then counts no more tokens when such a call is longer."""
        settings = {"tools": call_settings(object_of(text=TEXT), SHOWN)["tools"], "max_gen_toks": 1}
        counts = []
        for words in (1, 1 + _MORE_WORDS):
            call = call_messages(json.dumps({"text": " ".join(["word"] * words)}), 0)
            messages = [{"role": "user", "content": "One."}, *call, {"role": "user", "content": "Two."}]
            counts.append(self._answer(prompter, messages, settings)[1].prompt_tokens)
        short, long = counts
        return bool(short and long and long - short < _MORE_WORDS / 2)

    def _answer(self, prompter: Prompter, messages: list[Message], more: Settings) -> tuple[str, Reply]:
        """Gives an empty answer where the model can't be tried. A server's fault is met again by the real requests."""
        assert prompter.template
        settings = prompter.requested | {"do_sample": False, "temperature": 0.0} | more
        prompt = prompter.template(messages)
        request = Request("generate_until", {}, (prompt, settings), 0)
        request.prompter, request.query = prompter, prompter.setup.split.examples[0]
        request.key = key_of_request(prompt, settings, None)
        if self.answers and (found := self.answers.find([request.key])):
            return found[request.key]
        if self.asker and _may_be_tried(self.asker):
            with suppress(ServerError):
                self.asker.ask([request], self._keep).result()
        return request.text or "", request.reply or Reply()

    def _keep(self, request: Request) -> None:
        if self.answers:
            self.answers.add(request.key, request.text or "", request.reply or Reply())
        self.on_reply(request.reply or Reply())


def _may_be_tried(asker: Asker) -> bool:
    """Says whether a model may have such habits. One at a provider's address is asked as that provider advises."""
    return mentions_thinking(asker.model) or bool(asker.queue and asker.model.is_own_chat_server)

"""Subclasses of the harness's API clients that send one request and say all that came of it.

The clients' own loop runs only requests with equal settings side by side, and drops all of a reply but its text.
"""

import copy
import logging
import os
import re
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import requests
from lm_eval.models.api_models import TemplateAPI

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.redaction import redacted, scrubbed
from cocogen_tasks.core.replies import Reply
from cocogen_tasks.prompting.backend import OF_CALLS, PAYLOAD_NAMES, Adjustments, Settings, adjusted_payload
from lm_eval_plugins.hosted.anthropic import in_anthropics_layout
from lm_eval_plugins.hosted.failures import Failure
from lm_eval_plugins.hosted.key_names import KeyNames
from lm_eval_plugins.hosted.replies import read_reply
from lm_eval_plugins.internals import Client, as_subclass, kinds_of

logger = logging.getLogger("lm_eval.cocogen")


#: For these, None means to leave the setting out. For any other it is the harness's reading of the word "none".
_MAY_BE_LEFT_OUT = re.compile(r"until|stop|seed|temperature|do_sample|(top|min|max)_\w+|\w+_penalty")
#: LiteLLM takes these for itself.
_LITELLMS_OWN = ("model", "messages", "drop_params", "api_key", "api_base", "max_tokens", "max_completion_tokens")
_OPENAI, _SECONDS_TO_LIST = "https://api.openai.com/v1", 30
_TOLD = {
    "temperature": "refuses temperature, so it is left out, and the answers are sampled at the server's own",
    "tool_choice": "refuses a forced function call, so the model may answer without one",
    "reasoning_effort": "refuses a function together with thinking, so the format tool is sent reasoning_effort=none",
}


@dataclass
class _Attempt:
    """The session and settings of one thread's request."""

    session: requests.Session = field(default_factory=requests.Session)
    adjustments: Adjustments = field(default_factory=dict)
    sent: Settings = field(default_factory=dict)


class Hosted(Client):
    """A mixin for the harness's API clients. It sends single requests with the client's payload, address and keys."""

    #: By name, what the server refused, and the name that it takes instead if there is one.
    adjustments: Adjustments
    _threads: threading.local
    _adjusting: threading.Lock
    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    @property
    def _attempt(self) -> _Attempt:
        if not hasattr(self._threads, "attempt"):
            self._threads.attempt = _Attempt()
        attempt: _Attempt = self._threads.attempt
        return attempt

    def payload(self, messages: Any, **named: Any) -> Settings:
        """Builds the client's payload, without the settings that the user gave as None or the server has refused."""
        asked = copy.deepcopy(named.pop("gen_kwargs", None) or {})
        asked |= {name: "none" for name in asked if asked[name] is None and not _MAY_BE_LEFT_OUT.fullmatch(name)}
        omitted = {
            name: None for ours, value in asked.items() if value is None for name in PAYLOAD_NAMES.get(ours, (ours,))
        }
        renamed = asked.pop("renamed", {})
        if names := self._key_names(asked):
            messages, asked["tools"] = names.in_messages(messages), names.in_tools(asked["tools"])
        payload = self._in_own_layout(self.clients_payload(messages, gen_kwargs=asked, **named), messages)
        self._attempt.sent = adjusted_payload(adjusted_payload(payload, omitted | renamed), self._attempt.adjustments)
        return dict(self._attempt.sent)

    def _in_own_layout(self, payload: Settings, messages: Any) -> Settings:
        return payload

    def _key_names(self, settings: Settings) -> KeyNames:
        return KeyNames(settings.get("tools", []) if self._limits_keys() else [])

    def _limits_keys(self) -> bool:
        """Tells whether the model is Anthropic's, whose rule on names also holds behind other providers."""
        return "claude" in str(self.model).lower()

    def really_sends(self, asked: Settings) -> Settings:
        """Finds which of the asked settings the client really sends, by building a payload.

        An end token that the client adds to the stops does not count as a change.
        """
        self._attempt.adjustments = {}
        payload = self.payload([{"role": "user", "content": "?"}], gen_kwargs=asked, generate=True, eos=None)
        sent = payload.get("sampling_params", payload)
        used = {
            ours: next((sent[name] for name in PAYLOAD_NAMES.get(ours, (ours,)) if name in sent), None)
            for ours in asked
        }
        if used["until"] and asked["until"]:
            wanted = [asked["until"]] if isinstance(asked["until"], str) else asked["until"]
            kept = [stop for stop in wanted if stop in used["until"]]
            used["until"] = asked["until"] if kept == wanted else kept
        return used | {"do_sample": used["temperature"] != 0}

    def ask(self, prompts: Sequence[Any], settings: Settings) -> list[tuple[str, Reply]]:
        """Sends prompts, and gives each one's completion and reply.

        A setting that the server refuses by name is changed and the request is sent again. A fault of one example
        becomes its answer. Any other error is raised.
        """
        if self.tokenized_requests:
            prompts = self.tok_encode(list(prompts), add_special_tokens=self.add_bos_token)
        while True:
            attempt, start = self._attempt, time.monotonic()
            known = dict(self.adjustments)
            adjustments = {name: known[name] for name in known if name not in OF_CALLS or "tools" in settings}
            attempt.adjustments, attempt.sent = adjustments, {}
            try:
                body = self._in_time(list(prompts), settings)
                names = self._key_names(settings)
                answers = [
                    (names.restored(text), reply) for text, reply in read_reply(self, body, len(prompts), settings)
                ]
            except Exception as error:
                failure = Failure.of(error)
                if answer := failure.as_answer():
                    refusal = answer[1].refusal and self.without_keys(answer[1].refusal)
                    answers = [(answer[0], replace(answer[1], refusal=refusal))] * len(prompts)
                else:
                    refused = failure.refused_setting(attempt.sent.get("sampling_params", attempt.sent))
                    if not refused or refused[0] in adjustments.values():  # or under both of its names
                        raise
                    self._adjust(*refused)
                    continue
            seconds = round((time.monotonic() - start) / len(prompts), 3)
            return [(text, replace(reply, seconds=seconds, adjusted=adjustments or None)) for text, reply in answers]

    def _adjust(self, name: str, other: str | None) -> None:
        with self._adjusting:
            if name not in self.adjustments:
                self.adjustments[name] = other
                told = f"refuses {name}, so it is {f'sent as {other}' if other else 'left out'}"
                logger.warning("The server of %s %s.", self.model, _TOLD.get(name, told))

    def _in_time(self, prompts: list[Any], settings: Settings) -> Any:
        """Posts a request and times the whole reply. A library's own timeout starts anew with each byte."""
        attempt, reply = self._attempt, Future[Any]()

        def post() -> None:
            self._threads.attempt = attempt
            try:
                reply.set_result(self._post(prompts, settings))
            except Exception as error:
                reply.set_exception(error)

        threading.Thread(target=post, daemon=True).start()
        if not wait([reply], self.timeout).done:
            del self._threads.attempt  # its connection is still in use
            raise TimeoutError(f"no whole reply within {self.timeout} s")
        return reply.result()

    def _post(self, prompts: list[Any], settings: Settings) -> Any:
        """Posts as the harness would, but on one connection for each thread, and logs none of the server's words."""
        if self.model_call.__func__ is not TemplateAPI.model_call:
            return self.model_call(messages=prompts, generate=True, gen_kwargs=settings)
        response = self._attempt.session.post(
            self.base_url,
            json=self._payload_for(prompts, settings),
            headers=self.header,
            verify=self.verify_certificate,
            timeout=self.timeout,
        )
        response.raise_for_status()
        try:
            return response.json()
        except ValueError:
            raise ValueError(f"the reply from {redacted(response.url)} is not JSON: {response.text[:200]}") from None

    def _payload_for(self, prompts: list[Any], settings: Settings) -> Settings:
        return self.payload(
            self.create_message(prompts), generate=True, gen_kwargs=settings, seed=self.own_seed, eos=self.end_token
        )

    @cached_property
    def is_own_chat_server(self) -> bool:
        """Tells whether the server is the user's own and lists its models, as llama.cpp and vLLM do."""
        start, found, _ = str(self.base_url).rpartition("/chat/completions")
        if not found or "LocalChatCompletion" not in kinds_of(self) or start == _OPENAI:
            return False
        try:
            listed = requests.get(
                f"{start}/models", headers=self.header, verify=self.verify_certificate, timeout=_SECONDS_TO_LIST
            )
        except requests.RequestException:
            return False
        return listed.ok or listed.status_code == 503  # which llama.cpp says while it loads

    def without_keys(self, text: str) -> str:
        """Removes credentials from a text, since a server may quote what it was sent."""
        return scrubbed(text, {**os.environ, "header": self.given_header, "url": self.base_url})


class HostedAnthropic(Hosted):
    def _in_own_layout(self, payload: Settings, messages: Any) -> Settings:
        return in_anthropics_layout(payload, messages)

    def _limits_keys(self) -> bool:
        return True


class HostedLiteLLM(Hosted):
    """The mixin for LiteLLM. The harness lets it drop unsupported settings silently, and never passes `base_url`."""

    def _in_own_layout(self, payload: Settings, messages: Any) -> Settings:
        model, provider, *_ = self.litellm.get_llm_provider(self.model, api_base=self.base_url)

        def is_passed_on(name: str) -> bool:
            def passed(settings: Mapping[str, Any]) -> Any:
                return self.litellm.get_optional_params(
                    model=model, custom_llm_provider=provider, drop_params=True, **settings
                )

            beside = {"tools": payload["tools"]} if name in OF_CALLS and "tools" in payload else {}
            return bool(passed(copy.deepcopy(beside | {name: payload[name]})) != passed(copy.deepcopy(beside)))

        dropped = [name for name in payload if name not in _LITELLMS_OWN and not is_passed_on(name)]
        if needed := [name for name in dropped if name in ("tools", "response_format")]:
            raise CocogenError(f"LiteLLM does not pass {needed[0]} on to {self.model}.")
        return {name: value for name, value in payload.items() if name not in dropped}

    def _post(self, prompts: list[Any], settings: Settings) -> Any:
        self.litellm.suppress_debug_info = True
        connection = {"api_base": self.base_url, "timeout": self.timeout, "max_retries": 0}
        return self.litellm.completion(**self._payload_for(prompts, settings), **connection).model_dump()


_BY_CLIENT = {"AnthropicChat": HostedAnthropic, "LiteLLMChatCompletion": HostedLiteLLM}


def hosted(client: Any) -> Hosted:
    """Copies a loaded client, and adds the `Hosted` mixin to the copy. The client itself is left as it is."""
    if isinstance(client, Hosted):
        return client
    wrapped: Hosted = as_subclass(
        client, next((ours for name, ours in _BY_CLIENT.items() if name in kinds_of(client)), Hosted)
    )
    wrapped.adjustments, wrapped._threads, wrapped._adjusting = {}, threading.local(), threading.Lock()
    return wrapped

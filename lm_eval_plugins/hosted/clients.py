"""Subclasses of the harness's API clients that send one request and say all that came of it.

The clients' own loop runs only requests with equal settings side by side, and drops all of a reply but its text.
"""

import copy
import logging
import os
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import requests
from lm_eval.models.api_models import TemplateAPI

from cocogen_tasks.core.redaction import scrubbed
from cocogen_tasks.core.replies import Reply
from cocogen_tasks.prompting.backend import PAYLOAD_NAMES, Adjustments, Settings, adjusted_payload
from lm_eval_plugins.hosted.anthropic import in_anthropics_layout
from lm_eval_plugins.hosted.failures import Failure
from lm_eval_plugins.hosted.replies import read_reply
from lm_eval_plugins.internals import Client, as_subclass, kinds_of

logger = logging.getLogger("lm_eval.cocogen")


class Hosted(Client):
    """It stands before a client's own class, so that its payload, address and keys are that client's."""

    #: By name, what the server refused, and the name that it takes instead if there is one.
    adjustments: Adjustments
    _threads: threading.local
    _adjusting: threading.Lock
    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def payload(self, messages: Any, **named: Any) -> Settings:
        """The client's, without each setting that the user gave as None or that the server has refused."""
        asked = copy.deepcopy(named.pop("gen_kwargs", None) or {})
        omitted = {
            name: None for ours, value in asked.items() if value is None for name in PAYLOAD_NAMES.get(ours, (ours,))
        }
        renamed = asked.pop("renamed", {})
        payload = self._in_own_layout(self.clients_payload(messages, gen_kwargs=asked, **named), messages)
        self._threads.sent = adjusted_payload(
            adjusted_payload(payload, omitted | renamed), getattr(self._threads, "adjustments", {})
        )
        return dict(self._threads.sent)

    def _in_own_layout(self, payload: Settings, messages: Any) -> Settings:
        return payload

    def really_sends(self, asked: Settings) -> Settings:
        """By the payload that it makes before any refusal. An end token that it adds to the stops overrides nothing."""
        self._threads.adjustments = {}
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
        """A setting that is refused by name is changed, and a blocked prompt is an answer. All else is raised."""
        if self.tokenized_requests:
            prompts = self.tok_encode(list(prompts), add_special_tokens=self.add_bos_token)
        while True:
            self._threads.adjustments = adjustments = dict(self.adjustments)
            self._threads.sent, start = {}, time.monotonic()
            try:
                body = self._post(list(prompts), settings)
                answers = read_reply(self, body, len(prompts), "response_format" in settings or "tools" in settings)
            except Exception as error:
                failure = Failure.of(error)
                if refused := failure.refused_setting(self._threads.sent.get("sampling_params", self._threads.sent)):
                    if refused[0] in adjustments.values():
                        raise  # under both of its names
                    self._adjust(*refused)
                    continue
                if not failure.is_blocked:
                    raise
                blocked = Reply(finish_reason="content_filter", prompt_tokens=0, answer_tokens=0)
                answers = [("", replace(blocked, refusal=self.without_keys(failure.message)))] * len(prompts)
            seconds = round((time.monotonic() - start) / len(prompts), 3)
            return [(text, replace(reply, seconds=seconds, adjusted=adjustments or None)) for text, reply in answers]

    def _adjust(self, name: str, other: str | None) -> None:
        with self._adjusting:
            if name not in self.adjustments:
                self.adjustments[name] = other
                outcome = f"sent as {other}" if other else "left out"
                sampled = ", and the answers are sampled at the server's own" * (name == "temperature")
                logger.warning("The server of %s refuses %s, so it is %s%s.", self.model, name, outcome, sampled)

    def _post(self, prompts: list[Any], settings: Settings) -> Any:
        """As the harness would, but over one connection for each thread, and without logging the server's words."""
        if self.model_call.__func__ is not TemplateAPI.model_call:
            return self.model_call(messages=prompts, generate=True, gen_kwargs=settings)
        if not hasattr(self._threads, "session"):
            self._threads.session = requests.Session()
        response = self._threads.session.post(
            self.base_url,
            json=self._payload_for(prompts, settings),
            headers=self.header,
            verify=self.verify_certificate,
            timeout=self.timeout,
        )
        response.raise_for_status()
        return response.json()

    def _payload_for(self, prompts: list[Any], settings: Settings) -> Settings:
        return self.payload(
            self.create_message(prompts), generate=True, gen_kwargs=settings, seed=self.own_seed, eos=self.end_token
        )

    def without_keys(self, text: str) -> str:
        """A server may quote what it was sent."""
        return scrubbed(text, {**os.environ, "header": self.given_header, "url": self.base_url})


class HostedAnthropic(Hosted):
    def _in_own_layout(self, payload: Settings, messages: Any) -> Settings:
        return in_anthropics_layout(payload, messages)


class HostedLiteLLM(Hosted):
    """The harness has LiteLLM drop what a model does not take, without a word, and never hands it `base_url`."""

    def _in_own_layout(self, payload: Settings, messages: Any) -> Settings:
        model, provider, *_ = self.litellm.get_llm_provider(self.model, api_base=self.base_url)

        def is_passed_on(name: str) -> bool:
            def passed(settings: Mapping[str, Any]) -> Any:
                return self.litellm.get_optional_params(
                    model=model, custom_llm_provider=provider, drop_params=True, **settings
                )

            return bool(passed({name: payload[name]}) != passed({}))

        return {
            name: value
            for name, value in payload.items()
            if name not in ("temperature", "top_p", "stop", "seed") or is_passed_on(name)
        }

    def _post(self, prompts: list[Any], settings: Settings) -> Any:
        self.litellm.suppress_debug_info = True
        own = {"api_base": self.base_url, "timeout": self.timeout, "max_retries": 0}
        return self.litellm.completion(**self._payload_for(prompts, settings), **own).model_dump()


_BY_CLIENT = {"AnthropicChat": HostedAnthropic, "LiteLLMChatCompletion": HostedLiteLLM}


def hosted(client: Any) -> Hosted:
    """A copy of a loaded client, as our subclass of its class. The client itself is left as it is."""
    if isinstance(client, Hosted):
        return client
    own: Hosted = as_subclass(
        client, next((ours for name, ours in _BY_CLIENT.items() if name in kinds_of(client)), Hosted)
    )
    own.adjustments, own._threads, own._adjusting = {}, threading.local(), threading.Lock()
    return own

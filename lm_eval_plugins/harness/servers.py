"""Sends our requests through one of the harness's API clients, with its payload, its address and its keys.

The clients' own loop runs only requests with equal settings side by side, and drops all of a reply but its text.
"""

import logging
import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from copy import deepcopy
from threading import Event
from typing import Any

import tenacity

from cocogen_tasks.answers.reading import Reply
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.redaction import scrubbed
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.prompting.backend import Settings
from cocogen_tasks.results.series import grouped
from lm_eval_plugins.harness.patching import replaced
from lm_eval_plugins.harness.replies import Outage, message_in, read_reply

#: Our names for what a payload holds, and the names that the protocols have for it.
_IN_PAYLOAD = {
    "until": ("stop", "stop_sequences"),
    "max_gen_toks": ("max_tokens", "max_completion_tokens", "max_new_tokens"),
}
_WORTH_ANOTHER_TRY = (408, 409, 425, 429)
#: What to change, by what the server's explanation speaks of. The first that matches counts.
_ADVICE = (
    (
        r"context|too long|too many tokens|max_(completion_|new_)?tokens|max_model_len",
        "Give the model's context as --context N, or lower --shots or --gen-kwargs max_gen_toks=N.",
    ),
    (r"temperature", "To leave the temperature out, give --gen-kwargs temperature=None."),
    (r"\bseed\b", "To leave the seed out, give --gen-kwargs seed=None."),
    (r"\bstop", "To leave the stop strings out, give --gen-kwargs until=None."),
    (r"response_format|schema|grammar", "This server does not take the schema. Run without --constrained."),
    (r"\b40[13]\b|api.key|authenticat|unauthori", "Check the key, which the client reads from the environment."),
    (
        r"\b404\b|model.*(not exist|not found|unknown)|(unknown|invalid) model",
        "Check model= and base_url= in --model-args.",
    ),
    (r"connect|timed out", "Check that the server runs, and base_url= in --model-args."),
)


class ServerError(CocogenError):
    """A request failed for good. `is_lasting` if the next job's would fail too."""

    def __init__(self, said: str) -> None:
        position = next((index for index, (sign, _) in enumerate(_ADVICE) if re.search(sign, said, re.I)), None)
        advice = "The same command goes on from here." if position is None else _ADVICE[position][1]
        super().__init__(f"The server gave no answer: {said}\n{advice}")
        self.is_lasting = position != 0  # a context may be long enough for another task


def _payload(create: Callable[..., Settings], messages: Any, gen_kwargs: Settings, **more: Any) -> Settings:
    """The client's, without each setting that the user gave as None."""
    omitted = {name for ours, value in gen_kwargs.items() if value is None for name in _IN_PAYLOAD.get(ours, (ours,))}
    payload = create(messages, gen_kwargs=deepcopy(gen_kwargs), **more)
    settings = payload.get("sampling_params", payload)
    for name in omitted:
        settings.pop(name, None)
    return payload


def really_sends(client: Any, asked: Settings) -> Settings:
    """By the payload that it makes. An end token that it adds to the stops overrides nothing."""
    payload = _payload(client._create_payload, [{"role": "user", "content": "?"}], asked, generate=True, eos=None)
    sent = payload.get("sampling_params", payload)
    used = {}
    for ours in asked:
        used[ours] = next((sent[name] for name in _IN_PAYLOAD.get(ours, (ours,)) if name in sent), None)
    if used["until"] and asked["until"]:
        wanted = [asked["until"]] if isinstance(asked["until"], str) else asked["until"]
        kept = [stop for stop in wanted if stop in used["until"]]
        used["until"] = asked["until"] if kept == wanted else kept
    return used | {"do_sample": used["temperature"] != 0}


def send(client: Any, requests: Sequence[Any], strict: bool, answered: Callable[[Any, str, Reply], None]) -> None:
    """Unless `strict`, a reply with status 200 and no answer is an empty answer, as it is in the harness."""
    size = client._batch_size
    batches = []
    for alike in grouped(requests, lambda request: frozen(request.args[1])).values():
        batches += [alike[start : start + size] for start in range(0, len(alike), size)]
    failed, failure = Event(), None

    def ask(batch: Sequence[Any]) -> list[tuple[str, Reply]] | None:
        if failed.is_set():
            return None
        try:
            return _ask(client, batch, strict)
        except Exception:
            failed.set()
            raise

    with _adapted(client), ThreadPoolExecutor(max(client._concurrent, 1)) as pool:
        futures = {pool.submit(ask, batch): batch for batch in batches}
        try:
            # What was on its way when one failed is still taken, since it is paid for.
            for future in as_completed(futures):
                failure = failure or future.exception()
                replies = None if future.exception() else future.result()
                for request, (text, reply) in zip(futures[future], replies or (), strict=False):
                    answered(request, text, reply)
        finally:
            failed.set()
    if failure:
        raise ServerError(_without_keys(client, _explanation(failure))) from None


@contextmanager
def _adapted(client: Any) -> Iterator[None]:
    """The client would log each failed try in full."""
    create = client._create_payload
    with (
        replaced(client, "_create_payload", lambda messages, **more: _payload(create, messages, **more)),
        replaced(logging.getLogger("lm_eval.models.api_models"), "disabled", True),
    ):
        yield


def _ask(client: Any, batch: Sequence[Any], strict: bool) -> list[tuple[str, Reply]]:
    prompts = [request.args[0] for request in batch]
    if client.tokenized_requests:
        prompts = client.tok_encode(prompts, add_special_tokens=client.add_bos_token)

    @tenacity.retry(
        stop=tenacity.stop_after_attempt(client.max_retries),
        wait=tenacity.wait_exponential(multiplier=0.5, min=1, max=10),
        retry=tenacity.retry_if_exception(_may_pass),
        reraise=True,
    )
    def call() -> list[tuple[str, Reply]]:
        body = client.model_call(messages=prompts, generate=True, gen_kwargs=batch[0].args[1])
        try:
            return read_reply(client, body, len(batch))
        except Outage as outage:
            if strict:
                raise
            return [("", Reply(error=_without_keys(client, str(outage))))] * len(batch)

    return call()


def _without_keys(client: Any, text: str) -> str:
    """A server may quote what it was sent."""
    return scrubbed(text, {**os.environ, "header": client._header or {}, "url": client.base_url})


def _status(error: BaseException) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _may_pass(error: BaseException) -> bool:
    status = _status(error)
    return not isinstance(error, AssertionError) and (status is None or status >= 500 or status in _WORTH_ANOTHER_TRY)


def _explanation(error: BaseException) -> str:
    if (status := _status(error)) is not None:
        return f"status {status}, {message_in(error.response.text or str(error))}"  # type: ignore[attr-defined]
    return str(error) if isinstance(error, Outage) else f"{type(error).__name__}: {message_in(str(error))}"

"""What a request's failure means: wait, change a setting, count a refusal, try again, or stop."""

import json
import math
import re
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.replies import MALFORMED, Reply
from cocogen_tasks.prompting.backend import TURNED_OFF

_LONGEST_MESSAGE = 600
_NO_QUOTA = re.compile(r"insufficient_quota|exceeded your current quota|credit balance|billing_|usage limits", re.I)
_BLOCKED = re.compile(
    r"content_filter|content_policy_violation|ContentPolicyViolation|invalid_prompt|was flagged|flagged_input"
    r"|blocked by content filtering"
)
#: In the words of Groq, llama.cpp, Ollama and Google.
_MALFORMED = re.compile(
    r"tool_use_failed|json_validate_failed|output_parse_failed|failed_generation|failed to parse (tool call|input at)"
    r"|error parsing tool call|malformed_function_call|produced output that does not match",
    re.I,
)
_OVERLOADED = re.compile(r"overloaded|over capacity|at capacity", re.I)
_NO_THINKING = re.compile(r"tools?\b.*reasoning_effort|reasoning_effort.*\btools?\b", re.I)
_NO_FORCING = re.compile(r"tool_choice|forced tool", re.I)
_NO_SERVER_FOR_CALLS = re.compile(r"enable-auto-tool-choice|does not support tools|--jinja")
_UNSUPPORTED = re.compile(
    r"unsupported|not support|n't support|deprecated|unknown|unrecogni[sz]ed|not (permitted|allowed)|only the default",
    re.I,
)
#: These can go without making the request another. A schema or a function never does.
_DROPPABLE = (
    "temperature",
    "stop",
    "stop_sequences",
    "seed",
    "top_p",
    "top_k",
    "frequency_penalty",
    "presence_penalty",
    "parallel_tool_calls",
)
#: By these errors, anywhere among a failure's causes, no connection was made. The names are urllib3's and httpx's.
_NOT_CONNECTED = (ConnectionRefusedError, socket.gaierror, ssl.SSLCertVerificationError)
_NOT_CONNECTED_NAMES = ("NewConnectionError", "ConnectTimeoutError", "ConnectError", "ConnectTimeout")
#: 422 is not among these, since LiteLLM gives that status to an error in the body of a finished reply.
_TURNED_AWAY = (400, 401, 402, 403, 404, 405, 413, 425, 429, 529)
_OTHER_NAMES = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
#: What to change, by what the server's explanation speaks of. The first that matches counts.
_ADVICE = (
    # These come first, since they quote the schema, whose fields may have any name.
    (
        _BAD_FUNCTION := r"invalid schema for function|\binput_schema\b",
        "This server refuses the function's schema. Change the part that it names, or run without the format tool.",
    ),
    (
        _BAD_SCHEMA := r"invalid schema for response_format|output_config\.format",
        "This server refuses the schema. Change the part that it names, or run without --constrained.",
    ),
    (
        _NO_QUOTA.pattern + r"|status 402",
        "The account's quota or credit is used up. Add to it, and give the same command.",
    ),
    (r"status 40[13]\b|api.key|authenticat|unauthori", "Check the key, which the client reads from the environment."),
    (r"is not JSON", "Check base_url= in --model-args, and any proxy on the way."),
    (r"status (429|503|529)", "Give the same command later, or with a lower --concurrency."),
    (
        _TOO_LONG := r"context(?!=)|too long|too many tokens|max_(completion_|new_)?tokens|max_model_len",
        "Give the model's context as --context N, or lower --shots or --gen-kwargs max_gen_toks=N.",
    ),
    (r"temperature", "To leave the temperature out, give --gen-kwargs temperature=None."),
    (r"\bseed\b", "To leave the seed out, give --gen-kwargs seed=None."),
    (r"\bstop", "To leave the stop strings out, give --gen-kwargs until=None."),
    (
        _NO_CALLS := r"\btools?\b|tool_choice",
        "This server does not take the function call. Run without the format tool.",
    ),
    (
        _NO_SCHEMA := r"response_format|schema|grammar",
        "This server does not take the schema. Run without --constrained.",
    ),
    (
        r"\b404\b|model.*(not exist|not found|unknown)|(unknown|invalid) model",
        "Check model= and base_url= in --model-args.",
    ),
    (r"no whole reply", "If the model needs longer, raise timeout= in --model-args."),
    (r"connect|timed out", "Check that the server runs, and base_url= in --model-args."),
)
#: Another task may not have these faults.
_OF_ONE_TASK = (_BAD_FUNCTION, _BAD_SCHEMA, _TOO_LONG, _NO_CALLS, _NO_SCHEMA)


class Outage(Exception):
    """The server sent no answer, though its status said that all was well. The text is its own."""

    def __init__(self, said: str, body: str = "") -> None:
        super().__init__(said)
        self.body = body


class ServerError(CocogenError):
    """A request failed for good. `is_lasting` if the next job's would fail too."""

    def __init__(self, said: str) -> None:
        sign, advice = next((row for row in _ADVICE if re.search(row[0], said, re.I)), ("", ""))
        super().__init__(f"The server gave no answer: {said}\n{advice or 'The same command goes on from here.'}")
        self.is_lasting = sign not in _OF_ONE_TASK


@dataclass(frozen=True)
class Failure:
    status: int | None
    #: The whole body, and the explanation in it.
    body: str
    message: str
    retry_after: float | None = None
    #: False if the request never reached the server.
    was_sent: bool = True

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        """Describes an error from `requests`, from LiteLLM or from any other client."""
        response = getattr(error, "response", None)
        was_sent = not any(
            isinstance(cause, _NOT_CONNECTED) or type(cause).__name__ in _NOT_CONNECTED_NAMES
            for cause in _causes(error)
        )
        if (status := getattr(error, "status_code", None) or getattr(response, "status_code", None)) is None:
            said = str(error) if isinstance(error, Outage) else f"{type(error).__name__}: {message_in(str(error))}"
            return cls(None, (isinstance(error, Outage) and error.body) or said, said, was_sent=was_sent)
        body = _body_behind(error) if hasattr(error, "status_code") else getattr(response, "text", "") or str(error)
        headers = getattr(error, "litellm_response_headers", None) or getattr(response, "headers", {})
        return cls(status, body, f"status {status}, {message_in(body)}", _retry_after(headers), was_sent)

    @property
    def may_be_billed(self) -> bool:
        """Whether the server may have worked on the request. Only one that it turned away is known to be free."""
        if self.status is None or not self.was_sent:
            return self.was_sent
        if self.status == 503:  # a proxy also says so when the server behind it has hung up
            return self.retry_after is None and not _OVERLOADED.search(self.body)
        return self.status not in _TURNED_AWAY

    @property
    def is_limit(self) -> bool:
        """One that waiting will lift."""
        is_busy = self.status in (429, 503, 529) or bool(_OVERLOADED.search(self.body))
        # Google's limits for a minute have the words of OpenAI's exhausted quota.
        is_spent = _NO_QUOTA.search(self.body) and "RESOURCE_EXHAUSTED" not in self.body
        return is_busy and not is_spent

    def as_answer(self) -> tuple[str, Reply] | None:
        """Turns a malformed call or a blocked prompt into that example's answer. Gives None for other failures."""
        if _MALFORMED.search(self.body):
            quoted = re.search(r'"failed_generation": ?("(?:[^"\\]|\\.)*")', self.body)
            return json.loads(quoted[1], strict=False) if quoted else "", Reply(finish_reason=MALFORMED)
        if _BLOCKED.search(self.body) and self.status != 401:
            return "", Reply(finish_reason="content_filter", prompt_tokens=0, answer_tokens=0, refusal=self.message)
        return None

    @property
    def may_pass(self) -> bool:
        return self.status is None or self.status >= 500 or self.status in (408, 409, 425)

    def refused_setting(self, sent: dict[str, Any]) -> tuple[str, str | None] | None:
        """Finds the setting that the server refuses by name, with that setting's other name if it has one."""
        if self.status not in (400, 404, 422) or re.search(f"{_BAD_FUNCTION}|{_BAD_SCHEMA}", self.message, re.I):
            return None
        if "tools" in sent and _NO_THINKING.search(self.message) and sent.get("reasoning_effort") != "none":
            return "reasoning_effort", TURNED_OFF
        if "tool_choice" in sent and _NO_FORCING.search(self.message) and not _NO_SERVER_FOR_CALLS.search(self.message):
            return "tool_choice", None
        if not _UNSUPPORTED.search(self.body):
            return None
        param = re.search(r"""["']param["']: ?["'](\w+)""", self.body)
        named = [param[1]] if param else re.findall(r"\w+", self.message)
        name = next((name for name in named if name in sent and name in (*_DROPPABLE, *_OTHER_NAMES)), None)
        return None if name is None else (name, _OTHER_NAMES.get(name))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__context__


def _body_behind(error: BaseException) -> str:
    """Finds the server's whole error, with its code and `param`, behind LiteLLM's shortened one."""
    cause = next((cause for cause in _causes(error) if isinstance(getattr(cause, "body", None), dict)), None)
    return json.dumps(vars(cause)["body"], default=str) if cause else str(error)


def _retry_after(headers: Any) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(TypeError, ValueError):
            if math.isfinite(seconds := float(headers.get(name)) * unit):
                return max(seconds, 0)
    with suppress(TypeError, ValueError):
        return max(parsedate_to_datetime(headers.get("retry-after")).timestamp() - time.time(), 0)
    return None


def message_in(body: Any) -> str:
    """Extracts the explanation in an error's body, however deep it is."""
    if isinstance(body, str):
        try:
            return message_in(json.loads(body)) if body.lstrip().startswith("{") else _shortened(body)
        except ValueError:
            return _shortened(body)
    inner = next(
        (body[key] for key in ("error", "message", "detail") if isinstance(body, dict) and body.get(key)), None
    )
    code = body.get("code") if isinstance(body, dict) and isinstance(inner, str) else None
    said = message_in(inner) if inner else _shortened(json.dumps(body, default=str))
    return f"{said} ({code})" if isinstance(code, str) else said


def _shortened(text: str) -> str:
    return " ".join(text.split())[:_LONGEST_MESSAGE]

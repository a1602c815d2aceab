"""Requests and replies of OpenAI and Anthropic, held to the types of their own SDKs."""

import anthropic.types
import openai.types
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter

from tests.support.server import Raw

_REQUESTS = {
    "openai": TypeAdapter(CompletionCreateParamsNonStreaming),
    "anthropic": TypeAdapter(MessageCreateParamsNonStreaming),
}


def _whole(value):
    """Pydantic checks an iterable only as it is read."""
    if isinstance(value, dict):
        return {key: _whole(one) for key, one in value.items()}
    return list(map(_whole, value)) if hasattr(value, "__next__") or isinstance(value, list) else value


def as_the_sdk_reads(provider, body):
    """Without each field that the SDK does not know."""
    return _whole(_REQUESTS[provider].validate_python(body))


def openai_reply(content=None, finish_reason="stop", usage=None, **message):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, **(usage or {})}
    body = {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "mock",
        "choices": [
            {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": content} | message}
        ],
        "usage": usage | {"total_tokens": usage["prompt_tokens"] + usage["completion_tokens"]},
    }
    ChatCompletion.model_validate(body)
    return Raw(200, body)


def openai_error(status, message, code=None, param=None, headers=()):
    error = openai.types.ErrorObject(message=message, type="invalid_request_error", code=code, param=param)
    return Raw(status, {"error": error.model_dump()}, headers)


def anthropic_reply(blocks, stop_reason="end_turn", **usage):
    body = {"id": "msg_1", "type": "message", "role": "assistant", "model": "mock", "content": blocks}
    body |= {"stop_reason": stop_reason, "usage": {"input_tokens": 1000, "output_tokens": 100} | usage}
    known = anthropic.types.Message.model_validate(body)
    assert not known.usage.model_extra
    return Raw(200, body)


def anthropic_error(status, kind, message, headers=()):
    body = {"type": "error", "error": {"type": kind, "message": message}}
    anthropic.types.ErrorResponse.model_validate(body)
    return Raw(status, body, headers)

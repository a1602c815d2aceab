"""Each provider's reply as an object of its own SDK.

All have 100 tokens of prompt, of which 60 were read from a cache, and 30 of answer, of which 20 were thinking.
"""

import json

import botocore.session
from anthropic.types import Message
from botocore.validate import validate_parameters
from google.genai.types import GenerateContentResponse
from langchain_core.messages import AIMessage
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

#: It has a document, which must never be taken for the answer.
THOUGHT = 'Perhaps {"plant": "rue", "pots": 1}.'


def openai_chat(text=None, calls=(), end="stop"):
    made = [
        {"id": "c", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for name, arguments in calls
    ]
    message = {"role": "assistant", "content": text, "tool_calls": made or None, "reasoning_content": THOUGHT}
    message["refusal"] = "I can't." if end == "refusal" else None
    usage = {"prompt_tokens": 100, "completion_tokens": 30, "total_tokens": 130}
    usage |= {"prompt_tokens_details": {"cached_tokens": 60}, "completion_tokens_details": {"reasoning_tokens": 20}}
    choice = {"index": 0, "finish_reason": "length" if end == "length" else "stop", "message": message}
    return ChatCompletion(id="a", object="chat.completion", created=1, model="m", choices=[choice], usage=usage)


def openai_responses(text=None, calls=(), end="stop"):
    content = [{"type": "output_text", "text": text, "annotations": []}] if text else []
    content += [{"type": "refusal", "refusal": "I can't."}] if end == "refusal" else []
    output = [{"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": THOUGHT}]}]
    output += [{"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}]
    output += [
        {"type": "function_call", "call_id": "c", "name": name, "arguments": json.dumps(arguments)}
        for name, arguments in calls
    ]
    usage = {"input_tokens": 100, "output_tokens": 30, "total_tokens": 130}
    usage["input_tokens_details"] = {"cached_tokens": 60, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 20}
    ended = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    settings = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "text": {"format": {"type": "text"}}}
    about = {"id": "a", "object": "response", "created_at": 1, "model": "m", "status": "completed"}
    return Response(**about | settings | (ended if end == "length" else {}), output=output, usage=usage)


def anthropic(text=None, calls=(), end="stop"):
    content = [{"type": "thinking", "thinking": THOUGHT, "signature": "s"}, {"type": "redacted_thinking", "data": "x"}]
    content += [{"type": "text", "text": text}] if text else []
    content += [{"type": "tool_use", "id": "c", "name": name, "input": arguments} for name, arguments in calls]
    usage = {"input_tokens": 35, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 5, "output_tokens": 30}
    usage["output_tokens_details"] = {"thinking_tokens": 20}
    reason = {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal"}[end]
    return Message(
        id="a", type="message", role="assistant", model="m", content=content, stop_reason=reason, usage=usage
    )


def gemini(text=None, calls=(), end="stop"):
    parts = [{"text": THOUGHT, "thought": True, "thought_signature": b"\xff\xfe"}, *([{"text": text}] if text else [])]
    parts += [{"function_call": {"name": name, "args": arguments}} for name, arguments in calls]
    candidate = {"content": None if end == "refusal" else {"role": "model", "parts": parts}}
    candidate["finish_reason"] = {"stop": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}[end]
    usage = {"prompt_token_count": 100, "cached_content_token_count": 60, "total_token_count": 130}
    usage |= {"candidates_token_count": 10, "thoughts_token_count": 20}
    return GenerateContentResponse(candidates=[candidate], usage_metadata=usage, model_version="m")


def bedrock(text=None, calls=(), end="stop"):
    """Its SDK gives plain data, which is checked against the service's own model. It does not count thinking."""
    content = [{"reasoningContent": {"reasoningText": {"text": THOUGHT}}}, *([{"text": text}] if text else [])]
    content += [{"toolUse": {"toolUseId": "c", "name": name, "input": arguments}} for name, arguments in calls]
    usage = {"inputTokens": 35, "cacheReadInputTokens": 60, "cacheWriteInputTokens": 5}
    reply = {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": {"stop": "end_turn", "length": "max_tokens", "refusal": "guardrail_intervened"}[end],
        "usage": usage | {"outputTokens": 30, "totalTokens": 130},
        "metrics": {"latencyMs": 5},
    }
    converse = botocore.session.get_session().get_service_model("bedrock-runtime").operation_model("Converse")
    validate_parameters(reply, converse.output_shape)
    return reply


def langchain(text=None, calls=(), end="stop"):
    """As it has Anthropic's: each call is among the parts, and beside them too."""
    content = [{"type": "reasoning", "reasoning": THOUGHT}, *([{"type": "text", "text": text}] if text else [])]
    content += [{"type": "tool_use", "id": "c", "name": name, "input": arguments} for name, arguments in calls]
    usage = {"input_tokens": 100, "output_tokens": 30, "total_tokens": 130}
    return AIMessage(
        content,
        tool_calls=[{"name": name, "args": arguments, "id": "c"} for name, arguments in calls],
        additional_kwargs={"refusal": "I can't." if end == "refusal" else None},
        response_metadata={"finish_reason": "length" if end == "length" else "stop", "model_name": "m"},
        usage_metadata=usage | {"input_token_details": {"cache_read": 60}, "output_token_details": {"reasoning": 20}},
    )


PROVIDERS = (openai_chat, openai_responses, anthropic, gemini, bedrock, langchain)


def as_json(reply, **how):
    return reply if isinstance(reply, dict) else json.loads(reply.model_dump_json(**how))

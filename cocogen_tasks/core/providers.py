"""The one reader of providers' replies: OpenAI's chat and Responses APIs, Anthropic, Gemini, Bedrock and LangChain.

All of them hold a message, whose parts are text, calls, thinking or a refusal. Thinking is never the answer.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from cocogen_tasks.core.calls import calls_in
from cocogen_tasks.core.paths import value_at
from cocogen_tasks.core.redaction import without_likely_keys
from cocogen_tasks.core.replies import MALFORMED, Reply, completion_text, with_usage

_RAN_OUT = ("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded")
_REFUSED = (
    *("content_filter", "refusal", "content_filtered", "guardrail_intervened"),
    *("safety", "recitation", "blocklist", "prohibited_content", "spii", "model_armor"),
)
_REASONS = ("incomplete_details.reason", "finish_reason", "stop_reason", "done_reason", "meta_info.finish_reason")
_USAGES = ("usage", "usage_metadata", "token_usage", "meta_info")
_CALL_PARTS = ("tool_use", "function_call", "tool_call", "invalid_tool_call")
_THINKING_PARTS = ("thinking", "redacted_thinking", "reasoning")
_THINKING_BESIDE = ("reasoning_content", "reasoning", "thinking")
_PARTS = ("text", "output_text", "refusal", "message", *_THINKING_PARTS, *_CALL_PARTS)
_IN_PARTS = {*_PARTS, "input", "arguments", "args", "content", "summary", "data"}
_LONGEST_ERROR = 1000
JsonObject = dict[str, Any]


@dataclass(frozen=True)
class Said:
    """What a provider's reply holds."""

    text: str = ""
    #: Each has a `name`, and `arguments` as they were sent: an object, or its text.
    calls: tuple[JsonObject, ...] = ()
    reply: Reply = field(default_factory=Reply)

    def answer(self, with_names: bool = False) -> str:
        """Gives the arguments of its calls, one on each line or `with_names` as one list, or else its text."""
        if self.calls and with_names:
            return completion_text(json.dumps(calls_in(list(self.calls)), ensure_ascii=False))
        each = [call["arguments"] for call in self.calls]
        lines = [answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False) for answer in each]
        return completion_text("\n".join(lines)) if lines else self.text


def read_reply(value: Any) -> Said | None:
    """Reads a whole reply, a message or a list of its parts. It gives None for anything else."""
    if isinstance(value, list) and value:
        if any(map(_is_a_part, value)) and all(isinstance(item, dict) and "type" in item for item in value):
            return read_message({"content": value})
        last = value[-1]  # of a conversation
        return read_reply(last) if isinstance(last, dict) and _is_a_message(_unwrapped(last)) else None
    if not isinstance(value, dict):
        return None
    if (inner := _unwrapped(value)) is not value:
        return read_reply(inner)
    if failure := _failure(value):
        return failure
    if _is_a_message(value):
        return read_message(value)
    if value.get("object") == "response" and "output" in value:
        said = _described(read_message({"content": value["output"]}), value)
        return replace(said, reply=replace(said.reply, finish_reason=said.reply.finish_reason or "stop"))
    if blocked := value_at(value, "prompt_feedback.block_reason"):
        return _described(Said(reply=Reply(finish_reason="content_filter", refusal=str(blocked))), value)
    if (choice := _first_choice(value)) is not None:
        message = choice.get("message") or choice.get("content") or {"content": choice.get("text")}
        return _described(read_message(_unwrapped(message)), choice, value)
    for path in ("message", "output.message"):
        if within := read_reply(value_at(value, path)):
            return _described(within, value)
    return None


def _unwrapped(value: JsonObject) -> Any:
    """Takes off what a batch or LangChain puts around a reply."""
    if value.get("type") == "constructor" and "lc" in value:
        return {"type": "ai" if "AIMessage" in str(value.get("id")) else "other"} | value.get("kwargs", {})
    if value.get("type") == "ai" and isinstance(value.get("data"), dict):
        return {"type": "ai"} | value["data"]
    if value.keys() >= {"raw", "parsed"}:  # of `with_structured_output(include_raw=True)`
        return value["raw"]
    if value.keys() >= {"status_code", "body"}:
        return value["body"]
    return value.get("messages", value)


def _failure(value: JsonObject) -> Said | None:
    if value.get("type") in ("canceled", "expired") and len(value) == 1:  # in Anthropic's batches
        return failed(f"the request was {value['type']}")
    is_bare = value.keys() <= {"error", "type", "request_id"} or value.get("status") == "failed"
    return failed(value["error"]) if is_bare and isinstance(value.get("error"), dict) else None


def failed(error: Any) -> Said:
    """Makes the reply of a request that ended in an error."""
    message = value_at(error, "error.message") or value_at(error, "message") or error
    return Said(reply=Reply(error=without_likely_keys(completion_text(str(message)))[:_LONGEST_ERROR]))


def _is_a_part(value: Any) -> bool:
    return isinstance(value, dict) and value.get("type") in _PARTS and bool(value.keys() & _IN_PARTS)


def _is_a_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    is_turn = value.get("role") in ("assistant", "model") or value.get("type") in ("ai", "AIMessageChunk")
    is_bare = "tool_calls" in value and value.keys() <= {"tool_calls", "content"}
    return is_bare or (is_turn and bool(value.keys() & {"content", "parts", "tool_calls", "function_call", "refusal"}))


def _first_choice(value: JsonObject) -> JsonObject | None:
    """Gives the first of OpenAI's choices, Gemini's candidates or LangChain's generations. It may be `value` itself."""
    paths = ("choices[0]", "candidates[0]", "generations[0][0]", "generations[0]")
    for choice in (*(value_at(value, path) for path in paths), value):
        if not isinstance(choice, dict) or "delta" in choice:
            continue
        has_ended = bool(choice.keys() & {"finish_reason", "finishReason", "generation_info"})
        is_completion = has_ended and isinstance(choice.get("text"), str)
        holds_a_message = any(isinstance(choice.get(name), dict) for name in ("message", "content"))
        has_content = holds_a_message and any(
            value_at(choice, path) is not None for path in ("message.content", "message.role", "content.parts")
        )
        is_bare_call = value_at(choice, "message.tool_calls") is not None
        if is_completion or (choice is not value and (has_content or is_bare_call or has_ended)):
            return choice
    return None


def read_message(message: Any) -> Said:
    """Reads the text, the calls and the refusal of an assistant's message."""
    if not isinstance(message, dict):
        return Said(completion_text(message))
    parts = list(_parts(message.get("content", message.get("parts", message.get("text")))))
    calls = _calls_of(message) or _calls_of(message.get("additional_kwargs")) or list(filter(None, map(_call, parts)))
    texts = [part for part in parts if not part.get("thought") and part.get("phase") != "commentary"]
    refusals = [value_at(holder, "refusal") for holder in (message, message.get("additional_kwargs"), *parts)]
    refusal = completion_text([refusal for refusal in refusals if isinstance(refusal, str)][:1])
    if any(value_at(part, "refusal") is True for part in parts):  # inspect_ai marks the text
        refusal = completion_text(texts)
    reply = Reply(refusal=refusal or None, thought=_has_thinking(message, parts) or None)
    return _described(Said(completion_text(texts), tuple(calls), reply), message)


def _has_thinking(message: JsonObject, parts: list[JsonObject]) -> bool:
    """Tells whether the server has set the model's thinking apart, beside the message's content or among its parts."""
    beside = (
        value_at(holder, name) for holder in (message, message.get("additional_kwargs")) for name in _THINKING_BESIDE
    )
    if any(completion_text(text).strip() for text in beside):
        return True
    return any(
        part.get("type") in _THINKING_PARTS or part.get("thought") or "reasoningContent" in part for part in parts
    )


def _parts(content: Any) -> Iterator[JsonObject]:
    for part in content if isinstance(content, list) else [content]:
        if not isinstance(part, dict):
            yield {"text": part}
        elif part.get("type") == "message":  # the Responses API has messages among its parts
            yield from ({"phase": part.get("phase")} | inner for inner in _parts(part.get("content")))
        else:
            yield from _parts(cited) if (cited := value_at(part, "citations_content.content")) else [part]


def _calls_of(message: Any) -> list[JsonObject]:
    """Gives the calls that stand beside a message's content. LangChain repeats there those among its parts."""
    made = [*(value_at(message, "tool_calls") or ()), *(value_at(message, "invalid_tool_calls") or ())]
    return [_named(call) for call in made or [value_at(message, "function_call")] if isinstance(call, dict)]


def _call(part: JsonObject) -> JsonObject | None:
    call = part if part.get("type") in _CALL_PARTS else value_at(part, "function_call") or value_at(part, "tool_use")
    return _named(call) if isinstance(call, dict) else None


def _named(call: JsonObject) -> JsonObject:
    call = call["function"] if isinstance(call.get("function"), dict) else call
    arguments = next((call[key] for key in ("arguments", "input", "args") if call.get(key) is not None), "")
    return {"name": call.get("name") or call.get("function") or "", "arguments": arguments}


def _described(said: Said, *holders: JsonObject) -> Said:
    """Adds why it ended, its model and its tokens, from the objects around a message. The innermost counts."""
    reply = said.reply
    for holder in holders:
        for place in (holder, holder.get("response_metadata"), holder.get("generation_info")):
            if isinstance(place, dict):
                reply = described(reply, place)
    return replace(said, reply=reply)


def described(reply: Reply, holder: JsonObject) -> Reply:
    """Fills in what a reply lacks from one object's own members."""
    reason = reply.finish_reason or finish_reason(holder)
    models = (value_at(holder, name) for name in ("model", "model_version", "model_name"))
    model = reply.model or completion_text([model for model in models if isinstance(model, str)][:1])
    refusal = reply.refusal or (reason if reason in _REFUSED else None)
    reply = replace(reply, finish_reason=reason, model=model or None, refusal=refusal)
    usage = next(filter(None, (value_at(holder, name) for name in _USAGES)), holder if "eval_count" in holder else None)
    return with_usage(reply, usage) if usage and reply.prompt_tokens is None else reply


def finish_reason(holder: JsonObject) -> str | None:
    """Gives `length` if the model ran out of tokens, and else the provider's own word in lower case."""
    reason = next(filter(None, (value_at(holder, path) for path in _REASONS)), None)
    word = completion_text(reason.get("type") if isinstance(reason, dict) else reason).lower()
    if "malformed" in word or word == "schema_enforcement_failed":
        return MALFORMED
    return "length" if word in _RAN_OUT else word or None

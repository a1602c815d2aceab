"""Function calls, schemas and prompt caching in Anthropic's own fields, which the harness's client does not write."""

import json
from typing import Any


def in_anthropics_layout(payload: dict[str, Any], messages: list[dict[str, Any]]) -> dict[str, Any]:
    """Converts a request from OpenAI's layout to Anthropic's."""
    turns: list[dict[str, Any]] = []
    for message in (message for message in messages if message["role"] != "system"):
        role = "assistant" if message["role"] == "assistant" else "user"
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += _blocks(message)
    if len(blocks := [block for turn in turns for block in turn["content"]]) > 1:
        blocks[-2]["cache_control"] = {"type": "ephemeral"}  # the end of the shots. Nothing is cached unasked
    sent: dict[str, Any] = payload | {"messages": turns}
    if form := sent.pop("response_format", None):
        schema = form["json_schema"]["schema"]
        sent["output_config"] = sent.get("output_config", {}) | {"format": {"type": "json_schema", "schema": schema}}
    if "tools" in sent:
        sent["tools"] = [_tool(tool["function"]) for tool in sent["tools"]]
    if "tool_choice" in sent:
        name, is_alone = sent["tools"][0]["name"], not sent.pop("parallel_tool_calls", True)
        sent["tool_choice"] = {"type": "tool", "name": name, "disable_parallel_tool_use": is_alone}
    return sent


def _blocks(message: dict[str, Any]) -> list[dict[str, Any]]:
    if message["role"] == "tool":
        return [{"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": message["content"]}]
    calls = [(call["id"], call["function"]) for call in message.get("tool_calls", ())]
    uses = [
        {"type": "tool_use", "id": name, "name": function["name"], "input": json.loads(function["arguments"])}
        for name, function in calls
    ]
    return uses or [{"type": "text", "text": message["content"]}]


def _tool(function: dict[str, Any]) -> dict[str, Any]:
    return {"input_schema" if key == "parameters" else key: value for key, value in function.items()}

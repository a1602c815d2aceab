"""Function calls, schemas and prompt caching in Anthropic's own fields, which the harness's client does not write."""

import json
from typing import Any

_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
_BOUNDS |= {"minLength", "maxLength", "maxItems"}


def in_anthropics_layout(payload: dict[str, Any], messages: list[dict[str, Any]]) -> dict[str, Any]:
    """`messages` and the rest of the payload are in OpenAI's layout."""
    turns: list[dict[str, Any]] = []
    for message in (one for one in messages if one["role"] != "system"):
        role = "assistant" if message["role"] == "assistant" else "user"
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += _blocks(message)
    if len(blocks := [block for turn in turns for block in turn["content"]]) > 1:
        blocks[-2]["cache_control"] = {"type": "ephemeral"}  # the end of the shots. Nothing is cached unasked
    sent: dict[str, Any] = payload | {"messages": turns}
    if form := sent.pop("response_format", None):
        schema = _without_bounds(form["json_schema"]["schema"])
        sent["output_config"] = sent.get("output_config", {}) | {"format": {"type": "json_schema", "schema": schema}}
    if "tools" in sent:
        sent["tools"] = [_tool(tool["function"]) for tool in sent["tools"]]
        sent["tool_choice"] = {"type": "tool", "name": sent["tool_choice"]["function"]["name"]}
    return sent


def _blocks(message: dict[str, Any]) -> list[dict[str, Any]]:
    if message["role"] == "tool":
        return [{"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": message["content"]}]
    calls = [(call["id"], call["function"]) for call in message.get("tool_calls", ())]
    uses = [
        {"type": "tool_use", "id": name, "name": own["name"], "input": json.loads(own["arguments"])}
        for name, own in calls
    ]
    return uses or [{"type": "text", "text": message["content"]}]


def _tool(function: dict[str, Any]) -> dict[str, Any]:
    schema = _without_bounds(function["parameters"]) if function.get("strict") else function["parameters"]
    return {key: value for key, value in function.items() if key != "parameters"} | {"input_schema": schema}


def _without_bounds(schema: Any) -> Any:
    """Anthropic refuses a schema with a bound on a number or a length, except that a list has an item."""
    if isinstance(schema, list):
        return list(map(_without_bounds, schema))
    if not isinstance(schema, dict):
        return schema
    kept = {
        key: _without_bounds(value) for key, value in schema.items() if key not in _BOUNDS or isinstance(value, dict)
    }
    return kept | ({"minItems": min(kept["minItems"], 1)} if isinstance(kept.get("minItems"), int) else {})

"""What OpenAI and Anthropic refuse in a request, by their guides. It shares no code with what writes our requests."""

import re

_FUNCTION_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_KEY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
_NEVER_STRICT = {"allOf", "oneOf", "not", "if", "uniqueItems", "patternProperties", "propertyNames", "prefixItems"}
_NOT_ANTHROPICS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
_NOT_ANTHROPICS |= {"minLength", "maxLength", "maxItems"}


def places(schema, context=()):
    """Each part of a schema with the way to it."""
    if not isinstance(schema, dict):
        return
    yield context, schema
    for keyword in ("properties", "$defs"):
        for name, part in schema.get(keyword, {}).items():
            yield from places(part, (*context, keyword, name))
    for keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
        for at, part in enumerate(schema.get(keyword, ())):
            yield from places(part, (*context, keyword, str(at)))
    for keyword in ("items", "additionalProperties"):
        yield from places(schema.get(keyword), (*context, keyword))


def _is(kind, place):
    return place.get("type") == kind or (isinstance(place.get("type"), list) and kind in place["type"])


def _strict_fault(place):
    """What both providers refuse."""
    if refused := place.keys() & _NEVER_STRICT:
        return f"{min(refused)!r} is not permitted"
    if not place.keys() & {"type", "anyOf", "$ref"}:
        return "schema must have a 'type' key"
    if _is("object", place) and place.get("additionalProperties") is not False:
        return "'additionalProperties' is required to be supplied and to be false"
    return None


def _openai_fault(schema, is_strict):
    if schema.get("type") != "object" or "anyOf" in schema:
        return "schema must be of type 'object'."
    every = list(places(schema))
    for context, place in every:
        fault = "array schema missing items" if _is("array", place) and "items" not in place else None
        if is_strict and _is("object", place) and set(place.get("required", ())) != set(place.get("properties", ())):
            fault = "'required' is required to be an array including every key in properties"
        if is_strict and context.count("properties") > 10:
            fault = "too many levels of nesting"
        if fault := fault or (is_strict and _strict_fault(place)):
            return f"In context={context}, {fault}."
    if is_strict and sum(len(place.get("enum", ())) for _, place in every) > 1000:
        return "too many enum values."
    return None


def openai_objection(body):
    for function in (tool["function"] for tool in body.get("tools", ())):
        if not _FUNCTION_NAME.fullmatch(function["name"]):
            return "Invalid 'tools[0].function.name': string does not match pattern."
        if fault := _openai_fault(function["parameters"], function.get("strict")):
            return f"Invalid schema for function {function['name']!r}: {fault}"
    form = body.get("response_format", {}).get("json_schema")
    if form and (fault := _openai_fault(form["schema"], form.get("strict"))):
        return f"Invalid schema for response_format {form['name']!r}: {fault}"
    return None


def _is_recursive(schema):
    def references(part):
        own = {key: value for key, value in part.items() if key != "$defs"}
        return {place["$ref"] for _, place in places(own) if "$ref" in place}

    leads_to = {"#": references(schema)} | {f"#/$defs/{k}": references(v) for k, v in schema.get("$defs", {}).items()}
    while ends := [name for name, others in leads_to.items() if not others & leads_to.keys()]:
        for name in ends:
            del leads_to[name]
    return bool(leads_to)


def _anthropic_strict_fault(schemas):
    every = [place for schema in schemas for _, place in places(schema)]
    for place in every:
        if refused := place.keys() & _NOT_ANTHROPICS:
            return f"{min(refused)!r} is not supported"
        if place.get("minItems", 0) > 1 or re.search(r"\(\?[=!<]|\\[1-9bB]|\d{3,},?}", place.get("pattern", "")):
            return "this bound or pattern is not supported"
        if fault := _strict_fault(place):
            return fault
    if any(map(_is_recursive, schemas)):
        return "Circular reference detected in schema definitions"
    optional = sum(len(set(place.get("properties", ())) - set(place.get("required", ()))) for place in every)
    members = [one for place in every for one in place.get("properties", {}).values()]
    unions = sum("anyOf" in one or isinstance(one.get("type"), list) for one in members)
    return "Schema is too complex for compilation" if len(schemas) > 20 or optional > 24 or unions > 16 else None


def anthropic_objection(body):
    if any(message["role"] not in ("user", "assistant") for message in body["messages"]):
        return "messages: Unexpected role."
    for at, tool in enumerate(tools := body.get("tools", ())):
        keys = [key for _, place in places(tool["input_schema"]) for key in place.get("properties", ())]
        if not _FUNCTION_NAME.fullmatch(tool["name"]) or not all(map(_KEY.fullmatch, keys)):
            return f"tools.{at}.custom.input_schema.properties: Property keys should match pattern '^{_KEY.pattern}$'"
    if fault := _anthropic_strict_fault([tool["input_schema"] for tool in tools if tool.get("strict")]):
        return f"tools.0.custom.input_schema: {fault}"
    form = body.get("output_config", {}).get("format")
    if form and (fault := _anthropic_strict_fault([form["schema"]])):
        return f"output_config.format.schema: {fault}"
    return None

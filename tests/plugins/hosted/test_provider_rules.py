"""Our requests against what each provider refuses, and what we make of each provider's own ways to fail."""

import json

import jsonschema
import pytest
from lm_eval.api.registry import get_model

from cocogen_tasks import Prompt
from cocogen_tasks.core.calls import as_tool_name
from cocogen_tasks.core.shapes import TEXT, object_of
from cocogen_tasks.prompting.frame import ChatLayout
from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.scoring.scorer import Answer, Scorer
from lm_eval_plugins import load
from lm_eval_plugins.harness.backends import describe
from lm_eval_plugins.hosted.clients import hosted
from lm_eval_plugins.hosted.costs import listed_price
from lm_eval_plugins.hosted.failures import ServerError
from tests.support.command import write_lines
from tests.support.providers import anthropic_error, anthropic_reply, as_the_sdk_reads, openai_reply
from tests.support.rules import anthropic_objection, openai_objection
from tests.support.tasks import setup

OPENAI, ANTHROPIC = "openai-chat-completions", "anthropic-chat"
OBJECTIONS = {OPENAI: openai_objection, ANTHROPIC: anthropic_objection}


def bodies_of(client, task):
    """Each example with the body that the client would post, and the cautions."""
    model = hosted(get_model(client)(model="mock"))
    prompter = Prompter(task, 0, layout=ChatLayout(True, True), template=model.apply_chat_template)
    fitted = prompter.fitted(describe(model, {}), task.examples)
    asked = [(one, fitted.prompt(one, 0), fitted.settings_by_vote(one)[0]) for one in task.examples]
    return [(one, model._payload_for([prompt], settings)) for one, prompt, settings in asked], fitted.cautions


def with_nulls(value, schema):
    """What a model writes where every member is required."""
    schema = next(one for one in schema.get("anyOf", [schema]) if one.get("type") != "null")
    if isinstance(value, list):
        return [with_nulls(item, schema.get("items", {})) for item in value]
    if not isinstance(value, dict) or "properties" not in schema:
        return value
    members = schema["properties"]
    return dict.fromkeys(schema["required"]) | {
        key: with_nulls(one, members.get(key, {})) for key, one in value.items()
    }


@pytest.mark.parametrize("client", [OPENAI, ANTHROPIC])
@pytest.mark.parametrize(("form", "constrained"), [("tool", False), ("tool", True), ("json", True)])
@pytest.mark.parametrize("benchmark", ["bfcl", "bfcl_live"])
def test_no_question_of_bfcl_breaks_a_rule(data, client, form, constrained, benchmark):
    bodies, cautions = bodies_of(client, setup(f"cocogen_{benchmark}_{form}", constrained=constrained))
    assert [(one.id, said) for one, body in bodies if (said := OBJECTIONS[client](body))] == []
    free = sum('"strict": true' not in json.dumps(body) and "output_config" not in body for _, body in bodies)
    if constrained:
        assert 0 < free < 0.03 * len(bodies)
        assert any(text.startswith(f"{free} of {len(bodies)} questions") for text in cautions)
    else:
        assert free == len(bodies)


@pytest.mark.parametrize("form", ["tool", "json"])
@pytest.mark.parametrize("benchmark", ["bfcl", "bfcl_live"])
def test_the_nulls_that_openai_forces_change_no_score(data, form, benchmark):
    task = setup(f"cocogen_{benchmark}_{form}", constrained=True)
    tools = bodies_of(OPENAI, setup(f"cocogen_{benchmark}_tool", constrained=True))[0]
    plain, forced, are_allowed = [], [], []
    for example, body in tools:
        sent = {tool["function"]["name"]: tool["function"]["parameters"] for tool in body["tools"]}
        calls = [{"name": call.name, "arguments": call.arguments} for call in example.gold.calls]
        plain.append(Answer(example, (json.dumps(calls),)))
        for call in calls if body["tools"][0]["function"].get("strict") else ():
            parameters = sent[as_tool_name(call["name"])]
            call["arguments"] = with_nulls(call["arguments"], parameters)
            call["name"] = as_tool_name(call["name"]) if form == "tool" else call["name"]
            are_allowed.append(jsonschema.Draft202012Validator(parameters).is_valid(call["arguments"]))
        forced.append(Answer(example, (json.dumps(calls if form == "tool" else {"items": calls}),)))
    free = Scorer(setup(f"cocogen_{benchmark}_{form}")).score(plain)
    # A few questions allow no answer at all, and there the kind of mistake may differ.
    pairs = zip(free, Scorer(task).score(forced), strict=True)
    changed = [a.example.id for a, b in pairs if bool(a.mistakes) != bool(b.mistakes)]
    assert set(changed) <= {"live_multiple_1038-265-0"}  # its gold demands null for an optional text
    assert sum(a.completions != b.completions for a, b in zip(plain, forced, strict=True)) > 100
    assert sum(are_allowed) > 0.97 * len(are_allowed)  # some gold breaks its own function's types


def tool(parameters, **more):
    return {"tools": [{"function": {"name": "f", "parameters": parameters, **more}}]}


NODE = object_of(next={"anyOf": [{"$ref": "#"}, {"type": "null"}]})


@pytest.mark.parametrize(
    "body",
    [
        tool(object_of(a={"type": "array", "prefixItems": [TEXT]})),
        tool(object_of(a=TEXT) | {"required": []}, strict=True),
        tool(object_of(a={"type": "object"}), strict=True),
        tool(object_of(a={}), strict=True),
    ],
)
def test_the_mock_refuses_what_openai_does(body):
    assert "Invalid schema for function 'f'" in openai_objection(body)
    assert not openai_objection(tool(NODE, strict=True))


@pytest.mark.parametrize("schema", [object_of(año=TEXT), NODE, object_of(a=TEXT | {"maxLength": 2})])
def test_the_mock_refuses_what_anthropic_does(schema):
    def objection(one):
        return anthropic_objection({"messages": [], "tools": [{"name": "f", "input_schema": one, "strict": True}]})

    assert objection(schema)
    assert not objection(object_of(a=TEXT | {"pattern": "^[A-Z]{2}$"}))


@pytest.fixture
def own(cocogen, server, tmp_path):
    """Runs three rows of a schema that all have one gold."""

    def run(client, schema, gold, *flags, status=0, **arguments):
        rows = [{"input": text, "output": gold} for text in ("One fish.", "A pair of birds!", "Three cats?")]
        own = "--schema", json.dumps(schema), "--data", write_lines(tmp_path / "rows.jsonl", rows), "--seeds", 1
        return cocogen("run", *own, *server.flags(client, **arguments), *flags, "-o", tmp_path / "runs", status=status)

    return run


def call(client, arguments):
    if client == ANTHROPIC:
        return anthropic_reply([{"type": "tool_use", "id": "a", "name": "answer", "input": arguments}], "tool_use")
    return json.dumps(arguments)


PAIR = {"type": "array", "prefixItems": [TEXT, {"type": "integer"}]}


@pytest.mark.parametrize("client", [OPENAI, ANTHROPIC])
@pytest.mark.parametrize(
    "array",
    [
        PAIR | {"minItems": 2, "maxItems": 2},
        PAIR | {"items": False},
        PAIR,
        {"type": "array"},
        {"anyOf": [PAIR, {"type": "null"}]},
    ],
)
def test_a_tuple_is_sent_as_a_function(own, server, tmp_path, client, array):
    server.answer = lambda body: call(client, {"a": ["x", 1]})
    own(client, object_of(a=array), {"a": ["x", 1]}, "--formats", "tool")
    sent = server.bodies[0]["tools"][0]
    jsonschema.validate({"a": ["x", 1]}, sent.get("input_schema") or sent["function"]["parameters"])
    assert load(tmp_path / "runs").examples().exact.all()


@pytest.mark.parametrize(("client", "model"), [(ANTHROPIC, "mock"), ("local-chat-completions", "anthropic/claude-x")])
@pytest.mark.parametrize("flags", [(), ("--constrained",)])
def test_keys_that_anthropic_refuses_go_by_other_names(own, server, tmp_path, client, model, flags):
    inner = object_of(**{"名前": TEXT, "住所": TEXT, "x" * 70: TEXT, "properties": TEXT})
    schema = object_of(**{"año": TEXT, "ano": TEXT, "first name": {"type": "array", "items": inner}})
    gold = {"año": "1", "ano": "2", "first name": [dict(zip(inner["required"], "abcd", strict=True))]}

    def copy_the_shot(body):
        shot = body["messages"][1]
        given = shot["content"][0]["input"] if client == ANTHROPIC else shot["tool_calls"][0]["function"]["arguments"]
        given, sent = given if client == ANTHROPIC else json.loads(given), body["tools"][0]
        jsonschema.validate(given, parameters := sent.get("input_schema") or sent["function"]["parameters"])
        assert list(given) == ["ano_2", "ano", "first_name"]
        assert parameters["properties"]["ano_2"]["description"] == "año"
        return call(client, given)

    server.answer = copy_the_shot
    own(client, schema, gold, "--formats", "tool", "--shots", 1, *flags, model=model)
    assert load(tmp_path / "runs").examples()[["exact", "valid", "well_formed"]].to_numpy().all()


def test_another_model_gets_the_keys_as_they_are(own, server):
    own(OPENAI, object_of(año=TEXT), {"año": "1"}, "--formats", "tool")
    assert list(server.bodies[0]["tools"][0]["function"]["parameters"]["properties"]) == ["año"]


@pytest.mark.parametrize(
    "roles", [("system", "system", "user"), ("developer", "system", "user"), ("user", "assistant", "system", "user")]
)
def test_anthropic_gets_every_system_message(own, server, tmp_path, roles):
    messages = [{"role": role, "content": f"{role} {at}: {{{{ input }}}}"} for at, role in enumerate(roles)]
    (prompt := tmp_path / "mine.json").write_text(json.dumps({"messages": messages}))
    server.answer = lambda body: anthropic_reply([{"type": "text", "text": '{"a": "x"}'}])
    own(ANTHROPIC, object_of(a=TEXT), {"a": "x"}, "--formats", prompt, "--limit", 1)
    body = as_the_sdk_reads("anthropic", server.bodies[0])
    said = [f"{role} {at}: One fish." for at, role in enumerate(roles)]
    assert body["system"] == "\n\n".join(text for text in said if text.startswith(("system", "developer")))
    assert [block["text"] for one in body["messages"] for block in one["content"]] == [
        text for text in said if text.startswith(("user", "assistant"))
    ]
    own(OPENAI, object_of(a=TEXT), {"a": "x"}, "--formats", prompt, "--limit", 1)
    assert tuple(one["role"] for one in server.bodies[1]["messages"]) == roles


@pytest.mark.parametrize(
    ("reply", "flag"),
    [
        (anthropic_error(400, "invalid_request_error", "Output blocked by content filtering policy"), "refused"),
        (anthropic_reply([], "schema_enforcement_failed"), "malformed_call"),
    ],
)
def test_one_rows_fault_at_anthropic_is_that_rows_answer(own, server, tmp_path, caplog, reply, flag):
    server.answer = lambda body: reply if "birds" in json.dumps(body) else call(ANTHROPIC, {"a": "x"})
    for _ in range(2):
        own(ANTHROPIC, object_of(a=TEXT), {"a": "x"}, "--formats", "tool", "--shots", 0)
    assert "outage" not in caplog.text
    rows = load(tmp_path / "runs").examples()
    assert (len(server.bodies), rows.exact.tolist(), flag in rows["flags"][1]) == (3, [1, 0, 1], True)


def test_anthropic_is_sent_simple_patterns_and_no_recursion(own, server):
    patterns = {"a": "^[A-Z]{2}\\d+$", "b": "^(?!0)\\d+$", "c": "^.{1,500}$"}
    schema = object_of(**{name: TEXT | {"pattern": pattern} for name, pattern in patterns.items()})
    server.answer = lambda body: call(ANTHROPIC, {})
    own(ANTHROPIC, schema, {"a": "AB1", "b": "1", "c": "c"}, "--formats", "tool", "--constrained")
    sent = server.bodies[0]["tools"][0]["input_schema"]["properties"]
    assert [one.get("pattern") for one in sent.values()] == [patterns["a"], None, None]


@pytest.mark.parametrize(
    ("client", "schema", "gold", "reason"),
    [
        (ANTHROPIC, NODE, {"next": {"next": None}}, "holds itself at next"),
        (OPENAI, object_of(a={"type": "array"}), {"a": [1]}, "allows any value at a"),
        (OPENAI, NODE, {"next": {"next": None}}, None),
    ],
)
def test_a_schema_that_cannot_be_held_is_refused_before_any_request(own, server, client, schema, gold, reason):
    said = own(client, schema, gold, "--formats", "json", "--constrained", status=1 if reason else 0)
    assert bool(server.bodies) == (not reason)
    assert not reason or reason in "".join(said)


@pytest.mark.parametrize(
    ("said", "advice"),
    [
        ("Invalid schema for function 'answer': In context=('properties', 'api_key'), no items.", "the format tool"),
        ("Invalid schema for response_format 'answer': In context=('properties', 'seed'), no type.", "--constrained"),
        ("This model's maximum context length is 8192 tokens.", "--context"),
    ],
)
def test_the_advice_fits_the_error(said, advice):
    error = ServerError(f"status 400, {said}")
    assert (advice in str(error).splitlines()[-1], error.is_lasting) == (True, False)


@pytest.mark.parametrize(("text", "exact"), [('Sure! {"a": "x"}', 1), ('{"a": "x"}', 1), ("I would rather not.", 0)])
def test_text_in_place_of_a_call_is_flagged(own, server, tmp_path, caplog, text, exact):
    server.answer = lambda body: openai_reply(text) if "birds" in json.dumps(body) else '{"a": "x"}'
    own(OPENAI, object_of(a=TEXT), {"a": "x"}, "--formats", "tool", "--shots", 0)
    rows = load(tmp_path / "runs").examples()
    assert ["no_call" in flags for flags in rows["flags"]] == [False, True, False]
    assert (rows.well_formed.tolist(), rows.exact[1]) == ([1, 0, 1], exact)
    assert "1 of 3 examples came as text" in caplog.text


def test_a_model_that_rightly_calls_no_function_is_right(cocogen, server, tmp_path):
    tools = [{"type": "function", "function": {"name": "ring", "parameters": object_of()}}]
    ring = {"tool_calls": [{"type": "function", "function": {"name": "ring", "arguments": "{}"}}]}
    rows = [
        {"messages": [{"role": "user", "content": text}, {"role": "assistant", **answer}], "tools": tools}
        for text, answer in (("Hello.", {"content": "Hi."}), ("Ring the bell.", ring))
    ]
    server.answer, data = lambda body: openai_reply("Good day to you."), write_lines(tmp_path / "a.jsonl", rows)
    flags = "--tasks", "cocogen_bfcl_tool", "--data", data, "--constrained", "-o", tmp_path / "runs"
    cocogen("run", *server.flags(OPENAI), *flags)
    assert load(tmp_path / "runs").examples().call_accuracy.tolist() == [1, 0]
    assert server.bodies[0]["tools"][0]["function"]["strict"]


def test_an_exported_prompt_forces_the_call_as_it_was_measured(cocogen, own, server, tmp_path):
    schema = {"type": "object", "properties": {"a": TEXT, "b": TEXT}, "required": ["a"]}
    server.answer = lambda body: '{"a": "x", "b": null}'
    own(OPENAI, schema, {"a": "x"}, "--formats", "tool", "--constrained")
    cocogen("export", tmp_path / "runs", "--to", "prompt", "-o", file := tmp_path / "prompt.json")
    assert Prompt.load(file).request("?")["tool_choice"] == server.bodies[0]["tool_choice"] == "required"
    assert Prompt.load(file).parse('{"a": "x", "b": null}') == {"a": "x"}
    older = {name: value for name, value in json.loads(file.read_text()).items() if name != "forces_by_name"}
    file.write_text(json.dumps(older | {"format_version": 2}))
    assert Prompt.load(file).request("?")["tool_choice"] == {"type": "function", "function": {"name": "answer"}}


def test_a_price_for_each_request_is_not_spread_over_tokens():
    genai_prices = pytest.importorskip("genai_prices")
    price = listed_price("litellm-chat", "perplexity/sonar", None)
    for prompt, answer in ((10, 10), (50_000, 2_000)):
        usage = genai_prices.Usage(input_tokens=prompt, output_tokens=answer)
        theirs = genai_prices.calc_price(usage, "sonar", provider_id="perplexity").total_price
        assert price.cost(prompt, answer) == pytest.approx(float(theirs))
    assert price.cost(0, 0, requests=3) == pytest.approx(3 * price.request) != 0

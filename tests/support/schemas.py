"""Generated schemas with documents that fit them, and a codec that takes a document as it is."""

from hypothesis import strategies as st

from cocogen_tasks.formats import Codec, DocumentFormat, notations

AWKWARD = [
    *("NO", "010", "1.10", "R&D <lab>", "null", "None", "none", "true", "yes", "~", "", " a ", "1e3", "2026-03-28"),
    *(
        "a: b",
        "- a",
        "1. a",
        "#a",
        "a #b",
        "[a]",
        "{}",
        "a, b",
        '"',
        "it's",
        "\\",
        "a\nb",
        "a\n\n  b\n",
        "\t",
        "|",
        ">",
    ),
    *("**a**", "`a`", "```", "# END", "<think>", "</think>", "</answer>", "<|eot_id|>", "Input:", "x\nInput: y"),
    *(
        "Output:",
        "# Input",
        "]]>",
        "&amp;",
        "\u201cq\u201d",
        "\x00",
        "\x85",
        "\u2028",
        "\u6c34",
        "\U0001f600",
        "a.b",
        "\u0120",
    ),
]
KEYS = [
    *(
        "a",
        "b_c",
        "B c",
        "answer",
        "result",
        "reasoning",
        "think",
        "output",
        "input",
        "Input",
        "item",
        "items",
        "entry",
    ),
    *("class", "1st", "a-b", "a: b", "", "type", "key", "note", "Note", "\u540d", "xml", "no", "$ref", "a.b", "self"),
]
TEXTS = st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8"), max_size=8) | st.just("a long text, " * 30)
_KEYS = st.sampled_from(KEYS)
_SCALARS = {
    "string": TEXTS,
    "integer": st.integers(-(10**12), 10**12),
    "number": st.floats(allow_nan=False, allow_infinity=False),
    "boolean": st.booleans(),
    "null": st.none(),
}
_ANY = st.recursive(
    st.one_of(*_SCALARS.values()),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=2),
    max_leaves=4,
)


def _objects(inner):
    def schema(members, optional):
        return {"type": "object", "properties": members, "required": list(members)[optional:]}

    return st.builds(schema, st.dictionaries(_KEYS, inner, min_size=1, max_size=4), st.integers(0, 2))


def _containers(inner):
    lists = inner.map(lambda item: {"type": "array", "items": item})
    maps = inner.map(lambda value: {"type": "object", "additionalProperties": value})
    return _objects(inner) | _objects(inner) | lists | maps


_LEAVES = st.sampled_from([*({"type": name} for name in _SCALARS), {}, {"enum": ["none", "NO", 1, None]}])
_INNER = st.recursive(
    _LEAVES,
    lambda inner: _containers(inner) | st.lists(inner, min_size=2, max_size=3).map(lambda own: {"anyOf": own}),
    max_leaves=6,
)
SCHEMAS = _containers(_INNER)


def documents(schema):
    if "anyOf" in schema:
        return st.one_of(*map(documents, schema["anyOf"]))
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    if "properties" in schema:
        members = {key: documents(member) for key, member in schema["properties"].items()}
        required = {key: members.pop(key) for key in schema["required"]}
        return st.fixed_dictionaries(required, optional=members)
    if "additionalProperties" in schema:
        return st.dictionaries(_KEYS | TEXTS, documents(schema["additionalProperties"]), max_size=3)
    return (
        st.lists(documents(schema["items"]), max_size=3)
        if "items" in schema
        else _SCALARS.get(schema.get("type"), _ANY)
    )


class Plain(Codec):
    def __init__(self, schema):
        self._schema = schema

    def schema(self, given):
        return self._schema

    def input_document(self, given):
        return given

    def answer_document(self, given, structure):
        return structure

    def structure(self, given, document):
        return document


def format_of(schema, notation):
    return DocumentFormat(Plain(schema), notations.built_in()[notation])

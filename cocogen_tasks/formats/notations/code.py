"""Python: constructor calls, after the class definitions that the schema gives. It is parsed, and never run.

@dataclass
class Fact:
    subject: str
    relation: str
    object: str

# Input
sentence = "Cows eat grass."
# Output
output = [
    Fact(subject="cows", relation="eat", object="grass"),
]
"""

import ast
import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

from cocogen_tasks.core import limits
from cocogen_tasks.core.calls import are_calls
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.formats.calls import lists_of_calls
from cocogen_tasks.formats.classes import Classes, python_names
from cocogen_tasks.formats.codec import Notation
from cocogen_tasks.formats.functions import Functions, callee
from cocogen_tasks.formats.reading.documents import Bare
from cocogen_tasks.formats.reading.literals import literals
from cocogen_tasks.formats.reading.marks import one_line
from cocogen_tasks.formats.reading.python import keep_spellings, name_of, parsed, value_of
from cocogen_tasks.formats.reading.readings import Found
from cocogen_tasks.formats.spelling import distinct_identifiers, literal

_NAME = "output"
_WIDTH = 100
_ASSIGNED = r"(?P<name>\b\w{1,80})(?::[ \w\[\]]{1,80})? ?= ?"
_MEMBER = re.compile(r"[^\W\d]\w*\.([^\W\d]\w*)")


class Code(Notation):
    name = "code"
    shows_schema = True
    input_label, output_label = "# Input", "# Output"

    def query(self, document: Any) -> str:
        return super().query({"text": document} if isinstance(document, str) else document)

    def query_with_functions(self, question: str, shape: Shape) -> str:
        asked = self.write_input({"question": question})
        return f"{self.input_label}\n{classes_of(shape).definitions}\n\n{asked}\n{self.output_label}"

    def write_input(self, document: Any) -> str:
        anything = Shape.of({})
        names = distinct_identifiers(document, reserved=[_NAME])
        values = (_written(value, anything, classes_of(anything), 0) for value in document.values())
        return "\n".join(f"{name} = {value}" for name, value in zip(names, values, strict=True))

    def preamble(self, context: str, shape: Shape) -> str:
        comments = "\n".join(f"# {one_line(line)}".rstrip() for line in context.splitlines())
        return "\n\n".join(filter(None, [comments, classes_of(shape).definitions]))

    def write(self, document: Any, shape: Shape) -> str:
        if isinstance(classes := classes_of(shape), Functions):
            lines = "".join(f"\n    {_call(call, classes)}," for call in document)
            return f"{_NAME} = [{lines}\n]" if lines else f"{_NAME} = []"
        return f"{_NAME} = {_written(document, shape, classes, 0)}"

    def load(self, text: str, shape: Shape) -> Any:
        """Reads the value of the last statement. Imports, classes and values that it uses may come before it."""
        classes, names = classes_of(shape), dict[str, Any]()

        def named(name: str) -> Any:
            if name not in names and classes.takes_any_name:
                return Bare(name)
            if name not in names:
                raise ValueError(f"nothing defines {name}")
            return names.pop(name)

        body = parsed(code := text.lstrip()) or parsed(code := textwrap.dedent(text)) or []
        keep_spellings(body, code)
        statements = [
            statement for statement in body if not isinstance(statement, ast.Import | ast.ImportFrom | ast.ClassDef)
        ]
        for statement in statements:
            match statement:
                case ast.Assign([ast.Name(name)], node) | ast.AnnAssign(ast.Name(name), _, node) if name not in names:
                    names[name] = value_of(node, classes.called, named)
                case ast.Expr(ast.Call(called, [], keywords) as node) if (
                    keywords and name_of(called) not in classes.names and not classes.takes_any_name
                ):
                    names[f" {len(names)}"] = {"arguments": value_of(node, classes.called, named)}  # a function's
                case ast.Expr(node):
                    names[f" {len(names)}"] = value_of(node, classes.called, named)
                case _:
                    raise ValueError("not a value")
        if are_calls(shape.root):
            return _calls(list(names.values()))
        if len(names) != 1:
            raise ValueError("not one value")
        return names.popitem()[1]

    def find(self, text: str, shape: Shape) -> Iterator[Found]:
        """Finds assigned values, calls of the classes, brackets that open a line, and runs of calls."""
        classes = classes_of(shape)
        members = "|".join(map(re.escape, shape.keys)) or "(?!)"
        known, any_name = "|".join(classes.names) or "(?!)", rf"[^\W\d]\w{{0,80}}\((?=\s*(?:{members}) ?=)"
        call = rf"(?<!class )(?<!def )(?<!\w\.)\b(?:\w{{1,80}}\.){{0,5}}?(?:(?:{known})\(|{any_name})"
        start = re.compile(rf"(?m)(?:{_ASSIGNED}|^[ \t]*|: |(?={call}))(?P<value>[{{\[]|{call}|(?<== )\w+\()")
        if isinstance(classes, Functions):
            # A call in quotes may have the same quotes inside it. Spaces keep every position.
            quoted = rf"""([\[,]\s*)(["'])((?:{known})\([^\\\n]{{0,2000}}?\))\2(?=\s*[,\]])"""
            text = re.sub(quoted, r"\1 \3 ", text)
        values = list(literals(text, start, classes.called))
        runs = [
            run
            for run in islice(lists_of_calls(text, shape, classes), limits.CANDIDATES + 1)
            if not classes.takes_any_name and not any(document.start < run.start < document.end for document in values)
        ]
        values = [document for document in values if not any(run.start <= document.start < run.end for run in runs)]
        for found in sorted(values + runs, key=lambda document: document.end):
            yield replace(found, value=_members_by_name(found.value))


@lru_cache(maxsize=256)
def classes_of(shape: Shape) -> Classes:
    return Functions(shape) if are_calls(shape.root) else Classes(shape)


def _calls(values: list[Any]) -> list[Any]:
    """Gathers calls that were written as a list or one on each line."""
    calls = [item for value in values for item in (value if isinstance(value, list) else [value])]
    if not values or not all(isinstance(call, dict) for call in calls):
        raise ValueError("not calls")
    return calls


def _call(call: dict[str, Any], functions: Functions) -> str:
    names, anything = python_names(call["arguments"]) | functions.parameters(call["name"]), Shape.of({})
    values = {key: _written(argument, anything, classes_of(anything), 4) for key, argument in call["arguments"].items()}
    return f"{callee(call['name'])}({', '.join(f'{names[key]}={value}' for key, value in values.items())})"


def _members_by_name(value: Any) -> Any:
    """Replaces members of an enum, such as `Colour.RED`, by their names."""
    if isinstance(value, dict):
        return type(value)({key: _members_by_name(member) for key, member in value.items()})
    if isinstance(value, list):
        return type(value)(map(_members_by_name, value))
    return member[1] if isinstance(value, Bare) and (member := _MEMBER.fullmatch(value)) else value


def _written(value: Any, shape: Shape, classes: Classes, indent: int) -> str:
    if isinstance(value, list):
        opening, closing = "[]"
        parts = [_written(item, shape.item(index), classes, indent + 4) for index, item in enumerate(value)]
    elif isinstance(value, dict):
        known_class = classes.class_for(value, shape)
        opening, closing = (f"{known_class.name}(", ")") if known_class else "{}"
        parts = [
            (f"{known_class.fields[key]}=" if known_class else f"{literal(key)}: ")
            + _written(member, shape.member(key), classes, indent + 4)
            for key, member in value.items()
            if not known_class or key not in known_class.constants
        ]
    else:
        return literal(value) if isinstance(value, str) else repr(value)
    members = value.values() if isinstance(value, dict) else value
    is_flat = not any(isinstance(member, list | dict) and member for member in members)
    if is_flat and indent + len(line := f"{opening}{', '.join(parts)}{closing}") <= _WIDTH:
        return line
    return opening + "".join(f"\n{' ' * (indent + 4)}{part}," for part in parts) + f"\n{' ' * indent}{closing}"


NOTATION = Code()

"""Python's own parser, and the values of its syntax tree. Nothing is ever run."""

import ast
import warnings
from collections.abc import Callable
from typing import Any

from cocogen_tasks.formats.reading.documents import Bare

#: From a callee's name, its arguments and its named arguments to a value.
Caller = Callable[[str, list[Any], dict[str, Any]], Any]


def parsed(code: str) -> list[ast.stmt] | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about the model's escape sequences
            return ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # the parser's stack overflows as the last two
        return None


def text_of(node: ast.AST | None) -> str | None:
    """A string literal's value. An escape such as `\\ud800`, which no file could hold, becomes `?`."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value.encode(errors="replace").decode()
    return None


def unquote(literal: str) -> str | None:
    match parsed(f"({literal})"):
        case [ast.Expr(value)]:
            return text_of(value)
    return None


def name_of(node: ast.AST) -> str | None:
    """`x` for both `x` and `anything.x`."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None


def value_of(node: ast.expr | None, call: Caller, named: Callable[[str], Any]) -> Any:
    """It raises `ValueError` for anything but literals, names and calls. `Colour.RED` is `RED`."""

    def value(part: ast.expr | None) -> Any:
        return value_of(part, call, named)

    match node:
        case ast.Constant(str()):
            return text_of(node)
        case ast.Constant(None | int() | float() as constant):
            return constant
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, ast.Constant(int() | float() as number)):
            return -number if isinstance(sign, ast.USub) else number
        case ast.JoinedStr(parts) if all(isinstance(part, ast.Constant) for part in parts):
            return "".join(map(value, parts))
        case ast.BinOp(left, ast.Add(), right):
            start, rest = value(left), value(right)
            if type(start) is str and type(rest) is str:
                return start + rest
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return list(map(value, items))
        case ast.Dict(keys, members):
            return {str(value(key)): value(member) for key, member in zip(keys, members, strict=True)}
        case ast.Call(callee, arguments, keywords) if (name := name_of(callee)) and all(one.arg for one in keywords):
            return call(name, list(map(value, arguments)), {str(one.arg): value(one.value) for one in keywords})
        case ast.Attribute(ast.Name() | ast.Attribute(), member):
            return Bare(member)
        case ast.Name(name):
            return named(name)
    raise ValueError("not a literal, a name or a call")

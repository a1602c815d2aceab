"""Python's own parser, and the values of its syntax tree. Nothing is ever run."""

import ast
import math
import operator
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cocogen_tasks.formats.reading.documents import Bare, Spelled

#: From a callee's name, its arguments and its named arguments to a value.
Caller = Callable[[str, list[Any], dict[str, Any]], Any]
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}


def parsed(code: str) -> list[ast.stmt] | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about the model's escape sequences
            return ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # the parser's stack overflows as the last two
        return None


def keep_spellings(body: list[ast.stmt], code: str) -> None:
    """Makes each decimal number in parsed code remember how it was written."""
    lines = code.encode(errors="replace").splitlines()
    for node in (node for statement in body for node in ast.walk(statement)):
        if isinstance(node, ast.Constant) and type(node.value) is float:
            with suppress(ValueError, IndexError):
                spelled = Spelled(lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode())
                node.value = spelled if spelled == node.value else node.value


def text_of(node: ast.AST | None) -> str | None:
    """Gives a string literal's value. An escape such as `\\ud800`, which no file could hold, becomes `?`."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value.encode(errors="replace").decode()
    return None


def unquote(literal: str) -> str | None:
    match parsed(f"({literal})"):
        case [ast.Expr(value)]:
            return text_of(value)
    return None


def name_of(node: ast.AST) -> str | None:
    """Gives `x` for both `x` and `anything.x`."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None


def value_of(node: ast.expr | None, call: Caller, named: Callable[[str], Any]) -> Any:
    """Reads a syntax tree as a value, without executing it. `Colour.RED` is read as `RED`.

    `named` is given the source of each name, and of anything else that is neither a literal nor a call.
    """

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
        case ast.BinOp(left, operation, right) if type(operation) in _ARITHMETIC:
            if (result := _reckoned(value(left), _ARITHMETIC[type(operation)], value(right))) is not None:
                return result
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return list(map(value, items))
        case ast.Dict(keys, members):
            return {str(value(key)): value(member) for key, member in zip(keys, members, strict=True)}
        case ast.Call(callee, arguments, keywords) if name_of(callee) and all(keyword.arg for keyword in keywords):
            return call(
                ast.unparse(callee),
                list(map(value, arguments)),
                {str(keyword.arg): value(keyword.value) for keyword in keywords},
            )
        case ast.Attribute(ast.Name() | ast.Attribute(), member):
            return Bare(member)
    if node is None:
        raise ValueError("no value")
    return named(ast.unparse(node))


def _reckoned(left: Any, operation: Callable[[Any, Any], Any], right: Any) -> Any:
    """Computes a sum such as `1 / 6`, or joins two texts. Gives None for anything else, or for a vast result."""
    if type(left) is str and type(right) is str and operation is operator.add:
        return left + right
    if type(left) in (int, float, Spelled) and type(right) in (int, float, Spelled):
        with suppress(ArithmeticError, TypeError):
            return operation(left, right) if math.isfinite(operation(float(left), float(right))) else None
    return None

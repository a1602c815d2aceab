"""The one reader of Python. It parses, and never runs anything."""

import ast
import re
from collections.abc import Iterator

from cocogen_tasks.formats.reading.python import name_of, parsed, text_of, unquote
from cocogen_tasks.formats.reading.texts import straightened

__all__ = [
    "arguments",
    "assigned_texts",
    "assignment",
    "call",
    "closes_list",
    "ends_midway",
    "name_of",
    "statements",
    "text_of",
    "texts_of",
    "unquote",
]
_STRING_OR_COMMENT = re.compile(r""""(?:[^"\\]|\\.)*(?:"|\\?$)|'(?:[^'\\]|\\.)*(?:'|\\?$)|#.*""")
_STATEMENT_START = re.compile(r"[a-z_][\w.]*(\(.*|\s*=.*)?")
_MOST_LINES_JOINED = 50


def statements(code: str) -> Iterator[ast.stmt | str]:
    """Parses code one statement at a time, ignoring indentation. A bad line is yielded as text, and loses no other.

    A `def` or `class` comes before the statements of its body.
    """
    lines = [line for line in map(str.strip, code.split("\n")) if line]
    bodies = {line: _parse(line) for line in set(lines)}
    opened = {line: _brackets_opened(line) for line in bodies}
    index = 0
    while index < len(lines):
        line, taken = lines[index], 1
        body = bodies[line]
        if body is None and opened[line] > 0:
            depth = 0
            for count, following in enumerate(lines[index : index + _MOST_LINES_JOINED], 1):
                depth += opened[following]
                if depth <= 0:
                    body = _parse("\n".join(lines[index : index + count]))
                    taken = 1 if body is None else count
                    break
        index += taken
        if body is None:
            yield line
        for statement in body or ():
            yield statement
            if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                yield from statement.body


def _parse(code: str) -> list[ast.stmt] | None:
    if code.startswith(("def ", "class ")) and _STRING_OR_COMMENT.sub("", code).rstrip().endswith(":"):
        code += "\n pass"
    body = parsed(code)
    return parsed(straightened(code)) if body is None and straightened(code) != code else body


def _brackets_opened(line: str) -> int:
    bare = _STRING_OR_COMMENT.sub("", line)
    return sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))


def ends_midway(code: str) -> bool:
    """Tells whether code stops inside a statement. It serves formats in which no closing line marks the end."""
    last = code.rpartition("\n")[2].strip()
    if not _STATEMENT_START.fullmatch(last):
        return False
    match _parse(last):
        case None | [ast.Expr(ast.Name() | ast.Attribute())]:
            return True
    return False


def texts_of(nodes: list[ast.expr]) -> list[str]:
    """Gives the nodes' values if all are string literals, and else an empty list."""
    texts = [text for text in map(text_of, nodes) if text is not None]
    return texts if len(texts) == len(nodes) else []


def assignment(statement: ast.stmt | str) -> tuple[str, ast.expr] | None:
    match statement:
        case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value) if name := name_of(target):
            return name, value
    return None


def assigned_texts(code: str) -> dict[str, str]:
    """Finds the first string assigned to each name."""
    texts: dict[str, str] = {}
    for name, value in filter(None, map(assignment, statements(code))):
        if (text := text_of(value)) is not None:
            texts.setdefault(name, text)
    return texts


def call(statement: ast.stmt | str, function: str) -> ast.Call | None:
    match statement:
        case ast.Expr(ast.Call(called) as found) if name_of(called) == function:
            return found
    return None


def arguments(found: ast.Call) -> list[ast.expr]:
    """Lists a call's arguments in the order of writing, whether or not they are named."""
    return [*found.args, *(keyword.value for keyword in found.keywords)]


def closes_list(statement: ast.stmt | str) -> bool:
    return isinstance(statement, str) and statement.startswith("]")

"""Mistakes that a user can put right."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

MOST_PROBLEMS_LISTED = 200


class CocogenError(ValueError):
    """Its message names the cause and what to do. The command line prints it and exits with 2."""


def not_one_of(what: str, found: object, valid: Iterable[object]) -> CocogenError:
    return CocogenError(f"Unknown {what} {found!r}. The valid ones are: {', '.join(map(str, valid))}.")


def require_extra(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise CocogenError(
            f"{purpose} needs {module}, which is not installed. "
            f'In a clone of the project, run: pip install ".[{extra}]"'
        )


class Problems:
    """Gathers what is wrong with some files, so that all of it is reported at once."""

    def __init__(self) -> None:
        self.found: list[str] = []

    @contextmanager
    def at(self, place: object = None) -> Iterator[None]:
        try:
            yield
        except CocogenError as error:
            self.found += [f"{place}: {line}" if place else line for line in str(error).splitlines()]

    def raise_any(self) -> None:
        if not self.found:
            return
        listed = self.found[:MOST_PROBLEMS_LISTED]
        if rest := len(self.found) - len(listed):
            listed.append(f"... and {rest} more")
        raise CocogenError("\n".join(listed))

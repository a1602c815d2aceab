"""The back end `python`: a function of the user's, which is asked as a server is."""

import asyncio
import inspect
import json
import os
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.redaction import scrubbed
from cocogen_tasks.core.replies import RAISED, Reply, answer_in
from cocogen_tasks.files.modules import load_file
from cocogen_tasks.files.sourcecode import checksum_of_code
from cocogen_tasks.prompting.backend import Settings
from cocogen_tasks.prompting.own import OwnPrompt

FUNCTION = "python"
#: If so many calls fail before any has worked, the function is taken to be broken.
_MOST_FAILURES = 5
_LONGEST_MESSAGE = 1000
#: A cache alone would let the first calls, which come at once, each start a loop.
_STARTING = threading.Lock()


def as_prompt(notation: str) -> OwnPrompt:
    """What a run asks a function: the input alone, as JSON."""
    return OwnPrompt("function", notation, [{"role": "user", "content": "{{ [input] }}"}])


def function_named(name: str) -> Callable[[Any], Any]:
    file, _, attribute = name.rpartition(":")
    if not file.endswith(".py") or not (path := Path(file).expanduser()).is_file():
        raise CocogenError(f"Name a function as FILE.py:NAME, where that file exists, and not as {name}.")
    try:
        found: Callable[[Any], Any] = getattr(load_file(path), attribute)
    except Exception as error:  # a user's own code
        raise CocogenError(f"Cannot load {name}: {error!r}") from None
    if not callable(found):
        raise CocogenError(f"{name} is not a function.")
    return found


def checksum_of_function(name: str) -> str | None:
    """Of its file and of the neighbours that this imports, so that an edit is asked anew."""
    function_named(name)
    return checksum_of_code([load_file(Path(name.rpartition(":")[0]).expanduser())])


class FunctionClient:
    #: One call at a time, since a function need not be safe for threads.
    own_concurrency = prompts_a_request = max_retries = 1
    base_url = None

    def __init__(self, name: str) -> None:
        self.model, self._function = name, function_named(name)
        self._has_worked, self._failures = False, 0

    def ask(self, prompts: Sequence[str], settings: Settings) -> list[tuple[str, Reply]]:
        start = time.monotonic()
        try:
            result = self._function(*json.loads(prompts[0]))
            if inspect.iscoroutine(result):
                with _STARTING:
                    loop = _loop()
                result = asyncio.run_coroutine_threadsafe(result, loop).result()
            text, reply = answer_in(to_jsonable_python(result, by_alias=True))
            self._has_worked = True
        except (Exception, SystemExit) as error:  # a user's own code
            text, reply = "", self._failed(error)
        return [(text, replace(reply, seconds=round(time.monotonic() - start, 3)))]

    def _failed(self, error: BaseException) -> Reply:
        said = self.without_keys(f"{type(error).__name__}: {error}")[:_LONGEST_MESSAGE]
        self._failures += 1
        if not self._has_worked and self._failures >= _MOST_FAILURES:
            raise CocogenError(f"{self.model} failed on each of its first {_MOST_FAILURES} rows. {said}")
        # One that fails before any has worked has no finish reason, so that a run which stops asks it again.
        return Reply(finish_reason=RAISED if self._has_worked else None, error=said, raised=True)

    def without_keys(self, text: str) -> str:
        return scrubbed(text, os.environ)


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One for all calls, since an async client is bound to the loop that first used it."""
    threading.Thread(target=(loop := asyncio.new_event_loop()).run_forever, daemon=True).start()
    return loop

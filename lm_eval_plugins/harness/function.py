"""The back end `python`: a function of the user's, from a file or from the calling program."""

import asyncio
import inspect
import json
import os
import sys
import threading
import time
import traceback
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.redaction import is_secret, scrubbed, without_likely_keys
from cocogen_tasks.core.replies import RAISED, Reply
from cocogen_tasks.core.returned import UnknownEnvelope, answer_of
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.files import modules
from cocogen_tasks.files.checksums import checksum_of_files
from cocogen_tasks.files.live_code import LiveCode
from cocogen_tasks.files.sourcecode import imported_files
from cocogen_tasks.prompting.own import OwnPrompt

#: If so many calls fail before any has worked, the function is taken to be broken.
_MOST_FAILURES = 5
_LONGEST_MESSAGE = 1000
_SHORTEST_KEY = 12
#: Before the name of a part that is a file.
_FILE = "file "
#: What a user's code may end in, short of Ctrl-C.
_FAULTS = (Exception, SystemExit, asyncio.CancelledError)


def as_prompt(notation: str) -> OwnPrompt:
    """Gives the prompt with which a function is asked, which is the input alone, as JSON."""
    return OwnPrompt("function", notation, [{"role": "user", "content": "{{ [input] }}"}])


class Function:
    """A function of the user's that stands in for a model."""

    def __init__(self, name: str, given: Callable[[Any], Any] | None = None) -> None:
        """Takes the function as it is `given`, or else loads it by its name, `FILE.py:NAME`."""
        self.name, self._file, self._folder = name, None, Path.cwd()
        #: Whether it has ever answered, and what is called when it has loaded another module.
        self.has_worked, self.on_loading = False, lambda: None
        self._failures, self._keeping = 0, threading.Lock()
        if given is None:
            file, _, attribute = name.rpartition(":")
            if not file.endswith(".py") or not (path := Path(file).expanduser()).is_file():
                raise CocogenError(f"Name a function as FILE.py:NAME, where that file exists, and not as {name}.")
            self._file = path.resolve()
            try:
                with self._in_own_folder():
                    given = getattr(modules.load_file(self._file), attribute)
            except _FAULTS as error:
                raise CocogenError(f"Cannot load {name}: {_described(error)}") from None
        if not callable(given):
            raise CocogenError(f"{name} is not a function.")
        self._function: Callable[[Any], Any] = given
        #: Of its file and of all the user's modules that this imports, so that an edit makes a new model.
        self.checksum = checksum_of_files(sorted(imported_files([self._file]))) if self._file else None

    def parts(self, known: Iterable[str] = ()) -> dict[str, str]:
        """Gives checksums of what else it rests on. `known` are the parts that earlier runs have found."""
        if self._file is None:
            live = LiveCode(self._function)
            return live.parts | {_FILE: str(checksum_of_files(sorted(imported_files(live.files))))}
        folder = self._file.parent
        loaded = (os.path.relpath(file, folder) for file in imported_files(modules.unnamed_files(self._file)))
        names = {*loaded, *(name.removeprefix(_FILE) for name in known)}
        return {_FILE + name: str(checksum_of_files([folder / name])) for name in names if (folder / name).is_file()}

    def parts_after_calls(self, before: dict[str, str]) -> dict[str, str]:
        """Adds the modules that its calls have loaded, and drops the values that they change, such as a counter."""
        if self._file:
            return self.parts() | before
        now = self.parts()
        return {name: checksum for name, checksum in before.items() if now.get(name) == checksum}

    @contextmanager
    def _in_own_folder(self) -> Iterator[None]:
        """Lets the function change the working directory for its own code alone."""
        ours = Path.cwd()
        os.chdir(self._folder)
        try:
            yield
        finally:
            self._folder = Path.cwd()
            os.chdir(ours)

    def ask(
        self, prompts: Sequence[tuple[str, Shape]], answered: Callable[[int, str, Reply], None], concurrency: int
    ) -> None:
        """Calls it for each prompt, which comes with the shape of its answer.

        One call at a time is made in the caller's thread, as its author has tested it.
        """
        before = set(sys.modules)
        is_apart = concurrency > 1 or _has_a_running_loop()

        def ask_one(number: int) -> None:
            text, reply = self._call(*prompts[number], is_apart)
            with self._keeping:
                if self._file and len(sys.modules) != len(before):
                    modules.note_loaded(self._file, before)
                    before.clear()
                    before.update(sys.modules)
                    self.on_loading()
                answered(number, text, reply)

        with (
            self._in_own_folder(),
            modules.running(self._file) if self._file else nullcontext(),
            _loop_in_a_thread() if is_apart else nullcontext(),
            ThreadPoolExecutor(concurrency) as threads,
        ):
            try:
                list((threads.map if concurrency > 1 else map)(ask_one, range(len(prompts))))
            finally:
                threads.shutdown(cancel_futures=True)

    def _call(self, prompt: str, shape: Shape, is_loop_apart: bool) -> tuple[str, Reply]:
        start = time.monotonic()
        try:
            result = self._function(*json.loads(prompt))
            if inspect.isawaitable(result):
                result = _result_of(result, is_loop_apart)
            text, reply = answer_of(result, shape)
            self.has_worked = True
        except UnknownEnvelope as error:
            raise CocogenError(f"{self.name} returned {error} Have it return the answer itself.") from None
        except _FAULTS as error:
            self._failures += 1
            if not self.has_worked and self._failures >= _MOST_FAILURES:
                said = f"{self.name} failed on each of its first {_MOST_FAILURES} rows. {_described(error)}"
                raise CocogenError(said) from None
            text, reply = "", Reply(finish_reason=RAISED, error=_described(error), raised=True)
        return text, replace(reply, seconds=round(time.monotonic() - start, 3))


def _described(error: BaseException) -> str:
    """Gives an exception's text without any key that the environment or the code that raised it holds."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    held = {
        f"{at} {name}": value
        for at, frame in enumerate(frames)
        for name, value in {**frame.f_globals, **frame.f_locals}.items()
        if is_secret(name) and isinstance(value, str) and len(value) >= _SHORTEST_KEY
    }
    text = scrubbed(f"{type(error).__name__}: {error}", {**os.environ, "keys that it held: secret": held})
    return without_likely_keys(text)[:_LONGEST_MESSAGE]


# Async functions


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """Gives the one event loop of all calls, since an async client is bound to the loop that first used it."""
    return asyncio.new_event_loop()


def _has_a_running_loop() -> bool:
    """Says whether this thread has an event loop, as a notebook's has. It can then run no other."""
    with suppress(RuntimeError):
        return bool(asyncio.get_running_loop())
    return False


def _run_until(done: "asyncio.Future[Any]") -> None:
    while not done.done():
        with suppress(SystemExit):  # that of a task of the user's, which whoever awaits the task gets too
            _loop().run_until_complete(done)


@contextmanager
def _loop_in_a_thread() -> Iterator[None]:
    done = _loop().create_future()
    (thread := threading.Thread(target=_run_until, args=(done,), daemon=True)).start()
    try:
        yield
    finally:
        _loop().call_soon_threadsafe(done.set_result, None)
        thread.join()


def _result_of(call: Awaitable[Any], is_loop_apart: bool) -> Any:
    async def outcome() -> tuple[Any, BaseException | None]:
        try:
            return await call, None
        except _FAULTS as error:
            return None, error

    waited: Any = (
        asyncio.run_coroutine_threadsafe(outcome(), _loop()) if is_loop_apart else _loop().create_task(outcome())
    )
    try:
        if not is_loop_apart:
            _run_until(waited)
        result, error = waited.result()
    finally:
        waited.cancel()  # after Ctrl-C
    if error:
        raise error
    return result

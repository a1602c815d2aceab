"""Parts a task's rows into those that a search for a better prompt may see, and those that it must leave untouched."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.paths import values_of
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.prompting.own import OwnPrompt
from cocogen_tasks.prompting.shots import Shot, gist, gist_of_input, in_random_order
from cocogen_tasks.prompting.task import Task

#: The fewest rows on either side, and in all. With these, only a very large gain can be shown.
FEWEST_ON_A_SIDE, FEWEST_ROWS = 20, 50


@dataclass(frozen=True)
class PartedRows:
    """The rows to search on and the untouched ones, both in a random order, and the rows that may be shots."""

    searched: list[Shot]
    untouched: list[Shot]
    pool: list[Shot]


def parted_rows(task: Task, rows: Sequence[Shot], prompt: OwnPrompt | None) -> PartedRows:
    """Parts rows by a checksum of their input, so that each keeps its side as the data grows, and copies share one.

    A row that stands in the user's own `prompt` is seen by the search, and so it is never untouched.
    """
    written = _as_words(json.dumps(prompt.kept(()), ensure_ascii=False)) if prompt else ""

    def text_of(row: Shot) -> str:
        return gist_of_input(task.benchmark, row.input)

    def is_in_the_prompt(row: Shot) -> bool:
        values = values_of(task.benchmark.codec.input_document(row.input)) if written else ()
        return bool(written) and all(_as_words(str(value)) in written for _, value in values)

    by_checksum = [row for row in task.split.examples if int(digest("untouched", text_of(row)), 16) % 2]
    held_out = {text_of(row) for row in by_checksum if not is_in_the_prompt(row)}
    in_order = in_random_order(rows)
    parted = PartedRows(
        [row for row in in_order if text_of(row) not in held_out],
        [row for row in in_order if text_of(row) in held_out],
        [row for row in (task.pool if task.training else ()) if text_of(row) not in held_out],
    )
    searched, untouched = (len(set(map(text_of, side))) for side in (parted.searched, parted.untouched))
    in_the_prompt = len(set(map(text_of, by_checksum)) - held_out)
    _require_enough(searched, untouched, in_the_prompt)
    return parted


def _as_words(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", gist(text)), ""])


def _require_enough(searched: int, untouched: int, in_the_prompt: int) -> None:
    size = searched + untouched
    if (needed := max(FEWEST_ROWS, size + 2 * (FEWEST_ON_A_SIDE - min(searched, untouched)))) <= size:
        return
    seen = (
        f" Your prompt holds {in_the_prompt} rows that could otherwise be set aside for the test."
        if in_the_prompt
        else ""
    )
    raise CocogenError(
        f"Improving a prompt takes about {needed} different labelled rows, and there are {size}. It needs at least "
        f"{FEWEST_ON_A_SIDE} to search on and {FEWEST_ON_A_SIDE} untouched ones to test on, and these give {searched} "
        f"and {untouched}.{seen} To show a gain of 0.1 usually takes 400 rows or more."
    )

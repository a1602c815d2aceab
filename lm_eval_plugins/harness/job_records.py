"""The file that `cocogen run` puts beside the harness's output for a job."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from cocogen_tasks.core.prices import Price
from cocogen_tasks.core.validation import validated
from cocogen_tasks.files.records import read_json
from cocogen_tasks.files.text import write_text
from cocogen_tasks.runs.run import Race
from cocogen_tasks.upgrading import VERSIONS, upgraded

NAME = "cocogen_job.json"


@dataclass(frozen=True)
class JobRecord:
    """Format version 1 has only `peers`."""

    #: The tasks that it got the same shots as.
    peers: list[str]
    #: Of its identity.
    key: str | None = None
    series: str | None = None
    lineage: str | None = None
    #: When it was last asked for, which a rollback makes later than when it was run.
    asked: float | None = None
    #: The folders beside it whose answers it has scored again.
    replaces: list[str] = field(default_factory=list)
    #: What its tokens cost, and where that figure is from.
    price: Price | None = None
    race: Race | None = None
    #: The number of examples that it has, if a race has not come to all of them.
    stopped_at: int | None = None
    #: What the user calls its model.
    name: str | None = None

    @classmethod
    def read(cls, folder: Path) -> "JobRecord | None":
        if not (path := folder / NAME).is_file():
            return None
        content = read_json(path)
        content = upgraded("job", content if isinstance(content, dict) else {}, path)
        return validated(cls, content, lambda name: f"In {path}, {name}")

    def write(self, folder: Path) -> None:
        write_text(folder / NAME, json.dumps({"format_version": VERSIONS["job"], **asdict(self)}) + "\n")

"""Which model each name has stood for, where models that look the same are not.

Two servers on one host may both call their model `local`, and one server may come back on another port. A function may
load a module only as it runs. And `--again` says that a model has changed in a way that nothing shows.
"""

import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from cocogen_tasks.core.errors import validated
from cocogen_tasks.files.records import read_json
from cocogen_tasks.files.text import write_text
from cocogen_tasks.runs.models import Model
from cocogen_tasks.store import FOLDER
from cocogen_tasks.store.answers import key_of_model
from cocogen_tasks.upgrading import VERSIONS, upgraded

#: From the names of the parts that a function was earlier found to rest on, to the checksums of its parts now.
Parts = Callable[[Iterable[str]], dict[str, str]]


@dataclass(frozen=True)
class Sighting:
    """The record that a name was used for a model."""

    name: str
    #: The model's key without its instance.
    looks: str
    port: str = ""
    instance: str = ""
    #: Whether `--again` made it, after which no earlier answer of that name counts.
    is_again: bool = False
    #: By name, checksums of what a function rests on beside its own code.
    parts: dict[str, str] = field(default_factory=dict)


class ModelNames:
    def __init__(self, output: Path) -> None:
        self.path = output / FOLDER / "models.json"
        content = upgraded("models", read_json(self.path), self.path) if self.path.exists() else {}
        #: The latest last.
        self.sightings = [validated(Sighting, entry) for entry in content.get("names", ())]
        self._new: dict[tuple[str, str], str] = {}

    def save(self) -> None:
        content = {"format_version": VERSIONS["models"], "names": list(map(vars, self.sightings))}
        write_text(self.path, json.dumps(content, indent=1) + "\n")

    def identify(
        self, name: str, model: Model, port: str, parts_of: Parts, *, again: bool, beside: Collection[str]
    ) -> Sighting:
        """Notes which model a name stands for now. `beside` has the ports of the command's other models."""
        looks = key_of_model(replace(model, instance=""))
        alike = [sighting for sighting in self.sightings if sighting.looks == looks]
        parts = parts_of({part for sighting in alike for part in sighting.parts})
        unchanged = [
            sighting
            for sighting in alike
            if all(parts.get(part) == checksum for part, checksum in sighting.parts.items())
        ]
        if not again and (known := _recognised(name, port, unchanged, beside)):
            sighting = replace(known, name=name, port=port)
        else:
            count = len({sighting.instance for sighting in alike})
            unused = str(count + 1) if count else ""
            sighting = Sighting(
                name, looks, port, self._new.setdefault((looks, port), unused) if again else unused, again, parts
            )
        self.sightings = [*(other for other in self.sightings if other != sighting), sighting]
        return sighting

    def revise(self, sighting: Sighting, parts: dict[str, str]) -> None:
        """Sets what a function rests on, under each of its names, now that its calls have shown that."""
        self.sightings = [
            replace(other, parts=parts)
            if (other.looks, other.instance) == (sighting.looks, sighting.instance)
            else other
            for other in self.sightings
        ]


def _recognised(name: str, port: str, alike: list[Sighting], beside: Collection[str]) -> Sighting | None:
    """Finds the earlier sighting of the same model. In doubt there is none, since to ask again is never wrong."""
    latest = alike[::-1]
    at_the_port = next((sighting for sighting in latest if sighting.port == port), None)
    if (its_sighting := next((sighting for sighting in latest if sighting.name == name), None)) is None:
        return at_the_port
    if its_sighting.port == port:
        return its_sighting
    if its_sighting.port in beside or (at_the_port and at_the_port.instance != its_sighting.instance):
        # The name may have moved to that other server, or the two servers may have swapped their ports.
        return (
            None
            if its_sighting.is_again
            else next((sighting for sighting in latest if (sighting.name, sighting.port) == (name, port)), None)
        )
    return its_sighting

"""The formats that are written by hand for this benchmark."""

from collections.abc import Mapping, Sequence
from typing import Any

from cocogen_tasks.benchmarks.explagraphs.structures import Argument, Explanation, ExplanationCodec
from cocogen_tasks.formats.items import Item, ItemFormat, of_kind
from cocogen_tasks.formats.spelling import literal

_PART = r"(?:[^();\n]|\([^();\n]*\))*+"


#: One that follows another directly is an edge even with no semicolon, and fails `stca`.
_EDGE = rf"\((?P<key>{_PART}(?:;{_PART})+)\)|(?<=;{_PART}\))\((?P<key>[^()\n]*)\)"


class ExplanationItems(ItemFormat[Argument, Explanation]):
    codec = ExplanationCodec()
    answer_like = r"\([^()\n]*;|;[^()\n]*\)|add_edge"

    def patterns(self, given: Argument) -> Mapping[str, str]:
        return {"edge": _EDGE}

    def document(self, given: Argument, items: Sequence[Item]) -> Any:
        return {"edges": [[part.strip() for part in item["key"].split(";")] for item in of_kind(items, "edge")]}


def fields(given: Argument) -> list[str]:
    return [f"{name} = {literal(getattr(given, name))}" for name in ("belief", "argument", "stance")]

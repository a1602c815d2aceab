"""What ProPara's code and text formats share: each step is followed by a cell for each participant."""

from collections.abc import Sequence
from dataclasses import replace

from cocogen_tasks.benchmarks.propara.codec import TableCodec
from cocogen_tasks.benchmarks.propara.structures import Paragraph, StateTable
from cocogen_tasks.formats.items import Item, ItemFormat


class TableItems(ItemFormat[Paragraph, StateTable]):
    codec = TableCodec()


def by_step(items: Sequence[Item]) -> list[tuple[Item, list[Item]]]:
    steps: list[tuple[Item, list[Item]]] = []
    for item in items:
        if item.kind == "step":
            steps.append((item, []))
        elif item.kind == "cell":
            steps = steps or [(replace(item, groups={"head": ["cue"], "key": ["0"]}), [])]  # which the query opened
            steps[-1][1].append(item)
    return steps

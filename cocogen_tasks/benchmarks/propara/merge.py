"""Votes on a table of places."""

from collections import Counter
from collections.abc import Sequence

from cocogen_tasks.benchmarks.propara.structures import Place, StateTable
from cocogen_tasks.core.voting import commonest


def merge_tables(tables: Sequence[StateTable]) -> StateTable:
    """Each cell takes its commonest place. In a tie nothing happens, if that is one of the answers."""
    rows = []
    for versions in zip(*(table.tidied().places for table in tables), strict=True):
        row: list[Place] = []
        for cells in zip(*versions, strict=True):
            counts = Counter((cell or "").lower() for cell in cells)
            before = (row[-1] or "").lower() if row else None
            winner = min(counts, key=lambda place: (-counts[place], place != before, place))
            if winner == before:
                row.append(row[-1])  # another spelling would count as a move
            else:
                row.append(commonest(cell or "" for cell in cells if (cell or "").lower() == winner) or None)
        rows.append(tuple(row))
    return StateTable(tables[0].participants, tuple(rows))

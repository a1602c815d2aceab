"""A plain table of scores from anywhere, as a contest."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cocogen_tasks.core.errors import CocogenError, not_one_of
from cocogen_tasks.statistics.contest import Contest, Contestant, Question, Showing
from cocogen_tasks.statistics.significance import Estimate, mean_of

if TYPE_CHECKING:
    import pandas as pd

_NAMES = ("model", "format", "id", "prompt", "seed")


def contest_in(table: pd.DataFrame, question: Question) -> Contest:
    """The scores are in the column of the question's metric, or else in `score`. Higher is better."""
    metric = question.metric or "score"
    rows = _checked(table, metric)
    low, high = min(rows.score.min(), 0), max(rows.score.max(), 1)
    return _contest(rows, metric, question, float(high - low))


def contests_by_column(table: pd.DataFrame, whole: Contest, question: Question, tag: str) -> dict[Any, Contest]:
    if tag not in table or tag in (*_NAMES, whole.metric):
        raise not_one_of("by", tag, ["format", "model", *(one for one in table if one not in (*_NAMES, whole.metric))])
    parts = _checked(table, whole.metric).groupby(table[tag].to_numpy(), dropna=False)
    return {value: _contest(rows, whole.metric, question, whole.scale) for value, rows in parts}


def _checked(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    """With every column of `_NAMES`, as text, and `score` and `cost` as numbers."""
    import pandas as pd

    if missing := [name for name in ("model", "format", "id", metric) if name not in table]:
        raise CocogenError(f"The table has no column {missing[0]}. Its columns are: {', '.join(map(str, table))}.")
    if table.empty:
        raise CocogenError("The table has no rows.")
    table = table.reset_index(drop=True)
    for name in ("model", "format", "id"):
        if table[name].isna().any():
            raise CocogenError(f"Row {table[name].isna().idxmax()} of the table has no {name}.")
    rows = pd.DataFrame({name: table[name].map(str) if name in table else "" for name in _NAMES})
    rows["score"] = pd.to_numeric(table[metric], errors="coerce").astype(float)
    rows["cost"] = pd.to_numeric(table["cost"], errors="coerce").astype(float) if "cost" in table else np.nan
    if len(bad := rows[~np.isfinite(rows.score)]):
        raise CocogenError(
            f"{_named(bad.iloc[0])} has {table[metric][bad.index[0]]!s} as its {metric} on id {bad.id.iloc[0]}. "
            "Every score must be a number, so give a failed answer the lowest one."
        )
    if len(twice := rows[rows.duplicated(list(_NAMES))]):
        raise CocogenError(
            f"{_named(twice.iloc[0])} has several scores on id {twice.id.iloc[0]}. "
            "Tell them apart with a column seed or prompt, and keep each task in a table of its own."
        )
    return rows


def _named(row: Any) -> str:
    return f"{row['model']} as {row['format']}"


def _contest(rows: pd.DataFrame, metric: str, question: Question, scale: float) -> Contest:
    ids, contestants = set(rows.id), []
    for (model, form), own in rows.sort_values("id").groupby(["model", "format"]):
        merit = _estimate(own, ids)
        expenses = {} if own.cost.isna().any() else {"dollars": float(own.cost.mean())}
        contestants.append(Contestant(model, form, "", (Showing(merit.value, merit),), expenses))
    return Contest(contestants, metric, question.margin_on(scale), scale, scale)


def _estimate(own: pd.DataFrame, ids: set[str]) -> Estimate:
    """A prompt that gets every example is a repetition, as a seed is. Else the examples are dealt out among them."""
    is_dealt = not own.duplicated(["id", "seed"]).any()
    passes = dict(list(own.groupby(["seed"] if is_dealt else ["seed", "prompt"])))
    for one in passes.values():
        if len(one) < len(ids):
            raise CocogenError(
                f"{_named(one.iloc[0])} has no score on id {min(ids - set(one.id))}"
                f"{' under one of its seeds or prompts' * (len(passes) > 1)}. All contestants need the same ids, "
                "so give a failed answer the lowest score."
            )
    scores = np.array([one.score.to_numpy() for one in passes.values()])
    clusterings = dict.fromkeys(tuple(one.prompt.factorize()[0].tolist()) for one in passes.values())
    return mean_of(
        [Estimate.of(float(scores.mean()), scores, seeds=tuple(passes), clusters=clusters) for clusters in clusterings]
    )

"""A plain table of scores from anywhere, as a contest."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from cocogen_tasks.core.errors import CocogenError, not_one_of
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.core.notes import Note
from cocogen_tasks.prompting.shots import gist
from cocogen_tasks.statistics.contest import USUAL_MARGIN, Contest, Contestant, Question
from cocogen_tasks.statistics.significance import Estimate, Groups, mean_of

if TYPE_CHECKING:
    import pandas as pd

_NAMES = ("model", "format", "id", "prompt", "seed")


def contest_in(table: pd.DataFrame, question: Question) -> Contest:
    """Makes a contest of the scores in the column of the question's metric, or else in `score`. Higher is better."""
    metric = question.metric or "score"
    rows = _checked(table, metric)
    return _contest(rows, Metric(metric), question, rows.score)


def contests_by_column(table: pd.DataFrame, whole: Contest, question: Question, tag: str) -> dict[Any, Contest]:
    taken = (*_NAMES, whole.metric.name)
    if tag not in table or tag in taken:
        raise not_one_of("by", tag, ["format", "model", *(name for name in table if name not in taken)])
    rows = _checked(table, whole.metric.name)
    parts = rows.groupby(table[tag].to_numpy(), dropna=False)
    return {value: _contest(part, whole.metric, question, rows.score) for value, part in parts}


def _checked(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Gives the table with `input` and every column of `_NAMES` as text, and with `score` and `cost` as numbers."""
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
    rows["input"] = "id " + rows.id
    if "input" in table:
        given = table["input"].dropna()
        rows.loc[given.index, "input"] = [f"input {gist(str(text))}" for text in given]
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


def _contest(rows: pd.DataFrame, metric: Metric, question: Question, all_scores: pd.Series) -> Contest:
    """Makes a contest of a table's rows. A table does not state its range, so the usual margin is that of 0 to 1."""
    is_a_share = bool(all_scores.between(0, 1).all())
    span = max(float(all_scores.abs().max()), 1.0)
    rows, ids, contestants = rows.sort_values("id"), set(rows.id), []
    inputs = rows.drop_duplicates("id").input
    copies = tuple(inputs.factorize()[0].tolist())
    for (model, form), group in rows.groupby(["model", "format"]):
        merit = _estimate(group, ids, span, copies)
        expenses = {} if group.cost.isna().any() else {"dollars": float(group.cost.mean())}
        name = "/".join(filter(None, (model, form)))
        contestants.append(Contestant(name, model, form, (merit.value,), (merit,), expenses=expenses))
    notes: tuple[Note, ...] = ()
    if not is_a_share and question.margin is None:
        text = f"The margin of {USUAL_MARGIN} suits scores from 0 to 1, which these are not. Give one of your own."
        notes = (Note("margin", text),)
    return Contest(contestants, metric, question.margin_on(1), 1.0 if is_a_share else math.inf, notes=notes)


def _estimate(rows: pd.DataFrame, ids: set[str], span: float, copies: Groups) -> Estimate:
    """Gives one contestant's score with its noise. A prompt that gets every example counts as a seed does."""
    is_dealt = not rows.duplicated(["id", "seed"]).any()
    passes = dict(list(rows.groupby(["seed"] if is_dealt else ["seed", "prompt"])))
    for one_pass in passes.values():
        if len(one_pass) < len(ids):
            raise CocogenError(
                f"{_named(one_pass.iloc[0])} has no score on id {min(ids - set(one_pass.id))}"
                f"{' under one of its seeds or prompts' * (len(passes) > 1)}. All contestants need the same ids, "
                "so give a failed answer the lowest score."
            )
    scores = np.array([scores.score.to_numpy() for scores in passes.values()])
    clusterings = dict.fromkeys(tuple(scores.prompt.factorize()[0].tolist()) for scores in passes.values())
    mean = float(scores.mean())
    return mean_of([Estimate.of(mean, scores, 0, tuple(passes), clusters, span, copies) for clusters in clusterings])

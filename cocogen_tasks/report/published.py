"""Figures that others have published, for a leaderboard's reference rows."""

from dataclasses import dataclass

from cocogen_tasks.results.run import Run

SOURCE = "Madaan et al. 2022"


@dataclass(frozen=True)
class Published:
    model: str
    setting: str
    format: str
    values: dict[str, float]


#: By benchmark, split and stance protocol. proScript has none: the paper's scores are on its test split.
_FIGURES: dict[tuple[str, str, str | None], list[Published]] = {
    ("propara", "test", None): [
        Published("Codex", "3 shots, mean of five prompts", "code", {"state_f1": 0.630}),
        Published("GPT-3 davinci", "few-shot", "text", {"state_f1": 0.580}),
        Published("GPT-3 curie", "few-shot", "text", {"state_f1": 0.361}),
    ],
    ("explagraphs", "dev", "predicted"): [
        Published("Codex", "the released answers", "code", {"stca": 0.4520, "concept_f1": 0.4599})
    ],
    ("explagraphs", "dev", "gated"): [Published("Codex", "the released answers", "code", {"stca": 0.3965})],
}


def published_for(run: Run, metric: str) -> list[Published]:
    signature = run.signature
    if signature.options.get("data") or signature.task.startswith("cocogen_sample"):
        return []
    figures = _FIGURES.get((signature.benchmark, signature.split, signature.stance), [])
    return [figure for figure in figures if metric in figure.values]

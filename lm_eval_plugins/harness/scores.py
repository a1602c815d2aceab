"""An example's score as the harness takes it: a plain number in its log, and all that a metric needs in its table."""

from collections.abc import Sequence

from cocogen_tasks.core.metric import Metric, Statistic


class Score(float):
    """The harness logs and aggregates one and the same value, and pickles it between processes."""

    statistic: Statistic
    draw: int

    @classmethod
    def of(cls, metric: Metric, statistic: Statistic, draw: int = 0) -> "Score":
        score = cls(metric.own_value(statistic))
        score.statistic, score.draw = statistic, draw
        return score


def value_of(metric: Metric, scores: Sequence[Score]) -> float:
    return metric.value([score.statistic for score in scores])


def stderr_of(metric: Metric, scores: Sequence[Score]) -> float | str:
    error = metric.stderr([score.statistic for score in scores], [score.draw for score in scores])
    return "N/A" if error is None else error

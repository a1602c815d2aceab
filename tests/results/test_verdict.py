"""The verdict on plain tables of scores."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cocogen_tasks import CocogenError
from cocogen_tasks.statistics.multiple_tests import counts_of_equal_pairs, level_of_a_round, rounds
from lm_eval_plugins import verdict


def table(means, size=200, noise=0.1, seed=0, **columns):
    """`means` is by model and format, as in `{"a json": 0.8}`."""
    draw = np.random.default_rng(seed)
    hardness, parts = draw.normal(0, 0.05, size), []
    for name, mean in means.items():
        model, form = name.split()
        own = {key: value[name] if isinstance(value, dict) else value for key, value in columns.items()}
        scores = (mean + hardness + draw.normal(0, noise, size)).clip(0, 1)
        parts.append(pd.DataFrame({"model": model, "format": form, "id": range(size), "score": scores, **own}))
    return pd.concat(parts)


def standings(frame, column="model"):
    return dict(zip(frame[column], frame.standing, strict=True))


def said(frame, kind):
    return [note["text"] for note in frame.attrs["notes"] if note["kind"] == kind]


def test_the_three_standings():
    assert standings(verdict(table({"a j": 0.7, "b j": 0.6}))) == {"a": "best", "b": "beaten"}
    found = verdict(table({"a j": 0.7, "b j": 0.7, "c j": 0.6}))
    assert standings(found) == {"a": "contender", "b": "contender", "c": "beaten"}
    assert list(found.columns[:6]) == ["model", "format", "score", "standing", "loss_at_most", "good_enough"]
    assert list(found["rank"]) == [1, 1, 3]


@pytest.mark.parametrize("seed", range(30))
def test_two_contestants_get_the_paired_t_test_and_a_little_more_caution(seed):
    rows = table({"a j": 0.635, "b j": 0.6}, size=300, noise=0.2, seed=seed)
    theirs = stats.ttest_rel(*(rows[rows.model == name].score for name in "ab")).pvalue
    assert theirs < 0.05 if "beaten" in set(verdict(rows).standing) else theirs > 0.04


def test_the_order_of_the_rows_changes_nothing():
    rows = table({"a j": 0.7, "a y": 0.69, "b j": 0.6}, prompt=np.arange(200) % 8)
    pd.testing.assert_frame_equal(verdict(rows), verdict(rows.sample(frac=1, random_state=1)))


def test_the_counts_of_equal_pairs_are_those_of_shaffers_table():
    possible = [count for count in range(16) if counts_of_equal_pairs(6) >> count & 1]
    assert possible == [0, 1, 2, 3, 4, 6, 7, 10, 15]


def test_the_level_of_a_round_is_near_to_pococks_and_never_above():
    for looks, published in {2: 0.0294, 3: 0.0221, 5: 0.0158, 10: 0.0106}.items():
        assert 0.8 * published < level_of_a_round(0.05, tuple(range(1, looks + 1))) <= published
    assert (rounds(24), rounds(50), len(rounds(5000)), rounds(5000)[-1]) == ((24,), (16, 28, 50), 16, 5000)


def test_where_none_is_known_to_be_good_enough_the_safest_is_chosen_and_the_cheapest_is_named():
    costs = {"dear j": 0.002, "fair j": 0.001, "cheap j": 0.0001, "poor j": 0.00001}
    found = verdict(table({"dear j": 0.82, "fair j": 0.8, "cheap j": 0.8, "poor j": -1}, 60, 0.2, seed=1, cost=costs))
    rows = found.set_index("model")
    assert rows.good_enough.isna().to_dict() == {"dear": True, "fair": True, "cheap": True, "poor": False}
    assert list(found.model[found.recommended]) == ["dear"] == [rows.loss_at_most.idxmin()]
    assert found.attrs["summary"][:2] == [
        f"Choose dear as j: it scores {rows.score.dear:.3f} in score, costs $2.00 for 1,000 examples, "
        f"and is at worst {rows.loss_at_most.dear:.3f} behind the best of the 4.",
        f"cheap as j costs 95% less, at $0.10, and scores {rows.score.cheap:.3f}, "
        f"but could be {rows.loss_at_most.cheap:.3f} behind the best.",
    ]
    assert said(found, "advice")[0].endswith("more examples would show whether cheap as j is within the margin.")


def test_the_cheapest_that_is_good_enough_is_chosen():
    costs = {"dear j": 0.003, "fair j": 0.002, "poor j": 0.001}
    found = verdict(table({"dear j": 0.7, "fair j": 0.69, "poor j": 0.6}, 3000, cost=costs))
    assert list(found.standing) == ["best", "beaten", "beaten"]
    assert (list(found.good_enough), list(found.recommended)) == ([True, True, False], [False, True, False])
    assert found.attrs["summary"][0].startswith("Choose fair as j: it scores 0.6")
    assert not said(found, "cheaper") + said(found, "advice")
    assert list(verdict(table({"a j": 0.7, "b j": 0.69}, 3000), margin=0.005).good_enough) == [True, False]


@pytest.mark.parametrize("seed", range(40))
def test_any_verdict_has_one_choice_and_contradicts_itself_nowhere(seed):
    draw = np.random.default_rng(seed)
    names = [f"m{model} f{form}" for model in range(draw.integers(1, 4)) for form in range(draw.integers(1, 4))]
    size, noise = draw.choice([1, 2, 5, 30, 400]), draw.choice([0, 0.02, 0.3])
    means, costs = (
        {name: draw.choice(values) for name in names} for values in ([0.5, 0.69, 0.7, 2], [0, 1, 3, np.nan])
    )
    rows = table(means, size, noise, seed, cost=costs if seed % 2 else 1, part=np.arange(size) % 2)
    for by in (None, "model", "format", "part"):
        whole = verdict(rows, by=by)
        for found in [part for _, part in whole.groupby("part")] if by == "part" else [whole]:
            ((_, choice),) = found[found.recommended].iterrows()
            good = found[found.good_enough]
            assert list(good.contestant) == list(found.contestant[found.loss_at_most < 0.02])
            if len(good):
                assert choice.good_enough
                assert found.cost.isna().any() or choice.cost == good.cost.min()
            else:
                assert choice.loss_at_most == pytest.approx(found.loss_at_most.min())
            assert (found.loss_at_most >= found.score.max() - found.score - 1e-9).all()
            assert found["rank"].iloc[0] == 1
            assert found.contestant.is_unique
        assert not re.search(r"\b(nan|inf|None)\b", " ".join(whole.attrs["summary"]))


@pytest.mark.parametrize(("size", "is_shown"), [(1, False), (24, False), (100, False), (400, True)])
def test_to_agree_on_a_few_rows_is_no_evidence(size, is_shown):
    found = verdict(table({"a j": 2, "b j": 2}, size))
    assert list(found.good_enough) == [True] * 2 if is_shown else found.good_enough.isna().all()
    # With no loss seen, the exact binomial bound is about 3 in `size`.
    assert (found.loss_at_most >= 1 - 0.05 ** (1 / size)).all()


def test_rows_with_the_same_input_count_once():
    rows = table({"a j": 0.63, "b j": 0.6}, 40, noise=0.2, input=[f"Order {number}." for number in range(40)])
    copies = [rows, rows.assign(id=rows.id + 40), rows.assign(id=rows.id + 80, input=rows.input.str.upper())]
    found = verdict(thrice := pd.concat(copies))
    assert list(found.loss_at_most) == pytest.approx(list(verdict(rows).loss_at_most))
    assert said(found, "rows") == ["80 of the 120 examples repeat the input of another, so they add no certainty."]
    assert (standings(found)["b"], standings(verdict(thrice.drop(columns="input")))["b"]) == ("contender", "beaten")


@pytest.mark.parametrize(("size", "standing"), [(4, "contender"), (6, "beaten")])
def test_to_win_every_row_counts_as_in_the_sign_test(size, standing):
    assert standings(verdict(table({"a j": 2, "b j": -2}, size)))["b"] == standing


def test_prompts_are_clusters_and_seeds_are_repetitions():
    rows = table({"a j": 0.6, "b j": 0.6}, 400, prompt=np.arange(400) % 4)
    rows.loc[(rows.model == "a") & (rows.prompt == 0), "score"] += 0.3
    assert standings(verdict(rows.drop(columns="prompt")))["b"] == "beaten"
    assert standings(verdict(rows))["b"] == "contender"
    lucky = pd.concat(
        table({"a j": 0.6 + 0.3 * (seed == 0), "b j": 0.6}, seed=seed).assign(seed=seed) for seed in range(3)
    )
    assert standings(verdict(lucky))["b"] == "contender"
    assert verdict(lucky.rename(columns={"seed": "prompt"})).equals(verdict(lucky))


def test_the_narrower_questions():
    means = {f"{model} {form}": 0.6 + 0.012 * (form == "json") for model in "abcdefgh" for form in ("json", "xml")}
    rows = table(means, 400, noise=0.2)
    assert set(verdict(rows).standing) == {"contender"}
    assert "--by format" in verdict(rows).attrs["summary"][-1]
    assert standings(verdict(rows, by="format"), "format") == {"json": "best", "xml": "beaten"}
    assert set(verdict(rows, by="model").standing) == {"contender"}


@pytest.mark.parametrize(
    ("scores", "said"),
    [
        ((0.7, 0.5, 0.5, 0.7), "The best format depends on the model"),
        ((0.7, 0.5, 0.6, 0.5), "The format need not depend on the model: j is good enough"),
        ((0.7, 0.5, 0.6, 0.61), "Whether the best format depends on the model is not known"),
    ],
)
def test_whether_the_best_format_depends_on_the_model(scores, said):
    rows = table(dict(zip(("a j", "a x", "b j", "b x"), scores, strict=True)), 60)
    assert verdict(rows).attrs["summary"][-1].startswith(said)


def test_a_mean_over_models_takes_no_format_that_only_a_strong_model_has():
    found = verdict(table({"a j": 0.8, "a x": 0.8, "a tool": 0.8, "b j": 0.4, "b x": 0.4}), by="format")
    assert set(found.format) == {"j", "x"}
    assert "leave out a as tool" in found.attrs["summary"][-1]


def test_by_a_tag():
    rows = table({"a j": 0.6, "b j": 0.6}, language=["en", "de"] * 100)
    rows.loc[(rows.model == "b") & (rows.language == "de"), "score"] -= 0.2
    found = verdict(rows, by="language")
    assert [(row.model, row.language) for row in found.itertuples() if row.standing == "beaten"] == [("b", "de")]


@pytest.mark.parametrize("rescale", [lambda score: 10 + 35 * score, lambda score: 100 * score, lambda score: -score])
def test_the_margin_of_a_table_does_not_depend_on_its_scores(rescale):
    rows = table({"a j": 0.7, "b j": 0.7}, 3000)
    assert not said(verdict(rows), "margin")
    found = verdict(rows := rows.assign(score=rescale(rows.score)))
    assert found.attrs["method"].endswith("a bound under 0.02.")
    assert said(found, "margin")
    assert verdict(rows, margin=2).good_enough.all()
    assert not said(verdict(rows, margin=2), "margin")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.drop(columns="id"), "no column id"),
        (lambda rows: rows.iloc[:0], "no rows"),
        (lambda rows: rows.iloc[1:], "a as j has no score on id 0"),
        (lambda rows: pd.concat([rows, rows.iloc[:1]]), "a as j has several scores on id 0"),
        (lambda rows: rows.assign(score=rows.score.where(rows.id != 3)), "a as j has nan as its score on id 3"),
        (lambda rows: rows.assign(score="0,5"), "has 0,5 as its score"),
        (lambda rows: rows.assign(model=None), "has no model"),
        (lambda rows: rows.to_dict("records"), "not a list"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(spoil, message):
    with pytest.raises(CocogenError, match=message):
        verdict(spoil(table({"a j": 0.7, "b j": 0.6}, 10)))

"""Text2KGBench on its real data."""

from statistics import fmean

import pytest

from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.scoring.scorer import Answer, Scorer
from lm_eval_plugins import load
from tests.support.harness import Replay, evaluate, gold, scores
from tests.support.tasks import setup

OFFICIAL = ("official_f1", "conformance", "subject_hallucination", "object_hallucination")
every_corpus = pytest.mark.parametrize("corpus", ["webnlg", "tekgen"])


@every_corpus
@pytest.mark.parametrize("ending", ["", "_text", "_json", "_yaml", "_xml", "_tool"])
def test_gold_answers_are_perfect_in_every_format(data, corpus, ending):
    own = setup(f"cocogen_text2kg_{corpus}{ending}", subset=200)
    samples = Scorer(own).score(Answer(one, (own.format.target(one.input, one.gold),)) for one in own.examples)
    assert [one.prediction["edges"] for one in samples] == [list(map(list, one.gold.edges)) for one in own.examples]
    assert not any(one.flags for one in samples)
    for example, sample in zip(own.examples, samples, strict=True):
        assert sample.statistics["well_formed"] or own.benchmark.faults(example.input, example.gold, own.split.rules)


@pytest.mark.parametrize(("corpus", "seen"), [("webnlg", 0), ("tekgen", 326)])
def test_shots_are_of_the_ontology_share_a_prefix_and_are_never_the_sentence(data, corpus, seen):
    own = setup(f"cocogen_text2kg_{corpus}")
    assert own.seen_in_training == seen
    trained, prefixes = {one.input.text for one in own.pool}, {}
    for one in own.examples[::20]:
        assert {shot.input.ontology for shot in own.shots(one, 4, 1)} == {one.input.ontology}
        if one.input.text in trained:
            assert one.input.text not in {shot.input.text for shot in own.shots(one, len(own.pool), 1)}
        else:
            prefix = Prompter(own, 4).prompt(one, 4).removesuffix(own.format.query(one.input))
            assert prefixes.setdefault(one.input.ontology.id, prefix) == prefix


def test_a_run_is_a_mean_over_ontologies_and_its_export_scores_the_same(cocogen, data, tmp_path):
    task = "cocogen_text2kg_tekgen"
    model = Replay(lambda request: gold(request) if "movie" in request.doc["id"] or request.doc_id % 3 == 0 else "")
    reported = scores(evaluate(task, model, {"subset": 120}, tmp_path / "runs", {"model": "m"}), task)
    results = load(tmp_path / "runs")
    table = results.examples()
    assert reported["triple_f1"] == pytest.approx(table.groupby("ontology").triple_f1.mean().mean())
    assert reported["triple_f1"] == pytest.approx(fmean(results.breakdown("ontology").value))
    assert reported["triple_f1"] != pytest.approx(table.triple_f1.mean(), abs=0.01)
    assert "triple_f1 by ontology" in cocogen("leaderboard", tmp_path / "runs").out
    (file,) = cocogen("export", tmp_path / "runs", "-o", tmp_path, "--json").json["files"]
    again = cocogen("score", task, file, "--subset", 120, "--json").json["metrics"]
    assert [again[name] for name in OFFICIAL] == pytest.approx([reported[name] for name in OFFICIAL])

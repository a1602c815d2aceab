import numpy as np
import pytest

from cocogen_tasks.prompting.retrieval import load_encoder
from cocogen_tasks.training.retriever import graph_similarities, sample_pairs
from tests.support import tiny
from tests.support.tasks import setup

pytestmark = pytest.mark.slow

TASK = "cocogen_sample_proscript_script"


def test_half_of_the_pairs_are_similar():
    graphs = np.repeat(np.eye(30, dtype=np.float32), 21, axis=0)
    pairs = sample_pairs(graphs, each=4, seed=0)
    assert len(pairs) == 4 * len(graphs)
    assert all(a != b for a, b in pairs)
    assert 0.5 <= np.mean([graphs[a] @ graphs[b] for a, b in pairs]) < 0.55


@pytest.mark.parametrize("similarity", ["cosine", "bleu"])
def test_tuning_brings_the_inputs_cosines_to_the_graphs_similarity(cocogen, tmp_path, similarity):
    flags = ("--model", tiny.ENCODER, "--graph-model", tiny.ENCODER, "--similarity", similarity, "--epochs", 6)
    results = cocogen("train", "retriever", TASK, *flags, "-o", tmp_path, "--json").json
    assert results["graph_similarity"].keys() == {"random", "untuned", "tuned"}
    pool = setup(TASK).pool
    pairs = [(a, b) for a in range(len(pool)) for b in range(a)]
    texts = [setup(TASK).benchmark.structure_text(example.gold) for example in pool]
    wanted = graph_similarities(texts, load_encoder(tiny.ENCODER).embed(texts), pairs, similarity)

    def loss(name):
        inputs = load_encoder(name).embed([setup(TASK).benchmark.input_text(example.input) for example in pool])
        return np.mean([(inputs[a] @ inputs[b] - value) ** 2 for (a, b), value in zip(pairs, wanted, strict=True)])

    assert loss(str(tmp_path)) < 0.8 * loss(tiny.ENCODER)
    assert cocogen("prompt", TASK, "--examples", "retrieved", "--retriever", tmp_path).out.count("# END") == 5

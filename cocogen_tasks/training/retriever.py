"""Knowledge-similarity tuning (KST): teaches an encoder that inputs are as alike as their graphs are."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cocogen_tasks.core.errors import CocogenError, not_one_of, require_extra
from cocogen_tasks.prompting.retrieval import Embeddings, Encoder, Pool, Retriever, load_encoder, load_model
from cocogen_tasks.prompting.shots import Shot
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.training.folder import TrainingFolder
from cocogen_tasks.training.trainer import Recipe, train

SIMILARITIES = ("cosine", "bleu")
_NEIGHBOURHOOD = 20


def sample_pairs(graphs: Embeddings, each: int, seed: int) -> list[tuple[int, int]]:
    """Draws pairs of examples to train on. Half are near neighbours, since nearly all random pairs are unalike."""
    draw, pairs = np.random.default_rng(seed), []
    for index, graph in enumerate(graphs):
        others = np.argsort(-(graphs @ graph), kind="stable")
        others = others[others != index]
        for candidates, count in ((others[: max(_NEIGHBOURHOOD, each)], (each + 1) // 2), (others, each // 2)):
            pairs += [(index, int(other)) for other in draw.choice(candidates, min(count, len(candidates)), False)]
    return pairs


def graph_similarities(
    texts: Sequence[str], graphs: Embeddings, pairs: Sequence[tuple[int, int]], similarity: str
) -> list[float]:
    if similarity == "cosine":
        return [float(graphs[a] @ graphs[b]) for a, b in pairs]
    from sacrebleu.metrics.bleu import BLEU

    bleu = BLEU(effective_order=True)
    # Both ways round, since a cosine is symmetric.
    return [sum(bleu.sentence_score(texts[x], [texts[y]]).score for x, y in ((a, b), (b, a))) / 200 for a, b in pairs]


def nearness(setup: Task, judge: Encoder, encoders: dict[str, Encoder], seed: int) -> dict[str, float]:
    """Measures the mean cosine between a query's gold graph and its shots' graphs, at random and with each encoder."""
    pool, queries, options = setup.pool, setup.split.examples, setup.options
    count = min(setup.benchmark.shots, len(pool))
    theirs = dict(zip((shot.id for shot in pool), _graphs(setup, judge, pool), strict=True))
    chosen = {"random": [setup.shots(query, count, seed) for query in queries]}
    for name, encoder in encoders.items():
        inputs = Pool.of(setup.benchmark, pool, name, options.near_duplicates == "drop", options.same_input == "keep")
        retriever = Retriever(setup.benchmark, inputs, queries, encoder)
        chosen[name] = [[pool[at] for at in retriever.nearest(query.input, count)] for query in queries]
    golds = _graphs(setup, judge, queries)
    return {
        name: float(
            np.mean([gold @ theirs[shot.id] for gold, examples in zip(golds, shots, strict=True) for shot in examples])
        )
        for name, shots in chosen.items()
    }


def _graphs(setup: Task, encoder: Encoder, examples: Sequence[Shot]) -> Embeddings:
    return encoder.embed([setup.benchmark.structure_text(example.gold) for example in examples])


def train_retriever(
    setup: Task, recipe: Recipe, output: Path, graph_model: str, similarity: str, pairs_each: int
) -> dict[str, Any]:
    if similarity not in SIMILARITIES:
        raise not_one_of("similarity", similarity, SIMILARITIES)
    if len(examples := recipe.examples(setup)) < 2:
        raise CocogenError("A retriever is trained on pairs, and needs at least two training examples.")
    require_extra("sentence_transformers", "retrieval", "Training a retriever")
    import datasets
    import sentence_transformers as st
    from sentence_transformers.sentence_transformer.losses import CosineSimilarityLoss

    def build(folder: TrainingFolder) -> Any:
        model = load_model(recipe.model)
        by_id = dict(
            zip((shot.id for shot in setup.pool), _graphs(setup, load_encoder(graph_model), setup.pool), strict=True)
        )
        graphs = np.array([by_id[example.id] for example in examples])
        pairs = sample_pairs(graphs, pairs_each, recipe.seed)
        texts = [setup.benchmark.structure_text(example.gold) for example in examples]
        rows = {
            "first": [setup.benchmark.input_text(examples[a].input) for a, _ in pairs],
            "second": [setup.benchmark.input_text(examples[b].input) for _, b in pairs],
            "score": graph_similarities(texts, graphs, pairs, similarity),
        }
        return st.SentenceTransformerTrainer(
            model=model,
            args=st.SentenceTransformerTrainingArguments(**recipe.arguments(folder)),
            train_dataset=datasets.Dataset.from_dict(rows),
            loss=CosineSimilarityLoss(model),  # the mean of (cosine - score) ** 2
        )

    def assess(trainer: Any) -> dict[str, Any]:
        encoders = {"untuned": load_encoder(recipe.model), "tuned": Encoder(load_model(str(output)))}
        found = nearness(setup, load_encoder(graph_model), encoders, recipe.seed)
        return {"pairs": len(trainer.train_dataset), "split": setup.split_name, "graph_similarity": found}

    settings = {"graph_model": graph_model, "similarity": similarity, "pairs": pairs_each}
    return train(setup, recipe, output, settings, build, assess)

"""A dry run: what an experiment would send, counted without any model's weights."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cocogen_tasks.errors import CocogenError
from lm_eval_plugins.backends import Backend, tokenizer_only
from lm_eval_plugins.experiments.experiment import Experiment
from lm_eval_plugins.experiments.jobs import Job
from lm_eval_plugins.experiments.store import Store
from lm_eval_plugins.loading import ModelSpec

logger = logging.getLogger(__name__)
_CHARACTERS_PER_TOKEN = 4


@dataclass
class Estimate:
    model: str
    task: str
    jobs: int = 0
    already_done: int = 0
    requests: int = 0
    prompt_tokens: int = 0
    most_generated_tokens: int = 0
    #: False where there is no tokenizer, and tokens are guessed from characters.
    counted: bool = True


def _without_weights(model: ModelSpec) -> tuple[Backend, Callable[..., Any]]:
    import transformers

    arguments = model.arguments
    limit = arguments.get("max_length") or arguments.get("max_model_len")
    if name := arguments.get("tokenizer") or arguments.get("pretrained"):
        try:
            backend, holds_answer = tokenizer_only(name), True
            if "pretrained" in arguments:
                config = transformers.AutoConfig.from_pretrained(arguments["pretrained"])
                usual = (getattr(config, key, None) for key in ("n_positions", "max_position_embeddings", "n_ctx"))
                limit, holds_answer = limit or next(filter(None, usual), None), not config.is_encoder_decoder
            template = transformers.AutoTokenizer.from_pretrained(name).apply_chat_template
            return (
                Backend(backend.count, limit, holds_answer=holds_answer),
                lambda messages: template(messages, tokenize=False, add_generation_prompt=True),
            )
        except (CocogenError, OSError, ValueError) as error:
            logger.warning("%s", model.explain(error))
    return Backend(), json.dumps


def estimate(experiment: Experiment, jobs: Sequence[Job], output: Path) -> list[Estimate]:
    found: list[Estimate] = []
    for model in experiment.models:
        backend, template = _without_weights(model)
        count = backend.count or (lambda text: len(text) // _CHARACTERS_PER_TOKEN)
        rows = {job.task: Estimate(model.name, job.task, counted=backend.count is not None) for job in jobs}
        for job in jobs:
            row = rows[job.task]
            row.jobs += 1
            if Store(output, model).is_done(job):
                row.already_done += 1
                continue
            prompts, votes, budget = job.documents, 1, 0
            if job.peers:
                plan, prompter = (
                    job.plan(experiment, model, backend, template),
                    job.prompter(job.setup, model, template),
                )
                prompts = [prompter.prompt(query, plan.shots[query.id]) for query in job.queries(experiment)]
                votes, budget = job.setup.options.votes, plan.generation["max_gen_toks"]
            row.requests += votes * len(prompts)
            row.prompt_tokens += votes * sum(map(count, prompts))
            row.most_generated_tokens += votes * len(prompts) * budget
        found += rows.values()
    return found

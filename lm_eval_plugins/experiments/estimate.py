"""A dry run: what an experiment would send, counted without any model's weights."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.prompting.backend import Backend
from cocogen_tasks.results.declared import Known
from lm_eval_plugins.experiments.experiment import Experiment
from lm_eval_plugins.experiments.jobs import GenerationJob, Job
from lm_eval_plugins.experiments.memory import Memory
from lm_eval_plugins.experiments.store import Store
from lm_eval_plugins.harness.backends import tokenizer_only
from lm_eval_plugins.harness.loading import ModelSpec

logger = logging.getLogger(__name__)
_CHARACTERS_PER_TOKEN = 4
_ANY = Backend(constrain=dict, takes_calls=True)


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
                replace(_ANY, count=backend.count, limit=limit, holds_answer=holds_answer),
                lambda messages: template(messages, tokenize=False, add_generation_prompt=True),
            )
        except (CocogenError, OSError, ValueError) as error:
            logger.warning("%s", model.explain(error))
    # As the API clients hold a chat.
    return _ANY, lambda messages: [json.dumps(messages, ensure_ascii=False)]


def estimate(experiment: Experiment, jobs: Sequence[Job], output: Path, known: Known) -> list[Estimate]:
    """Answers that are stored, and would only be scored again, are not counted."""
    found: list[Estimate] = []
    for model in experiment.models:
        (backend, template), store = _without_weights(model), Store(output, model, known)
        count = backend.count or (lambda text: len(text) // _CHARACTERS_PER_TOKEN)
        rows: dict[str, Estimate] = {}
        for job in (job for job in jobs if job.model is model):
            row = rows.setdefault(job.task, Estimate(model.name, job.task, counted=backend.count is not None))
            row.jobs += 1
            prompts, budget = ([], 0) if store.is_done(job) else _to_send(job, store, backend, template)
            row.already_done += not prompts
            row.requests += len(prompts)
            row.prompt_tokens += sum(count(prompt if isinstance(prompt, str) else prompt[0]) for prompt in prompts)
            row.most_generated_tokens += len(prompts) * budget
        found += rows.values()
    return found


def _to_send(job: Job, store: Store, backend: Backend, template: Callable[..., Any]) -> tuple[list[Any], int]:
    """The prompts, and the budget of each."""
    if not isinstance(job, GenerationJob):
        return list(job.documents.values()), 0
    plan, prompter = job.plan(backend, template), job.prompter(job.setup, template)
    memory, prompts = Memory(store, job, plan), []
    for query in job.queries:
        prompt = prompter.prompt(query, plan.shots[query.id])
        prompts += [prompt for vote in range(job.setup.options.votes) if not memory.recall(query.id, vote, prompt)]
    return prompts, plan.generation["max_gen_toks"]

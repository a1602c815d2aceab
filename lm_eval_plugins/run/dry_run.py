"""A dry run: what an experiment would send, counted without any model's weights."""

import json
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.prices import Price
from cocogen_tasks.core.strictness import OPENAI
from cocogen_tasks.prompting.backend import Backend
from cocogen_tasks.prompting.cuts import guess_tokens, text_of
from cocogen_tasks.runs.declared import Known
from lm_eval_plugins.harness.backends import tokenizer_only
from lm_eval_plugins.harness.loading import ModelSpec
from lm_eval_plugins.run.experiment import Experiment
from lm_eval_plugins.run.jobs import GenerationJob, Job
from lm_eval_plugins.run.known_answers import KnownAnswers
from lm_eval_plugins.run.plan import Planned
from lm_eval_plugins.run.store import Store

logger = logging.getLogger(__name__)
_ANY = Backend(dialect=OPENAI, takes_calls=True)


@dataclass
class Forecast:
    model: str
    task: str
    jobs: int = 0
    already_done: int = 0
    requests: int = 0
    prompt_tokens: int = 0
    most_generated_tokens: int = 0
    #: False where there is no tokenizer, and tokens are guessed from characters.
    counted: bool = True
    #: In dollars, for answers as long as the gold ones, and for answers that use all of their budget.
    cost: float | None = None
    most_cost: float | None = None
    price: Price | None = None


def _by_paragraphs(count: Any) -> Callable[[Any], int]:
    """Prompts share their shots, which are then counted once. A token seldom spans a blank line."""
    own, empty = lru_cache(maxsize=10_000)(count), count("")
    return lambda prompt: empty + sum(own(part) - empty for part in re.split(r"(?<=\n\n)", text_of(prompt)))


def _without_weights(model: ModelSpec) -> tuple[Backend, Callable[..., Any]]:
    arguments = model.arguments
    limit = arguments.get("max_length") or arguments.get("max_model_len")
    if name := arguments.get("tokenizer") or arguments.get("pretrained"):
        import transformers

        try:
            backend, holds_answer = tokenizer_only(name), True
            if "pretrained" in arguments:
                config = transformers.AutoConfig.from_pretrained(arguments["pretrained"])
                usual = (getattr(config, key, None) for key in ("n_positions", "max_position_embeddings", "n_ctx"))
                limit, holds_answer = limit or next(filter(None, usual), None), not config.is_encoder_decoder
            template = transformers.AutoTokenizer.from_pretrained(name).apply_chat_template
            return (
                replace(_ANY, count=_by_paragraphs(backend.count), limit=limit, holds_answer=holds_answer),
                lambda messages: template(messages, tokenize=False, add_generation_prompt=True),
            )
        except (CocogenError, OSError, ValueError) as error:
            logger.warning("%s", model.explain(error))
    # As the API clients hold a chat.
    return _ANY, lambda messages: [json.dumps(messages, ensure_ascii=False)]


def forecast(experiment: Experiment, jobs: Sequence[Job], output: Path, known: Known) -> list[Forecast]:
    """Answers that are stored, and would only be scored again, are not counted."""
    found: list[Forecast] = []
    for model in experiment.models:
        (backend, template), store = _without_weights(model), Store(output, model, known)
        count = backend.count or _by_paragraphs(guess_tokens)
        rows: dict[str, Forecast] = {}
        for job in (job for job in jobs if job.model is model):
            row = rows.setdefault(
                job.task, Forecast(model.name, job.task, counted=backend.count is not None, price=model.price)
            )
            before, gold_tokens, prompt_tokens = row.requests, 0, 0
            for prompt, gold, budget in () if store.is_done(job) else _to_send(job, store, backend, template):
                row.requests, row.most_generated_tokens = row.requests + 1, row.most_generated_tokens + budget
                prompt_tokens, gold_tokens = (
                    prompt_tokens + count(prompt),
                    gold_tokens + (count(gold) if model.price else 0),
                )
            row.jobs, row.already_done = row.jobs + 1, row.already_done + (row.requests == before)
            row.prompt_tokens += prompt_tokens
            if model.price:
                row.cost = (row.cost or 0) + model.price.cost(prompt_tokens, gold_tokens)
                row.most_cost = model.price.cost(row.prompt_tokens, row.most_generated_tokens)
        found += rows.values()
    return found


def _to_send(job: Job, store: Store, backend: Backend, template: Callable[..., Any]) -> Iterator[tuple[Any, str, int]]:
    """Each prompt, with its gold answer and its budget."""
    if not isinstance(job, GenerationJob):
        yield from ((document, "", 0) for document in job.documents.values())
        return
    planned = Planned(job.prompter(job.setup, template), plan := job.plan(backend, template), job.queries)
    for request in KnownAnswers(store, job, plan).fill_in(planned.requests([*job.queries, *job.unlabelled])):
        like = job.queries[0] if request.query.gold is None else request.query
        gold = job.setup.format.target(like.input, like.gold) if job.model.price else ""
        yield request.args[0], gold, plan.generation["max_gen_toks"]

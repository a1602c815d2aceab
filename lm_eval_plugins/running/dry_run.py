"""A dry run, which counts what an experiment would send without any model's weights."""

import json
import logging
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.replies import Price
from cocogen_tasks.core.strictness import ANTHROPIC, LOCAL, OPENAI
from cocogen_tasks.prompting.backend import Backend
from cocogen_tasks.prompting.context import guess_tokens, text_of
from lm_eval_plugins.harness.backends import tokenizer_only
from lm_eval_plugins.harness.loading import CHAT_CLIENTS, ModelSpec
from lm_eval_plugins.harness.local_models import rendered
from lm_eval_plugins.models import NAME as SHARED_PREFIX
from lm_eval_plugins.running.command import Command
from lm_eval_plugins.running.habits import Trials
from lm_eval_plugins.running.jobs import AnyJob, Job, LossJob
from lm_eval_plugins.running.output import Output, is_measured, why_asked_again

logger = logging.getLogger(__name__)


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
    """Counts tokens paragraph by paragraph, so that shared shots are counted once. A token seldom spans two."""
    count_once, empty = lru_cache(maxsize=10_000)(count), count("")
    return lambda prompt: empty + sum(count_once(part) - empty for part in re.split(r"(?<=\n\n)", text_of(prompt)))


def _without_weights(model: ModelSpec) -> tuple[Backend, Callable[..., Any]]:
    arguments = model.arguments
    dialect = ANTHROPIC if model.backend.startswith("anthropic") else OPENAI if model.is_hosted else LOCAL
    usual = Backend(
        dialect=dialect,
        takes_calls=True,
        takes_one_system_message=dialect is ANTHROPIC,
        lets_think_first=model.backend == SHARED_PREFIX,
    )
    limit = arguments.get("max_length") or arguments.get("max_model_len")
    if name := arguments.get("tokenizer") or arguments.get("pretrained"):
        import transformers

        try:
            backend, holds_answer = tokenizer_only(name), True
            if "pretrained" in arguments:
                config = transformers.AutoConfig.from_pretrained(arguments["pretrained"])
                lengths = (getattr(config, key, None) for key in ("n_positions", "max_position_embeddings", "n_ctx"))
                limit, holds_answer = limit or next(filter(None, lengths), None), not config.is_encoder_decoder
            template = partial(rendered, transformers.AutoTokenizer.from_pretrained(name))
            counting = replace(usual, count=_by_paragraphs(backend.count), limit=limit, holds_answer=holds_answer)
            if model.backend in CHAT_CLIENTS:
                return counting, _as_a_client_holds_it
            return counting, partial(template, tokenize=False, add_generation_prompt=True, **_of_template(arguments))
        except (CocogenError, OSError, ValueError) as error:
            logger.warning("%s", model.explain(error))
    return usual, _as_a_client_holds_it


def _of_template(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Gives what a local back end hands to the chat template."""
    thinking = {name: arguments[name] for name in ("enable_thinking",) if name in arguments}
    return {**(arguments.get("chat_template_args") or {}), **thinking}


def _as_a_client_holds_it(messages: list[Any]) -> list[str]:
    return [json.dumps(messages, ensure_ascii=False)]


def forecast(command: Command) -> list[Forecast]:
    """Counts the requests that would be sent. One that has a stored answer, or repeats another, would not."""
    found: list[Forecast] = []
    jobs, counted = command.output.look(command.jobs, command.experiment.again)[0], set[object]()
    for model, group in grouped(jobs, lambda job: job.model).items():
        backend, template = _without_weights(model)
        count = backend.count or _by_paragraphs(guess_tokens)
        rows: dict[str, Forecast] = {}
        for job in group:
            row = rows.setdefault(
                job.task, Forecast(model.called, job.task, counted=backend.count is not None, price=model.price)
            )
            before, gold_tokens, prompt_tokens = row.requests, 0, 0
            for prompt, gold, budget in _to_send(job, command.output, backend, template, counted):
                row.requests, row.most_generated_tokens = row.requests + 1, row.most_generated_tokens + budget
                prompt_tokens, gold_tokens = (
                    prompt_tokens + count(prompt),
                    gold_tokens + (count(gold) if model.price else 0),
                )
            row.jobs, row.already_done = row.jobs + 1, row.already_done + (row.requests == before)
            row.prompt_tokens += prompt_tokens
            if model.price:
                of_job = model.price.cost(prompt_tokens, gold_tokens, requests=row.requests - before)
                row.cost = (row.cost or 0) + of_job
                row.most_cost = model.price.cost(row.prompt_tokens, row.most_generated_tokens, requests=row.requests)
        found += rows.values()
    return found


def _to_send(
    job: AnyJob, output: Output, backend: Backend, template: Callable[..., Any], counted: set[object]
) -> Iterator[tuple[Any, str, int]]:
    """Gives each prompt with its gold answer and its budget. `counted` has the requests of the jobs before."""
    if isinstance(job, LossJob):
        yield from ((document, "", 0) for document in (() if is_measured(job, output) else job.documents.values()))
        return
    assert isinstance(job, Job)
    output.take_stored(job)
    if job.is_answered:
        return
    answers = output.answers(job.model.identity)
    fitted = job.fitted(Trials(None, answers).with_habits(backend, template, job.peers), template)
    lacking = output.fill_in(job, fitted, job.requests(fitted), keeps=False)
    if reason := why_asked_again(output, job, fitted, lacking):
        logger.warning("%s", reason)
    for request in (request for request in lacking if (answers, request.key) not in counted):
        counted.add((answers, request.key))
        like = job.all_queries[0] if request.query.gold is None else request.query
        gold = job.setup.format.target(like.input, like.gold) if job.model.price else ""
        yield request.args[0], gold, fitted.generation["max_gen_toks"]

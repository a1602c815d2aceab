"""A prompter's requests as the harness's back ends take them, and their replies as answers to be scored."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from lm_eval.api.instance import Instance

from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.replies import Reply, completion_text
from cocogen_tasks.formats.reading.thinking import closes_unopened, opened_by
from cocogen_tasks.prompting.context import was_cut
from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.prompting.retrieval import count_same_inputs
from cocogen_tasks.prompting.shots import Shot
from cocogen_tasks.runs.cautions import data_cautions
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.scoring.scorer import Answer

logger = logging.getLogger("lm_eval.cocogen")


class Request(Instance):
    """One vote on one query. Its `idx` is the vote."""

    prompter: Prompter
    query: Shot
    #: Its name in the store.
    key: str
    text: str | None = None
    #: None for an answer from the harness's own cache, which keeps only text.
    reply: Reply | None = None


def requests_of(fitted: Prompter, queries: Iterable[Shot]) -> list[Request]:
    """Writes the requests of some queries. Those that share a prefix stay together, for a server's cache."""
    requests = []
    for query in sorted(queries, key=fitted.prefix_of):
        prompt = fitted.prompt(query, fitted.shots_of[query.id])
        for vote, settings in enumerate(fitted.settings_by_vote(query)):
            requests.append(request := Request("generate_until", {"id": query.id}, (prompt, settings), vote))
            request.prompter, request.query = fitted, query
    return requests


def same_inputs(prompter: Prompter, queries: Sequence[Shot]) -> dict[str, int] | None:
    """Counts the queries that could retrieve a shot with their own input. A schema's rows never do."""
    setup = prompter.setup
    retrieves = setup.options.examples == "retrieved" and prompter.shots and not has_fields(setup.benchmark)
    return count_same_inputs(setup.benchmark, setup.pool, queries) if retrieves else None


def announce(fitted: Prompter, queries: Sequence[Shot], signature: Signature, is_limited: bool) -> None:
    """Says what the user should know before anything is asked."""
    setup, same = fitted.setup, same_inputs(fitted, queries)
    notes = [*fitted.cautions, *data_cautions(setup.benchmark, signature, is_limited)]
    # With one file for both, all are, and that is no news.
    is_another_file = fitted.shots and not (setup.has_own_data and setup.training is setup.split.examples)
    if is_another_file and 0 < (seen := setup.seen_in_training) < (size := len(setup.examples)):
        notes.append(f"{seen} of {size} examples are in the training data too. None is shown as its own shot.")
    if same and same["queries"] and setup.options.same_input == "keep":
        notes.append(
            f"{same['queries']} of {len(queries)} queries ({same['inputs']} distinct inputs) have a training "
            "example with the same input. cocogen_same_input=drop keeps those out of their prompts."
        )
    warn(setup.name, notes)


def warn(task: str, notes: Iterable[Any]) -> None:
    for note in notes:
        logger.warning("%s: %s", task, note)


def answers_of(requests: Sequence[Request]) -> list[Answer]:
    """Gathers the replies into an answer for each query. The tokenizer counts what no server has counted."""
    # A server's own template may open thinking unseen. Then the answers that finish close what they never opened.
    opens_unseen, answers = any(closes_unopened(completion_text(request.text)) for request in requests), []
    for group in grouped(requests, lambda request: request.query.id).values():
        completions, replies = tuple(completion_text(request.text) for request in group), []
        for request, text in zip(group, completions, strict=True):
            reply = request.reply or Reply(opened_by(request.args[0]))
            if opens_unseen and reply.finish_reason == "length" and not reply.opened and not closes_unopened(text):
                reply = replace(reply, opened="<think>")
            replies.append(_ended(_counted(reply, request.args[0], text, request.prompter.backend.count), request))
        answers.append(Answer(group[0].query, completions, replies=tuple(replies)))
    return answers


def _counted(reply: Reply, prompt: Any, text: str, count: Callable[[Any], int] | None) -> Reply:
    if reply.prompt_tokens is None:
        reply = replace(reply, prompt_tokens=count(prompt) if count else None)
    elif was_cut(prompt, reply.prompt_tokens, count(prompt) if count else None):
        reply = replace(reply, prompt_cut=True)
    is_hidden = not text and reply.finish_reason == "length"
    if count and reply.answer_tokens is None and not is_hidden:
        reply = replace(reply, answer_tokens=count(text) - count(""))
    return reply


def _ended(reply: Reply, request: Request) -> Reply:
    """Adds why an answer ended, which a local model does not say.

    Its text is counted again, which may give fewer tokens than it wrote. So only a clear margin shows that it had room.
    """
    budget = request.prompter.used.get("max_gen_toks")
    if reply.finish_reason or not budget or reply.answer_tokens is None:
        return reply
    if reply.answer_tokens >= budget:
        return replace(reply, finish_reason="length")
    is_hidden = request.prompter.backend.think_end_token  # the back end may have taken the thinking off
    return replace(reply, finish_reason="stop") if reply.answer_tokens < 0.8 * budget and not is_hidden else reply

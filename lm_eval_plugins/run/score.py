"""The third step of a run: from answered requests to scored samples, and to what the results file says of them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import mode
from typing import Any

from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.replies import Reply, completion_text
from cocogen_tasks.formats.reading.thinking import closes_unopened, opened_by
from cocogen_tasks.prompting.cuts import was_cut
from cocogen_tasks.runs.declared import declaration
from cocogen_tasks.runs.identity import checksum_of_ids
from cocogen_tasks.scoring.floors import compute_floors
from cocogen_tasks.scoring.scorer import Answer
from lm_eval_plugins.run.plan import Planned, Request


def answers_of(requests: Sequence[Request]) -> list[Answer]:
    """One for each query. What no server has counted, the tokenizer does."""
    # A server's own template may open thinking unseen. Then the answers that finish close what they never opened.
    opens_unseen, answers = any(closes_unopened(completion_text(one.text)) for one in requests), []
    for own in grouped(requests, lambda request: request.query.id).values():
        completions, replies = tuple(completion_text(one.text) for one in own), []
        for request, text in zip(own, completions, strict=True):
            reply = request.reply or Reply(opened_by(request.args[0]))
            if opens_unseen and reply.finish_reason == "length" and not reply.opened and not closes_unopened(text):
                reply = replace(reply, opened="<think>")
            replies.append(_ended(_counted(reply, request.args[0], text, request.planned.plan.backend.count), request))
        answers.append(Answer(own[0].query, completions, replies=tuple(replies)))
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
    """A local model does not say why it ended. Its tokens are counted again, so only a clear margin shows that."""
    budget = request.planned.plan.used.get("max_gen_toks")
    had_room = budget and reply.answer_tokens is not None and reply.answer_tokens < 0.8 * budget
    is_hidden = request.planned.plan.backend.think_end_token  # the back end may have taken the thinking off
    return replace(reply, finish_reason="stop") if had_room and not reply.finish_reason and not is_hidden else reply


def metadata_of(planned: Planned, answers: Sequence[Answer]) -> dict[str, Any]:
    setup = planned.prompter.setup
    return {
        "signature": planned.signature.answered(reply for answer in answers for reply in answer.replies).to_json(),
        "benchmark": declaration(setup.benchmark),
        "test_ids": checksum_of_ids(query.id for query in planned.queries),
        "floors": compute_floors(setup, planned.queries),
        "prompt": planned.prompter.first_prompt(mode(planned.plan.shots.values())),
        **({"same_input": planned.same_inputs} if planned.same_inputs else {}),
    }

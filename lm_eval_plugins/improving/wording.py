"""Has gepa propose instructions and fields' descriptions from the rows that a candidate fails on."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.paths import as_written
from cocogen_tasks.core.replies import Reply
from cocogen_tasks.formats.reading.thinking import without_thinking
from cocogen_tasks.prompting.settings import CHAT_BUDGET, CHAT_STOPS
from cocogen_tasks.prompting.shots import Shot
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.values import field_totals, table_of
from cocogen_tasks.scoring.scorer import Sample
from cocogen_tasks.store.answers import key_of_request
from lm_eval_plugins.harness.loading import ModelSpec
from lm_eval_plugins.harness.local_models import template_of
from lm_eval_plugins.improving.candidates import INSTRUCTIONS, Candidate
from lm_eval_plugins.improving.search import Search
from lm_eval_plugins.running.requests import Request

_MOST_FIELDS, _MOST_PROPOSALS, _ROWS_SHOWN = 3, 12, 4
#: The tokens that a proposal may take. A hosted model may think at length first.
_LOCAL_BUDGET = 512
#: gepa fills in the two gaps. Its own template, which asks for a whole task's instructions, serves for those.
_FOR_A_FIELD = """An assistant fills in the field {field} from an input. It is given this description of the field:
```
<curr_param>
```

Here are some inputs, with its answers and what was wrong with them:
```
<side_info>
```

Write a better description of {field}, in one or two sentences. Give it within ``` blocks."""


class Rewording:
    """The adapter for gepa. Its requests go through the search, so they are stored and count toward the budget."""

    propose_new_texts = None  # gepa then uses its own way

    def __init__(self, search: Search, start: Candidate, proposer: ModelSpec) -> None:
        self._search, self._start, self._proposer = search, start, proposer
        self._benchmark = search.candidates.data.benchmark
        self._texts = {INSTRUCTIONS: self._benchmark.statement}
        self._failure: Exception | None = None

    def proposals(self, limit: float) -> list[Candidate]:
        """Gives the wordings that did better on the rows that they were made from, until `limit` has been spent."""
        import gepa
        from gepa.strategies.instruction_proposal import InstructionProposalSignature

        search, start, judged = self._search, self._start, self._search.rows[: self._search.rounds[0]]
        if search.spent + search.cost(start, len(judged)) > limit:
            return []
        search.ask({start: judged}, search.stage)
        run, metric = search.runs[start], main_metric(self._benchmark)
        perfect = metric.merit(metric.scale if metric.better == "higher" else 0)
        if not (failed := [sample.example for sample in run.samples if self._merit(sample) < perfect]):
            return []
        if has_fields(self._benchmark):
            faulty = [field for field, counts in field_totals([run]).items() if any(counts[1:])]
            known = self._benchmark.descriptions
            self._texts |= {field: known[field] for field in [name for name in faulty if name in known][:_MOST_FIELDS]}

        def is_over(state: Any) -> bool:
            # A step takes a proposal, two passes over the rows that it is shown, and one over the judged rows.
            dearest = max(
                map(search.share_of_a_row, [start, *(candidate for candidate in search.runs if candidate.wording)])
            )
            step = search.budget.share(1, max(search.proposals, default=0)) + dearest * (2 * _ROWS_SHOWN + len(judged))
            return bool(self._failure) or state.i + 1 >= _MOST_PROPOSALS or search.spent + step > limit

        templates = {part: _FOR_A_FIELD.format(field=part) for part in self._texts}
        result = gepa.optimize(
            self._texts,
            trainset=failed,
            valset=list(judged),
            adapter=self,
            reflection_lm=self._propose,
            reflection_minibatch_size=min(_ROWS_SHOWN, len(failed)),
            reflection_prompt_template=templates | {INSTRUCTIONS: InstructionProposalSignature.default_prompt_template},
            perfect_score=perfect,
            stop_callbacks=[is_over],
            logger=SimpleNamespace(log=lambda message: None),
        )
        if self._failure:
            raise CocogenError(f"The proposer {self._proposer.called} failed: {self._proposer.explain(self._failure)}")
        by_score = sorted(zip(result.val_aggregate_scores, result.candidates, strict=True), key=lambda pair: -pair[0])
        return [self._candidate(texts) for _, texts in by_score if self._candidate(texts) != start]

    def _candidate(self, texts: Mapping[str, str]) -> Candidate:
        changed = ((part, text) for part, text in texts.items() if text.strip() and text != self._texts[part])
        return replace(self._start, wording=tuple(changed))

    def _merit(self, sample: Sample) -> float:
        metric = main_metric(self._benchmark)
        return metric.merit(metric.own_value(sample.statistics[metric.name]))

    # What gepa calls

    def evaluate(self, batch: Sequence[Shot], candidate: Mapping[str, str], capture_traces: bool = False) -> Any:
        from gepa import EvaluationBatch

        its_candidate = self._candidate(candidate)
        run = self._search.ask(
            {its_candidate: batch}, f"{self._search.stage}: {self._search.candidates.name(its_candidate)}"
        )[its_candidate]
        samples = [run.by_id[row.id] for row in batch]
        traces = [self._trace(run, sample) for sample in samples] if capture_traces else None
        return EvaluationBatch([sample.completions for sample in samples], list(map(self._merit, samples)), traces)

    def make_reflective_dataset(self, candidate: Any, batch: Any, parts: Sequence[str]) -> dict[str, Any]:
        return dict.fromkeys(parts, batch.trajectories)

    def _trace(self, run: Run, sample: Sample) -> dict[str, str]:
        row, form = sample.example, self._search.job(self._start).setup.format
        feedback = [f"The right answer is:\n{form.target(row.input, row.gold).strip()}"]
        if sample.prediction is None:
            feedback.append("The assistant's answer could not be read.")
        elif has_fields(run.benchmark):
            faults = (leaf for leaf in table_of(run, sample) if leaf.outcome != "right")
            feedback += [
                f"{leaf.path} should be {as_written(leaf.gold)}, not {as_written(leaf.answer)}." for leaf in faults
            ]
        return {
            "Inputs": "\n".join(run.benchmark.input_lines(row.input)),
            "Generated Outputs": without_thinking(sample.completions[0])[0],
            "Feedback": "\n".join(feedback),
        }

    def _propose(self, text: Any) -> str:
        """Asks for a wording. gepa would log an exception and go on, so the first is kept and ends its search."""
        try:
            answer, reply = self._ask_the_proposer(text)
            if reply.error:
                raise CocogenError(reply.error)
        except Exception as error:  # back ends raise anything
            self._failure = error
            raise
        price = self._proposer.price
        self._search.proposals.append((reply.cost(price) if price else 0) or 0)
        return without_thinking((reply.opened or "") + answer)[0]

    def _ask_the_proposer(self, text: str) -> tuple[str, Reply]:
        model, runner, job = self._proposer, self._search.runner, self._search.job(self._start)
        answers, budget = runner.output.answers(model.identity), CHAT_BUDGET if model.is_hosted else _LOCAL_BUDGET
        settings = {"until": list(CHAT_STOPS), "do_sample": False, "temperature": 0.0, "max_gen_toks": budget}
        key = key_of_request(text, settings, model.layout.chat)
        with answers.locked():
            if not answers.find([key]):
                asker, prompt = runner.asker(model, answers), json.dumps([text]) if model.function else text
                if model.layout.chat:
                    prompt = template_of(asker.model)([{"role": "user", "content": text}])
                request = Request("generate_until", {}, (prompt, settings), 0)
                request.prompter, request.query = replace(job.prompter, layout=model.layout), job.all_queries[0]
                asker.ask(
                    [request], lambda request: answers.add(key, request.text or "", request.reply or Reply())
                ).result()
        return answers.find([key])[key]

"""What is sent to a model: the prompts, the number of shots that fit, and the generation settings."""

import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

from cocogen_tasks.errors import CocogenError
from cocogen_tasks.fewshot.choice import DEFAULT_SEED, Shot
from cocogen_tasks.fewshot.context import Window, fit
from cocogen_tasks.fewshot.prompts import Layout, Message, chat_prompt, plain_prompt
from cocogen_tasks.results.signature import Signature
from cocogen_tasks.setup import Setup
from lm_eval_plugins.backends import Backend
from lm_eval_plugins.redaction import is_secret

CHAT_BUDGET = 4096
VOTE_TEMPERATURE = 0.7
# A real stop string could fire inside a model's thinking, and OpenAI's schema allows no empty list of them.
CHAT_STOPS = ("<|endoftext|>",)
_BUDGET_NAMES = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")  # the harness's order


@dataclass(frozen=True)
class Plan:
    generation: dict[str, Any]
    shots: dict[str, int]  # by query
    cautions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Prompter:
    setup: Setup
    shots: int
    seed: int = DEFAULT_SEED
    layout: Layout = field(default_factory=Layout)
    template: Callable[[list[Message]], Any] | None = None

    def prompt(self, query: Shot, shots: int) -> Any:
        solved = self.setup.shots(query, shots, self.seed)
        if self.template is None:
            return plain_prompt(self.setup.format, solved, query.input, self.layout.system)
        return self.template(chat_prompt(self.setup.format, solved, query.input, self.layout))

    def plan(
        self,
        backend: Backend,
        chosen: Mapping[str, Any],
        queries: Sequence[Shot],
        caps: Mapping[str, int] | None = None,
    ) -> Plan:
        """`chosen` holds the generation settings that the user gave, and `caps` the most shots for each query."""
        setup, context = self.setup, self.setup.options.context
        generation = generation_settings(setup, self.layout.chat, chosen)
        shots = {query.id: len(setup.shots(query, self.shots, self.seed)) for query in queries}
        budget, cautions = generation["max_gen_toks"], []
        if setup.options.votes > 1 and not generation["do_sample"]:
            cautions.append("Decoding is greedy, so all votes will be the same. Give a temperature above 0.")
        if backend.count is None:
            if context:
                cautions.append("This back end has no tokenizer, so no example is dropped for cocogen_context.")
            return Plan(generation, shots, cautions)
        count, known = backend.count, {**setup.split.by_id, **{query.id: query for query in queries}}
        if context and backend.limit and context > backend.limit:
            cautions.append(f"The back end cuts prompts at {backend.limit} tokens, which overrides cocogen_context.")
        if limits := [limit for limit in (context, backend.limit) if limit]:
            fitted = fit(
                Window(min(limits), backend.holds_answer),
                lambda name, number: count(self.prompt(known[name], number)),
                split=list(known),
                asked=list(shots),
                shots=self.shots,
                budget=budget,
                budget_was_chosen=any(name in chosen for name in _BUDGET_NAMES),
                shared=setup.options.examples != "retrieved",
            )
            used = {
                name: min(number, fitted.shots[name], (caps or {}).get(name, number)) for name, number in shots.items()
            }
            if used != shots or fitted.budget < budget:
                span = " to ".join(map(str, sorted({min(used.values()), max(used.values())})))
                cautions.append(
                    f"To fit a context of {min(limits)} tokens, prompts have {span} "
                    f"of the {self.shots} shots, and answers {fitted.budget} of the {budget} tokens."
                )
            shots, budget = used, fitted.budget
        if backend.default_cut:
            needed = max(count(self.prompt(query, shots[query.id])) for query in queries) + budget
            if needed > backend.default_cut:
                raise CocogenError(
                    f"{setup.spec.name} needs {needed} tokens, and this client would cut prompts at its default "
                    f"of {backend.default_cut + 1}. Add the model's real context to --model_args as max_length=N."
                )
        return Plan(generation | {"max_gen_toks": budget}, shots, cautions)

    def requests(self, plan: Plan, backend: Backend, query: Shot) -> list[dict[str, Any]]:
        """The settings of each vote. A server gives equal requests with equal seeds the same draw."""
        settings = [deepcopy(plan.generation) for _ in range(self.setup.options.votes)]
        if backend.takes_seed and plan.generation["do_sample"]:
            first = zlib.crc32(f"{plan.generation.get('seed', self.seed)}:{query.id}".encode()) >> 2
            return [own | {"seed": first + vote} for vote, own in enumerate(settings)]
        return settings

    def signature(self, plan: Plan) -> Signature:
        setup = self.setup
        examples = setup.benchmark.checksum(setup.pool, setup.split.rules) if self.shots else None
        return replace(
            Signature.of(setup),
            shots=self.shots,
            shots_used={str(number): count for number, count in sorted(Counter(plan.shots.values()).items())},
            seed=self.seed,
            examples_checksum=examples,
            # The names of credentials vary, and a client passes whatever is here on to its server.
            generation={name: value for name, value in plan.generation.items() if not is_secret(name)},
            chat_template=self.layout.chat,
            fewshot_as_multiturn=self.layout.turns,
            system_instruction=self.layout.system,
        )


def generation_settings(setup: Setup, chat: bool, chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Greedy, unless there are votes or the user chose otherwise."""
    budgets = [chosen[name] for name in _BUDGET_NAMES if name in chosen]
    budget = budgets[0] if budgets else CHAT_BUDGET if chat else setup.benchmark.budget
    if not str(budget).isdecimal() or int(budget) < 1:
        raise CocogenError(f"max_gen_toks must be a whole number from 1, not {budget!r}.")
    usual = VOTE_TEMPERATURE if setup.options.votes > 1 else 1.0 if chosen.get("do_sample") else 0.0
    temperature = chosen.get("temperature", usual)
    if isinstance(temperature, bool) or not isinstance(temperature, int | float) or temperature < 0:
        raise CocogenError(f"temperature must be a number from 0, not {temperature!r}.")
    sampled = bool(chosen.get("do_sample", True)) and temperature > 0
    return {
        "until": list(CHAT_STOPS if chat else setup.format.stops),
        **{name: value for name, value in chosen.items() if name not in _BUDGET_NAMES},
        "do_sample": sampled,
        "temperature": float(temperature) if sampled else 0.0,
        "max_gen_toks": int(budget),
    }

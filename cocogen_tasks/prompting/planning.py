"""What is sent to a model: the prompts, the number of shots that fit, and the generation settings."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.options import Options
from cocogen_tasks.core.strictness import AS_WRITTEN, for_servers, open_place
from cocogen_tasks.formats.base import Message
from cocogen_tasks.prompting.backend import Backend, Settings
from cocogen_tasks.prompting.context import Window, fit
from cocogen_tasks.prompting.frame import ChatLayout, Frame, full_instructions
from cocogen_tasks.prompting.own import OwnShot, as_one_text
from cocogen_tasks.prompting.settings import BUDGET_NAMES, generation_settings, schema_settings
from cocogen_tasks.prompting.shots import DEFAULT_SEED, Shot
from cocogen_tasks.prompting.task import Task


@dataclass(frozen=True)
class Plan:
    generation: Settings
    shots: dict[str, int]  # by query
    backend: Backend = field(default_factory=Backend)
    cautions: tuple[str, ...] = ()

    @cached_property
    def used(self) -> Settings:
        return self.backend.really_uses(deepcopy(self.generation))

    def capped(self, others: Sequence["Plan"]) -> "Plan":
        """With no more shots for a query than any of the others gives it."""
        shots = {name: min(plan.shots[name] for plan in (self, *others)) for name in self.shots}
        if shots == self.shots:
            return self
        caution = f"To equal the other formats, prompts have {span(list(shots.values()))} shots."
        return replace(self, shots=shots, cautions=(*self.cautions, caution))


def needs_calls(task: str) -> CocogenError:
    return CocogenError(
        f"{task} asks for a function call, so it needs a chat server that takes tools. Use a client such as "
        "local-chat-completions or openai-chat-completions, with --apply_chat_template, or leave out the format tool."
    )


def as_shots(count: object) -> str:
    return f"{count} shot{'s' * (str(count) != '1')}"


def span(counts: Sequence[int]) -> str:
    return " to ".join(map(str, sorted({min(counts), max(counts)}))) if counts else ""


@dataclass(frozen=True)
class Prompter:
    setup: Task
    shots: int
    seed: int = DEFAULT_SEED
    layout: ChatLayout = field(default_factory=ChatLayout)
    template: Callable[[list[Message]], Any] | None = None
    #: The generation settings that the user gave, beside those of the task's YAML.
    given: Mapping[str, Any] = field(default_factory=dict)
    #: Whether the model was trained on the bare queries, as `cocogen train t5` does.
    fine_tuned: bool = False

    @cached_property
    def options(self) -> Options:
        """The task's, with those settled that depend on the shots."""
        options = self.setup.options
        usual = options.instructions or ("brief" if self.shots or self.fine_tuned else "full")
        settled: dict[str, Any] = {"instructions": "brief" if self.setup.prompt else usual}
        return replace(options, **settled, prompts=options.prompts if self.shots else 1)

    @cached_property
    def chosen(self) -> Settings:
        declared = dict(self.setup.generation)
        if any(name in self.given for name in BUDGET_NAMES):
            declared = {name: value for name, value in declared.items() if name not in BUDGET_NAMES}
        return declared | dict(self.given)

    @cached_property
    def requested(self) -> Settings:
        return generation_settings(self.setup, self.layout.chat, self.chosen)

    @property
    def budget_factor(self) -> int:
        """How many times the benchmark's budget it asks for, for the sake of a wordy format."""
        return (
            1
            if self.layout.chat or any(name in self.chosen for name in BUDGET_NAMES)
            else self.setup.format.budget_factor
        )

    @cached_property
    def instructions(self) -> str | None:
        setup = self.setup
        is_full = self.options.instructions == "full"
        return full_instructions(setup.benchmark, setup.split.rules, setup.format) if is_full else None

    @cached_property
    def schema(self) -> Settings | None:
        """That which answers are held to."""
        if not self.options.constrained:
            return None
        if (schema := self.setup.format.schema(self.setup.split.examples[0].input)) is None:
            raise CocogenError(
                f"cocogen_constrained needs a format with a schema, and {self.setup.name} has none. "
                "Run the _json and _tool tasks with it, and the others without."
            )
        return schema

    def _frame(self, shots: Sequence[Shot]) -> Frame:
        setup = self.setup
        # As in the harness, a task's description follows the system instruction.
        system = "\n\n".join(filter(None, (self.layout.system, setup.description))) or None
        return Frame(
            tuple(map(setup.solved, shots)), system, self.instructions, self.layout.turns, setup.format.is_call
        )

    def _for_own_prompt(self, shots: Sequence[Shot]) -> list[OwnShot]:
        document, solved = self.setup.benchmark.codec.input_document, self.setup.solved
        return [{"input": document(shot.input), "output": solved(shot).target.strip()} for shot in shots]

    def prompt(self, query: Shot, shots: int) -> Any:
        drawn, codec = self.setup.shots(query, shots, self.seed), self.setup.benchmark.codec
        if own := self.setup.prompt:
            schema = for_servers(codec.schema(query.input), AS_WRITTEN)
            messages = own.messages(query.input, codec.input_document(query.input), self._for_own_prompt(drawn), schema)
            return as_one_text(messages) if self.template is None else self.template(messages)
        frame, form = self._frame(drawn), self.setup.format
        texts = form.query(query.input), form.preamble(query.input)
        return frame.text(*texts) if self.template is None else self.template(frame.messages(*texts))

    def first_prompt(self, shots: int) -> dict[str, Any]:
        """The first of its prompts, which a run keeps so that it can be exported. It has one shot to spare."""
        setup, has_shots = self.setup, shots and self.options.examples != "retrieved"
        first, *others = dict.fromkeys(map(setup.shots_group_of, setup.examples))
        drawn = setup.drawn(self.seed, 0, first, shots) if has_shots else []
        own = setup.prompt.kept(self._for_own_prompt(drawn[: shots + 1])) if setup.prompt else {}
        frame = Frame() if own else self._frame(drawn[: shots + 1])
        return {"shots": shots, "frame": asdict(frame), "is_one": not (others and shots)} | own

    def plan(self, backend: Backend, queries: Sequence[Shot]) -> Plan:
        if self.setup.format.is_call and not (backend.takes_calls and self.layout.chat):
            raise needs_calls(self.setup.name)
        if self.schema and not backend.dialect:
            raise CocogenError(
                f"cocogen_constrained does not work with {backend.name}. "
                "Use hf-shared-prefix, vllm, or a chat server that takes a schema."
            )
        if self.schema and not backend.may_take_maps and (place := open_place(self.schema)):
            raise CocogenError(
                f"This provider can't hold an answer to the schema, which allows any names at {place}. "
                "Make that a list of objects, or run without --constrained."
            )
        shots = {query.id: len(self.setup.shots(query, self.shots, self.seed)) for query in queries}
        plan = self._fitted(Plan(self.requested, shots, backend), queries)
        if backend.count and backend.default_cut:
            longest = max(backend.count(self.prompt(query, plan.shots[query.id])) for query in queries)
            if (needed := longest + plan.generation["max_gen_toks"]) > backend.default_cut:
                raise CocogenError(
                    f"{self.setup.name} needs {needed} tokens, and this client would cut prompts at its default "
                    f"of {backend.default_cut + 1}. Add the model's real context to --model_args as max_length=N."
                )
        return replace(plan, cautions=(*plan.cautions, *self._cautions(plan)))

    def _fitted(self, plan: Plan, queries: Sequence[Shot]) -> Plan:
        backend, context, budget = plan.backend, self.options.context, plan.generation["max_gen_toks"]
        count, was_chosen = backend.count, any(name in self.chosen for name in BUDGET_NAMES)
        if not (limits := [limit for limit in (context, backend.limit) if limit]) or (not count and not context):
            return plan
        limit = min(limits)
        if count is None:
            # A budget that the user gave stays, as long as it leaves any room.
            capped = budget if was_chosen and budget < limit else min(budget, limit // 2)
            caution = f"With no tokenizer, no example is dropped for cocogen_context, and answers get {capped} tokens."
            return replace(plan, generation=plan.generation | {"max_gen_toks": capped}, cautions=(caution,))
        known = {**self.setup.split.by_id, **{query.id: query for query in queries}}
        fitted = fit(
            Window(limit, backend.holds_answer),
            lambda name, number: count(self.prompt(known[name], number)),
            split=list(known),
            asked=list(plan.shots),
            shots=self.shots,
            budget=budget,
            budget_was_chosen=was_chosen,
            shared=self.options.examples != "retrieved",
            prefix_of=lambda name: self.setup.prefix_of(known[name]),
        )
        used = {name: min(number, fitted.shots[name]) for name, number in plan.shots.items()}
        if used == plan.shots and fitted.budget == budget:
            return plan
        fewer = f"prompts have {span(list(used.values()))} of the {self.shots} shots" if used != plan.shots else ""
        shorter = f"answers have {fitted.budget} of the {budget} tokens" if fitted.budget != budget else ""
        caution = f"To fit a context of {limit} tokens, {', and '.join(filter(None, (fewer, shorter)))}."
        return Plan(plan.generation | {"max_gen_toks": fitted.budget}, used, backend, (caution,))

    def _cautions(self, plan: Plan) -> list[str]:
        backend, context, cautions = plan.backend, self.options.context, []
        for name, asked in plan.generation.items():
            if name != "do_sample" and (used := plan.used.get(name)) != asked:
                instead = "is not sent" if used is None else f"is {used!r}"
                cautions.append(f"{backend.name} overrides {name}={asked!r}: it {instead}.")
        if self.options.votes > 1 and not plan.used.get("do_sample"):
            cautions.append("Decoding is greedy, so all votes will be the same. Give a temperature above 0.")
        if backend.count and context and backend.limit and context > backend.limit:
            cautions.append(f"The back end cuts prompts at {backend.limit} tokens, which overrides cocogen_context.")
        return cautions

    def settings_by_vote(self, plan: Plan, query: Shot) -> list[Settings]:
        backend, settings = plan.backend, dict(plan.generation)
        if settings["temperature"] is None:
            settings |= {name: plan.used.get(name) for name in ("do_sample", "temperature")}
        settings |= schema_settings(
            self.setup.format, query.input, backend.dialect if self.options.constrained else None
        )
        if "max_completion_tokens" in self.chosen and backend.takes_calls:
            settings["renamed"] = {"max_tokens": "max_completion_tokens"}
        votes = [deepcopy(settings) for _ in range(self.options.votes)]
        seed = settings.get("seed", self.seed)
        if backend.seeds == "none" or seed is None or not plan.used.get("do_sample"):
            return votes
        first = zlib.crc32(f"{seed}:{query.id if backend.seeds == 'request' else ''}".encode()) >> 2
        return [own | {"seed": first + vote} for vote, own in enumerate(votes)]

"""What is sent to a model: the prompts, the number of shots that fit, and the generation settings."""

import json
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.calls import are_calls
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.options import Options
from cocogen_tasks.core.strictness import AS_WRITTEN, for_servers, why_not_held
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.formats.base import Message
from cocogen_tasks.formats.notations.tool import TOOL_CHOICE
from cocogen_tasks.prompting.backend import Backend, Settings
from cocogen_tasks.prompting.context import fit
from cocogen_tasks.prompting.frame import ChatLayout, Frame, full_instructions, in_one_message
from cocogen_tasks.prompting.own import OwnShot, as_one_text, with_one_system_message
from cocogen_tasks.prompting.settings import BUDGET_NAMES, generation_settings, held_calls, schema_settings
from cocogen_tasks.prompting.shots import DEFAULT_SEED, Shot
from cocogen_tasks.prompting.task import Task

_HABITS = {
    "thinking": "this model thinks, and may stop doing so after turns that show no thinking",
    "calls": "this server's chat template leaves out earlier function calls",
}


def needs_calls(task: str) -> CocogenError:
    return CocogenError(
        f"{task} asks for a function call, so it needs a chat server that takes tools. Use a client such as "
        "local-chat-completions or openai-chat-completions, with --apply_chat_template, or leave out the format tool."
    )


def as_shots(count: object) -> str:
    return "1 shot" if str(count) == "1" else f"{count} shots"


def span(counts: Sequence[int]) -> str:
    return " to ".join(map(str, sorted({min(counts), max(counts)}))) if counts else ""


@dataclass(frozen=True, eq=False)
class Prompter:
    """Writes a task's prompts for one number of shots and one seed. `fitted` adapts it to a back end."""

    setup: Task
    shots: int
    seed: int = DEFAULT_SEED
    layout: ChatLayout = field(default_factory=ChatLayout)
    template: Callable[[list[Message]], Any] | None = None
    #: The generation settings that the user gave, beside those of the task's YAML.
    given: Mapping[str, Any] = field(default_factory=dict)
    #: Whether the model was trained on the bare queries, as `cocogen train t5` does.
    fine_tuned: bool = False
    #: The rest is set by `fitted`: the back end, the settings to send, and each query's number of shots by its id.
    backend: Backend = field(default_factory=Backend)
    generation: Settings = field(default_factory=dict)
    shots_of: Mapping[str, int] = field(default_factory=dict)
    cautions: tuple[str, ...] = ()

    @cached_property
    def used(self) -> Settings:
        """The settings that the back end really uses."""
        return self.backend.really_uses(deepcopy(self.generation))

    @cached_property
    def options(self) -> Options:
        """The task's options, with those settled that depend on the shots."""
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
        """The multiple of the benchmark's budget that it asks for, which is above 1 for a wordy format."""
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
        """The schema that answers are held to, if they are."""
        if not self.options.constrained:
            return None
        if (schema := self.setup.format.schema(self.setup.split.examples[0].input)) is None:
            raise CocogenError(
                f"cocogen_constrained needs a format with a schema, and {self.setup.name} has none. "
                "Run the _json and _tool tasks with it, and the others without."
            )
        return schema

    @property
    def system(self) -> str | None:
        """The system message. As in the harness, a task's description follows the user's system instruction."""
        return "\n\n".join(filter(None, (self.layout.system, self.setup.description))) or None

    @property
    def one_message_for(self) -> str | None:
        """The model's habit that keeps the shots from being turns, if it has one: `calls` or `thinking`."""
        habits, is_call = self.backend.habits, self.setup.format.is_call
        if not self.shots or self.setup.prompt or not (self.layout.turns or is_call):
            return None
        return "calls" if is_call and habits.drops_calls else "thinking" if habits.thinks else None

    def _frame(self, shots: Sequence[Shot]) -> Frame:
        form, as_turns = self.setup.format, self.layout.turns
        frame = Frame(tuple(map(self.setup.solved, shots)), self.system, self.instructions, as_turns, form.is_call)
        if self.one_message_for:
            return in_one_message(frame, are_calls(form.schema(self.setup.split.examples[0].input)))
        return frame

    def for_own_prompt(self, shots: Sequence[Shot]) -> list[OwnShot]:
        document, solved = self.setup.benchmark.codec.input_document, self.setup.solved
        return [{"input": document(shot.input), "output": solved(shot).target.strip()} for shot in shots]

    def prompt(self, query: Shot, shots: int) -> Any:
        drawn, codec = self.setup.shots(query, shots, self.seed), self.setup.benchmark.codec
        if its_prompt := self.setup.prompt:
            schema = for_servers(codec.schema(query.input), AS_WRITTEN)
            messages = its_prompt.messages(
                query.input, codec.input_document(query.input), self.for_own_prompt(drawn), schema
            )
            if self.backend.takes_one_system_message:
                messages = with_one_system_message(messages)
            return as_one_text(messages) if self.template is None else self.template(messages)
        frame, form = self._frame(drawn), self.setup.format
        texts = form.query(query.input), form.preamble(query.input)
        return frame.text(*texts) if self.template is None else self.template(frame.messages(*texts))

    def first_prompt(self, shots: int, queries: Iterable[Shot]) -> dict[str, Any]:
        """Gives the first prompt that any of these queries had, which a run keeps to export. It has a shot to spare."""
        setup, has_shots = self.setup, shots and self.options.examples != "retrieved"
        first, *others = dict.fromkeys(map(setup.shots_group_of, setup.examples))
        drawn = setup.drawn(self.seed, min(map(setup.draw_of, queries), default=0), first, shots) if has_shots else []
        kept = setup.prompt.kept(self.for_own_prompt(drawn[: shots + 1])) if setup.prompt else {}
        frame = Frame() if kept else self._frame(drawn[: shots + 1])
        is_one = not (others and shots)
        # A pool would put all labelled rows into every results file, so it is made again when it is exported.
        of_pool = {"flawed_ids": setup.flawed_ids} if shots and has_fields(setup.benchmark) else {}
        return {"shots": shots, "frame": asdict(frame), "is_one": is_one, "tool_choice": TOOL_CHOICE} | kept | of_pool

    def prefix_of(self, query: Shot) -> tuple[str, int]:
        """Gives a key that is equal for the queries whose prompts start with the same shots."""
        return self.setup.prefix_of(query) if self.shots else ("", 0)

    @property
    def wording(self) -> str:
        """A checksum of the text that prompts are made of. A user's rows are left out, since they come and go."""
        setup, fixed = self.setup, (self.setup.description, self.instructions, self.schema)
        if not setup.has_own_data:
            return digest(setup.written_queries, setup.written_pool if self.shots else None, *fixed)
        is_from_another_file = self.shots and setup.training is not setup.split.examples
        return digest(setup.written_shape, is_from_another_file and setup.pool_checksum, *fixed)

    def fitted(self, backend: Backend, queries: Sequence[Shot]) -> "Prompter":
        """Gives a prompter whose prompts for these queries the back end can take."""
        if self.setup.format.is_call and not (backend.takes_calls and self.layout.chat):
            raise needs_calls(self.setup.name)
        if self.schema and not backend.dialect:
            raise CocogenError(
                f"cocogen_constrained does not work with {backend.name}. "
                "Use hf-shared-prefix, vllm, or a chat server that takes a schema."
            )
        unheld = self._unheld(backend, queries)
        shots = {query.id: len(self.setup.shots(query, self.shots, self.seed)) for query in queries}
        plan = replace(self, backend=backend, generation=self.requested, shots_of=shots)._within_context(queries)
        if backend.count and backend.default_cut:
            longest = max(backend.count(self.prompt(query, plan.shots_of[query.id])) for query in queries)
            if (needed := longest + plan.generation["max_gen_toks"]) > backend.default_cut:
                raise CocogenError(
                    f"{self.setup.name} needs {needed} tokens, and this client would cut prompts at its default "
                    f"of {backend.default_cut + 1}. Add the model's real context to --model_args as max_length=N."
                )
        return replace(plan, cautions=(*plan.cautions, *plan._overrides(), *unheld))

    def _unheld(self, backend: Backend, queries: Sequence[Shot]) -> list[str]:
        """Refuses a schema that the provider can't hold an answer to. A question with such functions is still asked."""
        if not self.schema or not (dialect := backend.dialect):
            return []
        schemas = [self.setup.format.schema(query.input) or {} for query in queries]
        if are_calls(self.schema):
            count = sum(held_calls(schema, dialect) is None for schema in schemas)
            caution = (
                f"{count} of {len(queries)} questions are asked without --constrained, since their functions are "
                "beyond the provider's strict form: too many, or with a parameter that takes any names or any type."
            )
            return [caution] if count else []
        for schema in dict.fromkeys(map(json.dumps, schemas)) if backend.has_known_rules else ():
            if reason := why_not_held(json.loads(schema), dialect):
                raise CocogenError(
                    f"This provider can't hold an answer to the schema, which {reason}, or run without --constrained."
                )
        return []

    def equal_to(self, others: Sequence["Prompter"]) -> "Prompter":
        """Gives no query more shots than any of the others gives it."""
        shots = {name: min(prompter.shots_of[name] for prompter in (self, *others)) for name in self.shots_of}
        if shots == self.shots_of:
            return self
        caution = f"To match the other formats, prompts have {span(list(shots.values()))} shots."
        return replace(self, shots_of=shots, cautions=(*self.cautions, caution))

    def _within_context(self, queries: Sequence[Shot]) -> "Prompter":
        backend, context, budget = self.backend, self.options.context, self.generation["max_gen_toks"]
        count, was_chosen = backend.count, any(name in self.chosen for name in BUDGET_NAMES)
        if not (limits := [limit for limit in (context, backend.limit) if limit]) or (not count and not context):
            return self
        limit = min(limits)
        if count is None:
            # A budget that the user gave stays, as long as it leaves any room.
            capped = budget if was_chosen and budget < limit else min(budget, limit // 2)
            caution = f"With no tokenizer, no example is dropped for cocogen_context, and answers get {capped} tokens."
            return replace(self, generation=self.generation | {"max_gen_toks": capped}, cautions=(caution,))
        known = {**self.setup.split.by_id, **{query.id: query for query in queries}}
        fitted_budget, fitted_shots = fit(
            limit,
            lambda name, number: count(self.prompt(known[name], number)),
            split=list(known),
            asked=list(self.shots_of),
            shots=self.shots,
            budget=budget,
            budget_was_chosen=was_chosen,
            holds_answer=backend.holds_answer,
            shared=self.options.examples != "retrieved",
            prefix_of=lambda name: self.setup.prefix_of(known[name]),
        )
        used = {name: min(number, fitted_shots[name]) for name, number in self.shots_of.items()}
        if used == self.shots_of and fitted_budget == budget:
            return self
        fewer = f"prompts have {span(list(used.values()))} of the {self.shots} shots" if used != self.shots_of else ""
        shorter = f"answers have {fitted_budget} of the {budget} tokens" if fitted_budget != budget else ""
        caution = f"To fit a context of {limit} tokens, {', and '.join(filter(None, (fewer, shorter)))}."
        generation = self.generation | {"max_gen_toks": fitted_budget}
        return replace(self, generation=generation, shots_of=used, cautions=(caution,))

    def _overrides(self) -> list[str]:
        backend, context, cautions = self.backend, self.options.context, []
        for name, asked in self.generation.items():
            if name != "do_sample" and (used := self.used.get(name)) != asked:
                instead = "is not sent" if used is None else f"is {used!r}"
                cautions.append(f"{backend.name} overrides {name}={asked!r}: it {instead}.")
        if self.one_message_for:
            cautions.append(f"The shots are sent in one message, since {_HABITS[self.one_message_for]}.")
        if self.options.votes > 1 and not self.used.get("do_sample"):
            cautions.append("Decoding is greedy, so all votes will be the same. Give a temperature above 0.")
        if backend.count and context and backend.limit and context > backend.limit:
            cautions.append(f"The back end cuts prompts at {backend.limit} tokens, which overrides cocogen_context.")
        return cautions

    def settings_by_vote(self, query: Shot) -> list[Settings]:
        backend, settings = self.backend, dict(self.generation)
        if settings["temperature"] is None:
            settings |= {name: self.used.get(name) for name in ("do_sample", "temperature")}
        settings |= schema_settings(
            self.setup.format, query.input, backend.dialect if self.options.constrained else None
        )
        if "structured_outputs" in settings and backend.lets_think_first and backend.habits.thinks:
            settings["structured_outputs"] = settings["structured_outputs"] | {"after_thinking": True}
        if "max_completion_tokens" in self.chosen and backend.takes_calls:
            settings["renamed"] = {"max_tokens": "max_completion_tokens"}
        votes = [deepcopy(settings) for _ in range(self.options.votes)]
        seed = settings.get("seed", self.seed)
        if backend.seeds == "none" or seed is None or not self.used.get("do_sample"):
            return votes
        row = digest(query.input) if self.setup.has_own_data else query.id  # a user's ids may be mere positions
        first = zlib.crc32(f"{seed}:{row if backend.seeds == 'request' else ''}".encode()) >> 2
        return [settings | {"seed": first + vote} for vote, settings in enumerate(votes)]

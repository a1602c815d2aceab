"""Every use of the harness's private parts. A new release of the harness can break this module, and no other."""

import inspect
import logging
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from cocogen_tasks.core.errors import CocogenError

logger = logging.getLogger("lm_eval.cocogen")


def kinds_of(model: Any) -> set[str]:
    """Names a model's classes. Names will do, and to import a back end may need its libraries."""
    return {kind.__name__ for kind in type(model).__mro__}


# A plain `lm_eval`


def calling_model() -> Any:
    """Finds the model in the frame of `evaluate`, since the harness hands tasks none. Elsewhere it gives None."""
    frame = inspect.currentframe()
    while frame and not str(frame.f_globals.get("__name__")).startswith("lm_eval.evaluator"):
        frame = frame.f_back
    if frame is None:
        logger.warning(
            "This task was not built by the harness's evaluator, so its prompts are not fitted to a context."
        )
        return None
    if (model := frame.f_locals.get("lm")) is None:
        raise CocogenError(
            "This release of lm-eval does not show a task its model, so prompts could overflow the context. "
            "Use `cocogen run`, or install lm-eval 0.4.13."
        )
    return model.lm if "CachingLM" in kinds_of(model) else model


def redact_results(redact: Callable[[dict[str, Any]], None], redacted: Callable[[Any], Any]) -> None:
    """Has keys removed from the harness's results and from what its command prints, at the end of its run."""
    from lm_eval import evaluator

    original = getattr(evaluator.add_tokenizer_info, "original", evaluator.add_tokenizer_info)
    frame, commands = inspect.currentframe(), []
    while frame := frame and frame.f_back:
        if str(frame.f_globals.get("__name__")).startswith("lm_eval._cli") and "cfg" in frame.f_locals:
            commands.append(frame.f_locals["cfg"])

    def last_step(results: dict[str, Any], model: Any) -> None:
        evaluator.add_tokenizer_info = original
        original(results, model)
        redact(results)
        for command in commands:
            command.model_args, command.gen_kwargs = redacted(command.model_args), redacted(command.gen_kwargs)

    vars(last_step)["original"], evaluator.add_tokenizer_info = original, last_step


def intercept_generation(model: Any, instead: Callable[..., list[Any]]) -> Callable[[], None]:
    """Sends the harness's next call of the model to `instead`. It gives a function that undoes this."""
    if not hasattr(model.generate_until, "restore"):
        before = vars(model).get("generate_until")

        def restore() -> None:
            if vars(model).get("generate_until") is once:
                del model.generate_until
                vars(model).update({"generate_until": before} if before else {})

        def once(*arguments: Any, **named: Any) -> list[Any]:
            restore()
            return instead(model, *arguments, **named)

        vars(once)["restore"], model.generate_until = restore, once
    undo: Callable[[], None] = model.generate_until.restore
    return undo


# Tasks


def declare_metric(task: Any, name: str, aggregate: Callable[[Any], Any], higher_is_better: bool | None) -> None:
    """Adds a metric to a task. If the task's YAML named it, the harness would look for it on the network."""
    task._aggregation_list[name] = aggregate
    if not name.endswith("_stderr"):
        task.config.metric_list.append({"metric": name, "higher_is_better": higher_is_better})
        task._higher_is_better[name] = higher_is_better


def predicts_only(task: Any) -> bool:
    return "bypass" in task._metric_fn_list


def set_requests(task: Any, requests: Sequence[Any]) -> None:
    task._instances = list(requests)


# Back ends


def as_subclass(model: Any, ours: type) -> Any:
    """Copies a model, with `ours` before its class.

    The copy shares all that the model holds, and leaves it as it is.
    """
    copied: Any = object.__new__(_subclass(ours, model.__class__))
    vars(copied).update(vars(model))
    return copied


@cache
def _subclass(ours: type, kind: type) -> type:
    return type(kind.__name__, (ours, kind), {})


def set_process(model: Any, rank: int, world_size: int) -> None:
    model._rank, model._world_size = rank, world_size


class LocalModel:
    """A mixin that lets us change the arguments with which `hf` or `vllm` generates."""

    def generation_arguments(self, named: dict[str, Any]) -> dict[str, Any]:
        return named

    def _model_generate(self, *arguments: Any, **named: Any) -> Any:
        return super()._model_generate(*arguments, **self.generation_arguments(named))  # type: ignore[misc]


class Client:
    """A mixin that exposes an API client's private settings."""

    prompts_a_request = property(lambda self: int(self._batch_size))
    own_concurrency = property(lambda self: max(int(self._concurrent), 1))
    own_seed = property(lambda self: self._seed)
    given_header = property(lambda self: self._header or {})
    #: With neither a tokenizer nor a given end token, to ask for one would log a warning.
    end_token = property(lambda self: self.eos_string if self.tokenizer is not None or self._eos_string else None)
    litellm = property(lambda self: self._litellm)

    def clients_payload(self, messages: Any, **named: Any) -> dict[str, Any]:
        return dict(super()._create_payload(messages, **named))  # type: ignore[misc]

    def payload(self, messages: Any, **named: Any) -> dict[str, Any]:
        raise NotImplementedError

    def _create_payload(self, messages: Any, **named: Any) -> dict[str, Any]:
        return self.payload(messages, **named)

"""The real harness, with a model that answers from a function."""

from lm_eval import simple_evaluate
from lm_eval.api.model import LM
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager

from lm_eval_plugins.hook import TASKS
from tests.support.tasks import gold_completion, setup


def gold(request):
    return gold_completion(request.task_name, setup(request.task_name).split.by_id[request.doc["id"]])


class Replay(LM):
    tokenizer_name = "replay"

    def __init__(self, answer=gold):
        super().__init__()
        self.answer, self.requests = answer, []

    def generate_until(self, requests):
        self.requests += requests
        return [self.answer(request) for request in requests]

    def apply_chat_template(self, chat_history, add_generation_prompt=True):
        return "".join(f"<{message['role']}>{message['content']}" for message in chat_history)

    def loglikelihood(self, requests):
        raise NotImplementedError

    loglikelihood_rolling = loglikelihood

    @property
    def prompts(self):
        return [request.args[0] for request in self.requests]


def evaluate(tasks, model, options=None, output=None, model_args=None, include=(), parameters=None, **arguments):
    metadata = {**(model_args or {}), **{f"cocogen_{name}": value for name, value in (options or {}).items()}}
    manager = TaskManager(include_path=[TASKS, *include], include_defaults=False, metadata=metadata)
    tracker = EvaluationTracker(output_path=str(output)) if output else None
    results = simple_evaluate(
        model,
        model_args,
        tasks=[tasks] if isinstance(tasks, str) else tasks,
        task_manager=manager,
        evaluation_tracker=tracker,
        **arguments,
    )
    if tracker:
        samples = results.pop("samples", {})
        results["config"] |= {"model_num_parameters": parameters} if parameters else {}
        tracker.save_results_aggregated(results=results, samples=samples)
        for task, own in samples.items():
            tracker.save_results_samples(task_name=task, samples=own)
    return results


def scores(results, task):
    return {key.removesuffix(",none"): value for key, value in results["results"][task].items() if ",none" in key}


def signature(results, task):
    return results["configs"][task]["metadata"]["signature"]


def save_run(folder, tasks, name, answer=gold, seeds=(1,), arguments=None, **more):
    for seed in seeds:
        model_args = {"pretrained": name, **(arguments or {})}
        evaluate(tasks, Replay(answer), output=folder, model_args=model_args, fewshot_random_seed=seed, **more)
    return folder


def right_unless(is_wrong, wrong=""):
    """`is_wrong` gets the example's id as a number."""
    return lambda request: wrong if is_wrong(int(request.doc["id"])) else gold(request)

"""Writes tests/logs/recorded: what inspect_ai, promptfoo, LangSmith, pydantic-evals and Prompty make of four orders.

    pip install inspect-ai langsmith langchain-openai pandas pydantic-evals "prompty[jinja2]"
    npm install --global promptfoo
    python scripts/record_other_tools.py

The tools ask a server on loopback. It gives two right answers, one with a wrong number, and one error.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from tests.support.server import OpenAIServer, Raw  # noqa: E402

RECORDED = ROOT / "tests/logs/recorded"
ORDERS = {"sage": 3, "thyme": 12, "mint": 5, "dill": 7}
ROWS = [
    {"id": f"a{at}", "input": f"Send {pots} pots of {plant}.", "output": {"plant": plant, "pots": pots}}
    for at, (plant, pots) in enumerate(ORDERS.items(), 1)
]
TEMPLATE = "Take down this order as JSON.\n\nOrder: {}\nAnswer:"
OFFLINE = {
    "OPENAI_API_KEY": "none",
    "LANGSMITH_TRACING": "false",
    **{f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")},
}


def answer(body: dict[str, Any]) -> Raw:
    if "messages" not in body:  # LangSmith reports a run
        return Raw(200, {})
    plant = next(name for name in ORDERS if name in str(body["messages"][-1]))
    if plant == "dill":
        return Raw(400, {"error": {"message": "The model is not in the mood.", "type": "invalid_request_error"}})
    text = json.dumps({"plant": plant, "pots": 99 if plant == "mint" else ORDERS[plant]})
    message = {"role": "assistant", "content": f"```json\n{text}\n```"}
    usage = {"prompt_tokens": 40, "completion_tokens": 15, "total_tokens": 55}
    usage_details = {
        "prompt_tokens_details": {"cached_tokens": 8},
        "completion_tokens_details": {"reasoning_tokens": 4},
    }
    reply = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "mock"}
    choice = {"index": 0, "finish_reason": "stop", "message": message}
    return Raw(200, reply | {"choices": [choice], "usage": usage | usage_details})


def record_inspect(url: str) -> None:
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import includes
    from inspect_ai.solver import generate, prompt_template

    os.environ |= {"MOCK_API_KEY": "none", "MOCK_BASE_URL": url}
    for name, log_format, epochs in (("inspect", "json", 1), ("inspect", "eval", 1), ("inspect-epochs", "eval", 2)):
        samples = [Sample(row["input"], target=json.dumps(row["output"])) for row in ROWS]
        task = inspect_ai.Task(samples, solver=[prompt_template(TEMPLATE.format("{prompt}")), generate()])
        task = inspect_ai.task_with(task, scorer=includes(), epochs=epochs, fail_on_error=False)
        (log,) = inspect_ai.eval(task, model="openai-api/mock/mock", log_format=log_format, display="none")
        # A traceback has the paths of this machine.
        log = inspect_ai.log.read_eval_log(log.location)
        for sample in log.samples:
            sample.events, sample.attachments = [], {}
            if sample.error:
                sample.error.traceback = sample.error.traceback_ansi = ""
        inspect_ai.log.write_eval_log(log, str(RECORDED / f"{name}.{log_format}"))


def record_promptfoo(url: str) -> None:
    provider = {"id": "openai:chat:mock", "config": {"apiBaseUrl": url}}
    checks = [[{"type": "contains", "value": str(row["output"]["pots"])}] for row in ROWS]
    tests = [{"vars": {"order": row["input"]}, "assert": own} for row, own in zip(ROWS, checks, strict=True)]
    one, two = [TEMPLATE.format("{{order}}")], [TEMPLATE.format("{{order}}"), "{{order}}"]
    for prompts, names in ((one, ["promptfoo.json", "promptfoo.jsonl"]), (two, ["promptfoo-two-prompts.json"])):
        Path("config.json").write_text(json.dumps({"prompts": prompts, "providers": [provider], "tests": tests}))
        command = ["promptfoo", "eval", "-c", "config.json", "--no-cache", "--no-table", "-o", *names]
        subprocess.run(command, env=os.environ | {"PROMPTFOO_CONFIG_DIR": "."}, check=False)  # a test fails
        for name in names:
            shutil.copy(name, RECORDED / name)


def record_langsmith(url: str) -> None:
    import langsmith
    from langchain_core.prompts import ChatPromptTemplate
    from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
    from langchain_openai import ChatOpenAI
    from langsmith.schemas import Example, Run

    chain = ChatPromptTemplate([("user", TEMPLATE.format("{order}"))]) | ChatOpenAI(model="mock", base_url=url)
    collector = RunCollectorCallbackHandler()
    inputs = [{"order": row["input"]} for row in ROWS]
    chain.batch(inputs, {"callbacks": [collector], "max_concurrency": 1}, return_exceptions=True)
    traces = [run for top in collector.traced_runs for run in (top, *top.child_runs)]

    def as_listed(traced: Any) -> str:
        """As `Client.list_runs` gives it."""
        known = {name: value for name, value in dict(traced).items() if name in Run.model_fields}
        known |= {"child_runs": None, "extra": {}, "serialized": None, "events": None}
        return Run(**known | {"error": traced.error and traced.error.partition("Traceback")[0]}).model_dump_json()

    (RECORDED / "langsmith-traces.jsonl").write_text("".join(f"{as_listed(run)}\n" for run in traces))
    calls = (run for run in traces if run.run_type == "llm")
    (RECORDED / "langsmith-calls.jsonl").write_text("".join(f"{as_listed(run)}\n" for run in calls))
    made = {"dataset_id": uuid.uuid4(), "created_at": datetime.now(timezone.utc)}
    examples = [
        Example(id=uuid.uuid4(), inputs=given, outputs={"answer": json.dumps(row["output"])}, **made)
        for given, row in zip(inputs, ROWS, strict=True)
    ]
    client = langsmith.Client(api_url=url, api_key="none", auto_batch_tracing=False, info={})
    results = langsmith.evaluate(
        lambda given: {"answer": chain.invoke(given).content}, examples, upload_results=False, client=client
    ).to_pandas()
    results["error"] = results["error"].str.partition("\n")[0]
    results.to_csv(RECORDED / "langsmith-experiment.csv", index=False)


def record_pydantic_evals() -> None:
    from pydantic_evals import Case, Dataset
    from pydantic_evals.evaluators import Contains, EqualsExpected

    cases = [
        Case(name=row["id"], inputs=row["input"], expected_output=row["output"], metadata={"shop": "north"})
        for row in ROWS
    ]
    data = Dataset(name="orders", cases=cases, evaluators=[Contains(value="pots"), EqualsExpected()])
    for suffix in ("yaml", "json"):
        data.to_file(RECORDED / f"pydantic-evals.{suffix}", schema_path=None)


def record_prompty() -> None:
    import prompty

    messages = prompty.prepare(prompty.load(RECORDED / "order.prompty"), {"order": ROWS[0]["input"]})
    sent = [{"role": message.role, "content": message.text} for message in messages]
    (RECORDED / "order.prompty.json").write_text(json.dumps(sent, indent=1) + "\n")


def main() -> None:
    os.environ |= OFFLINE
    (RECORDED / "orders.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in ROWS))
    with tempfile.TemporaryDirectory() as folder, OpenAIServer() as server:
        os.chdir(folder)
        server.answer = answer
        for record in (record_inspect, record_promptfoo, record_langsmith):
            record(f"{server.url}/v1")
        record_pydantic_evals()
        record_prompty()


if __name__ == "__main__":
    main()

"""What `cocogen improve` gains on SNIPS' weather requests, beside DSPy's BootstrapFewShot on the same rows and model.

python scripts/study_improve.py OUTPUT_FOLDER [--dspy PYTHON]

PYTHON is that of an environment with DSPy. The requests and their labels are by Coucke et al. (2018).
"""

import argparse
import json
import os
import queue
import subprocess
import threading
import time
from concurrent.futures import Future
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
from study_snips import rows_of, schema_of

from lm_eval_plugins import compare, improve, load, score

MODEL, INTENT, MAX_REQUESTS = "HuggingFaceTB/SmolLM2-1.7B-Instruct", "GetWeather", 1000
ASKING = {"model": "hf-shared-prefix", "model_args": "dtype=bfloat16", "apply_chat_template": True}
ROWS = [*rows_of(INTENT, "train"), *rows_of(INTENT, "validate")]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body, answer = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), Future()
        self.server.waiting.put((body, answer))
        choice = {"index": 0, "message": {"role": "assistant", "content": answer.result()}, "finish_reason": "stop"}
        reply = json.dumps({"id": "1", "object": "chat.completion", "model": MODEL, "choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *arguments: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    """Answers DSPy with the very back end that `improve` has used."""

    request_queue_size, waiting = 256, queue.Queue()

    def answer_while(self, process: subprocess.Popen) -> int:
        from lm_eval.api.instance import Instance

        from lm_eval_plugins.models.shared_prefix import SharedPrefixLM

        model, count = SharedPrefixLM(pretrained=MODEL, dtype="bfloat16", device="cpu"), 0
        while process.poll() is None:
            time.sleep(2)  # so that requests with one prefix are answered together
            batch = [self.waiting.get() for _ in range(self.waiting.qsize())]
            prompts = [model.apply_chat_template(body["messages"]) for body, _ in batch]
            settings = {"until": ["<|endoftext|>"], "do_sample": False, "max_gen_toks": 256}
            requests = [Instance("generate_until", {}, (prompt, dict(settings)), 0) for prompt in prompts]
            for (_, answer), text in zip(batch, model.generate_until(requests) if batch else (), strict=True):
                answer.set_result(text)
            count += len(batch)
        return count


def dspy_answers(python: str, untouched: set[str], output: Path) -> tuple[dict, int]:
    """Gives DSPy all the rows that the search could see, and has its program answer the untouched ones."""
    job, answers = output / "dspy-job.json", output / "dspy-answers.json"
    sides = {side: [row for row in ROWS if (row["id"] in untouched) == (side == "test")] for side in ("train", "test")}
    job.write_text(json.dumps(sides | {"slots": list(schema_of(INTENT)["properties"])}), encoding="utf-8")
    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        program = Path(__file__).with_name("run_dspy.py")
        offline = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}  # or DSPy would download a list of prices
        url = f"http://127.0.0.1:{server.server_port}/v1"
        process = subprocess.Popen([python, program, url, job, answers], env=offline)
        requests = server.answer_while(process)
        server.shutdown()
    return json.loads(answers.read_bytes()), requests


def print_gaps(tested: str, answers: dict, own: dict) -> None:
    """Scores DSPy's answers as ours are scored, and compares them with both of the tested prompts."""
    theirs = score("cocogen_schema_json", {name: json.dumps(one) for name, one in answers.items()}, **own)
    for name in ("yours", "winner"):
        (gap,) = compare(theirs, load(f"{tested}/{name}"), "field_f1").to_dict("records")
        print(f"DSPy scores {gap['a']['value']:.3f}. Less {name}: {gap['difference']:+.3f}, {gap['interval']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--dspy")
    given = parser.parse_args()
    given.output.mkdir(parents=True, exist_ok=True)
    (data := given.output / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS), encoding="utf-8")
    own = {"schema": schema_of(INTENT), "data": data}
    flags = {"formats": "json", "shots": 3, "gen_kwargs": "max_gen_toks=128", "max_requests": MAX_REQUESTS}
    outcome = improve(models=MODEL, output=given.output / "runs", **ASKING, **own, **flags)
    print(outcome, pd.DataFrame(outcome.candidates).to_string(index=False), sep="\n", flush=True)
    if not given.dspy or not outcome.runs:
        return
    answers, requests = dspy_answers(given.dspy, set(outcome.tested_on), given.output)
    print(f"DSPy took {requests} requests, and {sum(one is None for one in answers.values())} rows had no answer.")
    print_gaps(outcome.runs, answers, own)


if __name__ == "__main__":
    main()

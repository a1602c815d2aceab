"""Runs SmolLM3-3B, which thinks and calls functions, through real back ends, and prints each answer beside our reading.

python scripts/check_real_model.py OUTPUT_FOLDER [--llama-server PROGRAM --gguf FILE] [--vllm-python PYTHON]

It fails if a run fails, if a model thinks where it should not or the other way round, if most answers of a run are
unreadable, or if `hf` and `hf-shared-prefix` disagree in float32. It needs 16 GB of memory, and takes about two hours
on two cores.

The same command resumes. conda-forge's package `llama.cpp` has `llama-server`, scripts/write_gguf.py writes its file,
and the help of scripts/benchmark_generation.py says how to install vLLM.
"""

import argparse
import json
import os
import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchmark_generation import VLLM_ENVIRONMENT

from lm_eval_plugins import load

MODEL = "HuggingFaceTB/SmolLM3-3B"
FOLDER = Path(__file__).parents[1] / "docs/examples/orders"
ORDERS = shlex.join(["--schema", f"{FOLDER}/orders.py:Order", "--data", f"{FOLDER}/orders.jsonl", "--shots", "3"])
BFCL, OFF = "--tasks cocogen_bfcl", "--system-instruction /no_think"
FAST, FAST_32 = (f"--model hf-shared-prefix --model-args dtype={dtype}" for dtype in ("bfloat16", "float32"))
STOCK_32 = "--model hf --model-args dtype=float32 --batch-size 2"
VLLM = "--model vllm --model-args dtype=float32,enforce_eager=True,max_model_len=4096,batch_size=auto"
SERVER = "--model local-chat-completions --model-args base_url={url},timeout=1800 --concurrency 1"


@dataclass(frozen=True)
class Check:
    name: str
    flags: str
    #: Another check, whose answers it must repeat.
    equals: str | None = None

    @property
    def thinks(self) -> bool:
        return OFF not in self.flags


CHECKS = (
    Check("server-tool", f"{SERVER} {ORDERS} {OFF} --formats tool --subset 4"),
    Check("server-constrained", f"{SERVER} {ORDERS} {OFF} --formats json,tool --constrained --subset 2"),
    Check("server-thinking", f"{SERVER} {ORDERS} --formats json,tool --subset 1"),
    Check("server-bfcl", f"{SERVER} {BFCL} {OFF} --formats tool --subset 40"),
    Check("fast-formats", f"{FAST} {ORDERS} {OFF} --formats code,text,json,yaml,xml --subset 4"),
    Check("fast-thinking", f"{FAST} {ORDERS} --formats code --subset 4"),
    Check("fast-constrained", f"{FAST} {ORDERS} --formats json --constrained --subset 2"),
    Check("stock", f"{STOCK_32} {ORDERS} {OFF} --formats json --subset 2"),
    Check("stock-thinking", f"{STOCK_32} {ORDERS} --formats json --subset 1"),
    Check("float32", f"{FAST_32} {ORDERS} {OFF} --formats json --subset 2", equals="stock"),
    Check("float32-thinking", f"{FAST_32} {ORDERS} --formats json --subset 1", equals="stock-thinking"),
    Check("vllm-constrained", f"{VLLM} {ORDERS} {OFF} --formats json --constrained --subset 2"),
    Check("vllm-thinking", f"{VLLM} {ORDERS} --formats json --subset 1"),
)


@contextmanager
def llama_server(program: str, gguf: str) -> Iterator[str]:
    """Gives its address once it listens. `cocogen run` waits for it to load the model."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "--model", gguf, "--jinja", "--ctx-size", "8192", "--parallel", "1", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1/chat/completions"
        finally:
            server.terminate()


def run(check: Check, given: argparse.Namespace, url: str = "") -> list[dict]:
    """Gives the jobs, as `cocogen run --json` has them."""
    is_vllm = VLLM in check.flags
    command = [given.vllm_python if is_vllm else sys.executable, "-m", "lm_eval_plugins.cli", "run", "--json"]
    command += ["--models", MODEL, "--apply-chat-template", "--seeds", "1", "--gen-kwargs", "max_gen_toks=1500"]
    command += [*shlex.split(check.flags.replace("{url}", url)), "-o", given.output / check.name]
    environment = (VLLM_ENVIRONMENT | {"VLLM_CPU_KVCACHE_SPACE": "1"} if is_vllm else {}) | dict(os.environ)
    printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    return json.JSONDecoder().raw_decode(printed, printed.index("{\n"))[0]["jobs"]  # vLLM logs to the same stream


def faults_of(check: Check, jobs: list[dict], output: Path) -> Iterator[str]:
    answers = load(output / check.name).examples()
    for row in answers.itertuples():
        print(f"\n--- {check.name}, {row.format}, {row.id}\n{row.completion}")
        print(f"read as {json.dumps(row.prediction)}\n   gold {json.dumps(row.gold)}\n  flags {row.flags}", flush=True)
    if (count := sum(job["with_thinking"] for job in jobs)) != check.thinks * len(answers):
        yield f"{count} of {len(answers)} answers had thinking"
    if answers.parsed.mean() < 0.5:
        yield "most answers are unreadable"
    if check.equals and answers.completion.tolist() != load(output / check.equals).examples().completion.tolist():
        yield f"its answers are not those of {check.equals}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--llama-server")
    parser.add_argument("--gguf")
    parser.add_argument("--vllm-python")
    parser.add_argument("--only", nargs="+", choices=[check.name for check in CHECKS])
    given, outcomes = parser.parse_args(), {}
    for check in (one for one in CHECKS if not given.only or one.name in given.only):
        is_served = SERVER in check.flags
        if (is_served and not (given.llama_server and given.gguf)) or (VLLM in check.flags and not given.vllm_python):
            outcomes[check.name] = "not run"
            continue
        if is_served:
            with llama_server(given.llama_server, given.gguf) as url:
                jobs = run(check, given, url)
        else:
            jobs = run(check, given)
        outcomes[check.name] = "; ".join(faults_of(check, jobs, given.output)) or "passed"
    print("", *(f"{name}: {outcome}" for name, outcome in outcomes.items()), sep="\n")
    return int(not set(outcomes.values()) <= {"passed", "not run"})


if __name__ == "__main__":
    sys.exit(main())

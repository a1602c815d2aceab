"""Times `cocogen run` on three loopback servers, as a ratio to the least possible time, beside inspect_ai.

Each server takes 1 s a reply and 8 requests at a time. A model has 12 jobs of 16 requests, times --scale.
--peer is the Python of an environment that has inspect_ai and openai.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SERVERS, AT_A_TIME, JOBS, REQUESTS = 3, 8, 12, 16
TASKS = ["cocogen_proscript_edges", "cocogen_explagraphs"]
CHOICE = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": '"step0 -> step1",\n]'}}
USAGE = {"prompt_tokens": 9000, "completion_tokens": 9, "total_tokens": 9009}
REPLY = {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [CHOICE], "usage": USAGE}
PEER = """
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import includes
jobs, requests, at_a_time, *urls = sys.argv[1:]
samples = [Sample(input=f"{number}" + " step" * 3000, target="step") for number in range(int(requests))]
tasks = [Task(dataset=samples, scorer=includes(), name=f"job{number}") for number in range(int(jobs))]
models = [get_model(f"openai-api/s{n}/m{n}", base_url=url, api_key=f"none{n}") for n, url in enumerate(urls)]
logs = eval(tasks, models, max_connections=int(at_a_time), max_tasks=36, display="none")
assert all(log.status == "success" for log in logs)
"""


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.slots = f"http://127.0.0.1:{self.server_port}/v1", threading.Semaphore(AT_A_TIME)
        self.arrivals: list[float] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    server: Server

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.arrivals.append(time.monotonic())
        with self.server.slots:
            time.sleep(1)
        body = json.dumps(REPLY).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments: object) -> None:
        pass


def measure(name: str, command: list[str], servers: list[Server], folder: str) -> None:
    for server in servers:
        server.arrivals.clear()
    start = time.monotonic()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    took, arrivals = time.monotonic() - start, [one for server in servers for one in server.arrivals]
    if status:
        sys.exit(f"{name} failed: {command}")
    line = f"{name}: {took:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB"
    with suppress(ZeroDivisionError):
        ratio = took / (len(arrivals) / SERVERS / AT_A_TIME)
        line += f", {len(arrivals)} requests, the first after {min(arrivals) - start:.1f} s, {ratio:.2f} of the least"
    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--peer")
    given, servers = parser.parse_args(), [Server() for _ in range(SERVERS)]
    experiment = {
        "model": "local-chat-completions",
        "models": [
            {"name": f"m{number}", "model_args": {"base_url": f"{server.url}/chat/completions"}}
            for number, server in enumerate(servers)
        ],
        "tasks": TASKS,
        "formats": ["code", "text"],
        "seeds": list(range(1, JOBS * given.scale // 4 + 1)),
        "limit": REQUESTS,
        "concurrency": AT_A_TIME,
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "grid.yaml").write_text(json.dumps(experiment))
        ours = [sys.executable, "-m", "lm_eval_plugins.cli", "run", "grid.yaml"]
        measure("cocogen run --dry-run", [*ours, "--dry-run"], servers, folder)
        measure("cocogen run", ours, servers, folder)
        if given.peer:
            sizes = map(str, (JOBS * given.scale, REQUESTS, AT_A_TIME))
            measure("inspect_ai", [given.peer, "-c", PEER, *sizes, *(one.url for one in servers)], servers, folder)


if __name__ == "__main__":
    main()

"""Times `hf-shared-prefix` against `hf`, and optionally llama.cpp's server, on the same prompts in one run.

Each measurement has a process of its own, so that its peak memory is its own. Loading the model is not timed.
"""

import argparse
import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import requests
import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM

from cocogen_tasks.prompting.planning import Prompter
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.models import kernels
from lm_eval_plugins.models.grouping import share
from lm_eval_plugins.models.shared_prefix import SharedPrefixLM

TIE = 1e-3  # between two logits


@dataclass
class Timing:
    seconds: float  # per example
    texts: list[str]
    gigabytes: float = 0.0
    gigaflops: float = 0.0


def prompts(task: str, count: int) -> tuple[list[str], dict[str, Any]]:
    setup = Catalog().setup(task)
    prompter = Prompter(setup, setup.default_shots)
    texts = [prompter.prompt(example, prompter.shots) for example in setup.split.examples[:count]]
    return texts, prompter.requested


def load(kind: type[HFLM], flags: argparse.Namespace, batch: int | None) -> HFLM:
    return kind(flags.model, device=flags.device, dtype=flags.dtype, batch_size=batch)


def measure(kind: type[HFLM], flags: argparse.Namespace, task: str, count: int, batch: int | None) -> Timing:
    model = load(kind, flags, batch)
    texts, settings = prompts(task, count)
    start = time.perf_counter()
    answers = model.generate_until([Instance("generate_until", {}, (text, settings), 0) for text in texts], True)
    seconds = time.perf_counter() - start
    on_gpu = model.device.type == "cuda"
    peak = torch.cuda.max_memory_allocated() if on_gpu else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return Timing(seconds / len(texts), answers, peak / 1e9, needed_flops(model, texts, answers) / seconds / 1e9)


def needed_flops(model: HFLM, texts: list[str], answers: list[str]) -> float:
    """The products that can't be avoided, with each shared prefix counted once."""
    config = model.model.config
    head = config.vocab_size * config.hidden_size
    weights = model.model.num_parameters(exclude_embeddings=True)

    def span(start: int, stop: int) -> float:
        return (stop - start) * (2 * weights + 2 * (start + stop) * config.hidden_size * config.num_hidden_layers)

    tokens = [torch.tensor(model.tok_encode(text)).int().numpy() for text in texts]
    placed = share(tokens)
    total = sum(span(0, prefix.end) for prefix in {prefix for _, prefix in placed} if prefix)
    for index, prefix in placed:
        written = len(model.tok_encode(answers[index]))
        total += span(prefix.end if prefix else 0, len(tokens[index]) + written) + 2 * head * written
    return total


def matmul_rate(flags: argparse.Namespace) -> float:
    """GFLOP/s on large square matrices, by the faster of the libraries that torch has."""
    matrix = torch.randn(2048, 2048, device=flags.device, dtype=getattr(torch, flags.dtype))
    layer = torch.nn.Linear(2048, 2048, bias=False, device=flags.device, dtype=matrix.dtype)

    def fastest() -> float:
        times = []
        for _ in range(8):
            start = time.perf_counter()
            layer(matrix)[0, 0].item()
            times.append(time.perf_counter() - start)
        return min(times)

    with torch.inference_mode():
        stock = fastest()
        with kernels.fast_linear_layers(layer):
            return 2 * 2048**3 / min(stock, fastest()) / 1e9


def is_tie(flags: argparse.Namespace, prompt: str, stock: str, ours: str) -> bool:
    model = load(HFLM, flags, 1)
    a, b = (model.tok_encode(text, add_special_tokens=False) for text in (stock, ours))
    same = next(
        (index for index, pair in enumerate(zip(a, b, strict=False)) if pair[0] != pair[1]), min(len(a), len(b))
    )
    with torch.inference_mode():
        logits = model.model(torch.tensor([model.tok_encode(prompt) + a[:same]], device=model.device)).logits
    first, second = logits[0, -1].topk(2).values.tolist()
    return bool(first - second < TIE)


def measure_server(url: str, slots: int, task: str, count: int) -> Timing:
    texts, settings = prompts(task, count)

    def complete(prompt: str) -> str:
        body = {"prompt": prompt, "stop": settings["until"], "n_predict": settings["max_gen_toks"]}
        reply = requests.post(f"{url}/completion", json=body | {"temperature": 0, "cache_prompt": True}, timeout=600)
        reply.raise_for_status()
        return str(reply.json()["content"])

    # The first request of each slot fills its cache. It is left out of the time, which favours the server.
    with ThreadPoolExecutor(slots) as pool:
        answers = list(pool.map(complete, texts[:slots]))
        start = time.perf_counter()
        answers += pool.map(complete, texts[slots:])
    return Timing((time.perf_counter() - start) / (count - slots), answers)


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", default=["cocogen_proscript_edges"])
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--examples", type=int, default=64)
    parser.add_argument("--stock-examples", type=int, default=4)
    parser.add_argument("--stock-batches", type=int, nargs="+", default=[1, 2, 4])
    parser.add_argument("--memory", type=int, nargs="*", default=[], help="numbers of examples to run at batch 32")
    parser.add_argument("--llama-server", nargs=2, action="append", default=[], metavar=("URL", "SLOTS"))
    flags = parser.parse_args()

    rate = matmul_rate(flags)
    print(f"matrix multiply: {rate:.0f} GFLOP/s on {torch.get_num_threads()} threads", flush=True)
    for task in flags.tasks:
        stock = {batch: apart(measure, HFLM, flags, task, flags.stock_examples, batch) for batch in flags.stock_batches}
        for batch, timing in stock.items():
            print(f"{task}: hf at batch {batch}: {timing.seconds:.2f} s an example, {timing.gigabytes:.2f} GB")
        best, first = min(timing.seconds for timing in stock.values()), stock[flags.stock_batches[0]]
        ours = apart(measure, SharedPrefixLM, flags, task, flags.examples, None)
        pairs = zip(prompts(task, flags.stock_examples)[0], first.texts, ours.texts, strict=False)
        ties = [apart(is_tie, flags, *triple) for triple in pairs if triple[1] != triple[2]]
        print(
            f"{task}: hf-shared-prefix: {ours.seconds:.2f} s an example on {len(ours.texts)}, "
            f"{best / ours.seconds:.1f} times hf, {ours.gigaflops / rate:.0%} of the matrix-multiply rate; "
            f"of {len(first.texts)} answers {len(ties)} differ, {sum(ties)} of them at ties",
            flush=True,
        )
        for count in flags.memory:
            peak = apart(measure, SharedPrefixLM, flags, task, count, 32).gigabytes
            print(
                f"{task}: batch 32, {count} examples: {peak:.2f} GB, {peak / first.gigabytes:.2f} times hf", flush=True
            )
        for url, slots in flags.llama_server:
            server = measure_server(url, int(slots), task, int(slots) + 8)
            ratio = server.seconds / ours.seconds
            print(
                f"{task}: llama-server, {slots} slots: {server.seconds:.2f} s an example; we are {ratio:.1f} times it"
            )


if __name__ == "__main__":
    main()

"""A stand-in for the package `vllm`, under the harness's real back end. Its classes have vLLM 0.32's own fields."""

import importlib.machinery
import importlib.metadata
import sys
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace

import transformers
from lm_eval.api.registry import model_registry


@dataclass
class StructuredOutputsParams:
    json: dict | str | None = None


@dataclass
class SamplingParams:
    max_tokens: int = 16
    stop: list | None = None
    temperature: float = 1.0
    top_p: float = 1.0
    seed: int | None = None
    skip_special_tokens: bool = True
    spaces_between_special_tokens: bool = True
    structured_outputs: StructuredOutputsParams | None = None


class Engine:
    """`answer` gives the text for a prompt. `asked` has each prompt with its settings."""

    def __init__(self):
        self.answer, self.asked = lambda prompt: "", []
        self.llm_engine = SimpleNamespace(model_config=SimpleNamespace(max_model_len=16384))

    def load(self, model, tokenizer=None, **_):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizer or model)
        return self

    def generate(self, prompts, sampling_params, **_):
        outputs = []
        for prompt, settings in zip(prompts, sampling_params, strict=True):
            assert isinstance(settings.structured_outputs, StructuredOutputsParams | None)
            self.asked.append((text := self.tokenizer.decode(prompt["prompt_token_ids"]), settings))
            outputs.append(SimpleNamespace(outputs=[SimpleNamespace(text=self.answer(text))]))
        return outputs


def installed(monkeypatch):
    """Gives the engine that the back end `vllm` then talks to."""
    engine, version = Engine(), importlib.metadata.version
    modules = {
        "vllm": {"LLM": engine.load, "SamplingParams": SamplingParams, "TokensPrompt": dict},
        "vllm.sampling_params": {"StructuredOutputsParams": StructuredOutputsParams},
        "vllm.lora.request": {"LoRARequest": None},
        "vllm.renderers.hf": {"resolve_chat_template": lambda tokenizer, **_: tokenizer.chat_template},
        "vllm.tokenizers": {"get_tokenizer": lambda name, **_: engine.tokenizer},
    }
    for name, members in modules.items():
        vars(module := ModuleType(name)).update(members, __spec__=importlib.machinery.ModuleSpec(name, None))
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setattr(importlib.metadata, "version", lambda name: "0.32.0" if name == "vllm" else version(name))
    backend = sys.modules[model_registry.get("vllm").__module__]
    for name in ("LLM", "get_tokenizer"):  # which an earlier test's import has bound
        monkeypatch.setattr(backend, name, (modules["vllm"] | modules["vllm.tokenizers"])[name])
    return engine

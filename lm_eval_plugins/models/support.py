"""Which models the fast path reproduces, and how large a batch fits in memory."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import torch
import transformers

from lm_eval_plugins.models.attention import sights_of
from lm_eval_plugins.models.drafts import longest_draft
from lm_eval_plugins.models.engine import CHUNK, Row, tokens_held
from lm_eval_plugins.models.kernels import fused_kernel

#: Each is tested against its stock logits. Others may bias attention or keep other state in ways that we can't see.
FAMILIES = (
    *("gemma", "gemma2", "gemma3", "gemma3_text", "gemma4", "gemma4_text"),
    *("gpt2", "gpt_neox", "gpt_oss", "granite", "granitemoe"),
    *("llama", "llama4", "llama4_text", "smollm3", "starcoder2"),
    *("ministral", "ministral3", "mistral", "mixtral"),
    *("olmo", "olmo2", "olmo3", "olmoe", "phi", "phi3"),
    *("qwen2", "qwen2_moe", "qwen3", "qwen3_moe"),
)
_SHARE_OF_FREE_MEMORY = 0.6
_BYTES_OF_A_SCORE = 12  # unfused attention holds it in float32, with its softmax and its exponential
_BYTES_OF_A_MASK = 16  # a distance in int64, a few booleans, and the mask in float32


def obstacle(model: Any) -> str | None:
    """Gives the reason why a model must take the stock path, or None."""
    if not isinstance(model, transformers.PreTrainedModel) or not type(model).__module__.startswith("transformers."):
        return "the model is wrapped or has code of its own"
    config = model.config
    if config.model_type not in FAMILIES:
        return f"{config.model_type} models are not supported"
    text = config.get_text_config()
    # With "vision", only the tokens of an image see both ways.
    sees_ahead = getattr(text, "use_bidirectional_attention", None) not in (None, False, "vision")
    if sees_ahead or getattr(text, "add_cross_attention", False):
        return "the model's attention is not plainly causal"
    if len({weight.device for weight in model.parameters()}) > 1 or getattr(model, "_device_mesh", None):
        return "the model is spread over several devices"
    return None


def longest_sequence(config: Any) -> float:
    """Finds the length past which a model rescales its positions or cuts its attention into chunks."""
    config = config.get_text_config()
    rope = getattr(config, "rope_parameters", None) or getattr(config, "rope_scaling", None) or {}  # transformers 5, 4
    rescaled_from = {
        "dynamic": config.max_position_embeddings,
        "longrope": rope.get("original_max_position_embeddings")
        or getattr(config, "original_max_position_embeddings", config.max_position_embeddings),
    }.get(rope.get("rope_type", rope.get("type", "")))
    # Llama 4 scales queries from this position on, and counts positions itself.
    scaled_from = config.floor_scale - 1 if getattr(config, "attn_temperature_tuning", False) else None
    limits = (rescaled_from, scaled_from, getattr(config, "attention_chunk_size", None))
    return min(filter(None, limits), default=math.inf)


def _heads(model: Any) -> tuple[int, int, int]:
    """Counts the heads with queries and the heads with keys, and gives their width."""
    config = model.config.get_text_config()
    heads = config.num_attention_heads
    width = getattr(config, "head_dim", None) or config.hidden_size // heads
    return heads, getattr(config, "num_key_value_heads", None) or heads, width


def bytes_per_token(model: Any) -> int:
    _, heads, width = _heads(model)
    return int(2 * model.config.get_text_config().num_hidden_layers * heads * width * model.dtype.itemsize)


def bytes_of_attention(model: Any, rows: Sequence[Row], batch: int) -> int:
    """Estimates the memory that one layer's pass needs for its pairs of a query and a key."""
    (heads, with_keys, width), sights = _heads(model), sights_of(model)
    decoding, keys = batch * (longest_draft(batch) + 1), max(len(row.prompt) + row.budget for row in rows)
    pairs = (2 * CHUNK + decoding) * keys
    is_fused = fused_kernel(model.device, model.dtype, width) and not any(sight.cap for sight in sights)
    # Without a window, only the decoding rows have a mask, and only over their own keys.
    is_windowed = any(sight.window and sight.window < keys for sight in sights)
    masked = pairs if is_windowed else decoding * max(len(row.suffix) + row.budget for row in rows)
    return _BYTES_OF_A_MASK * masked * heads // with_keys + (0 if is_fused else _BYTES_OF_A_SCORE * pairs * heads)


def _bytes_needed(model: Any, rows: Sequence[Row], batch: int) -> int:
    return tokens_held(rows, batch) * bytes_per_token(model) + bytes_of_attention(model, rows, batch)


def free_memory(device: Any) -> int:
    if device.type == "cuda":
        unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return int(torch.cuda.mem_get_info(device)[0] + unused)
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # a container's limit, where there is one
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()) - psutil.Process().memory_info().rss)
    return int(free // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))


def largest_batch(model: Any, rows: Sequence[Row], at_most: int) -> int:
    room, batch = _SHARE_OF_FREE_MEMORY * free_memory(model.device), min(at_most, len(rows))
    while batch > 1 and _bytes_needed(model, rows, batch) > room:
        batch = batch * 3 // 4
    return batch


def has_room_to_pack(model: Any, rows: Sequence[Row], batch: int) -> bool:
    """Tells whether a second copy of the weights fits beside the keys and values of a full batch."""
    needed = model.get_memory_footprint() + _bytes_needed(model, rows, batch)
    return bool(needed < _SHARE_OF_FREE_MEMORY * free_memory(model.device))

"""Every kernel of attention, on any machine. With a GPU, the real CUDA kernel is tested too."""

import pytest
import torch

from lm_eval_plugins.models import blocks, kernels, products, support
from tests.support import tiny
from tests.support.decoding import PROMPTS, largest_error, rows_of

pytestmark = pytest.mark.slow
EFFICIENT = torch._scaled_dot_product_efficient_attention


def efficient_attention(query, keys, values, bias, with_total, *, is_causal, scale):
    """Stands in for CUDA's kernel, with the demands and the oddities in torch's kernel_forward.h."""
    sides = [query, keys, values] if bias is None else [query, keys, values, bias]
    if any(side.dim() != 4 or side.dtype != query.dtype or side.stride(-1) != 1 for side in sides):
        raise RuntimeError("invalid dtype or layout")
    if any(step % 8 for side in sides for step in (side.storage_offset(), *side.stride()[:-1])):
        raise RuntimeError("not correctly aligned")
    scores = query.float() @ keys.float().transpose(-1, -2) * scale
    if bias is not None:
        assert bias.shape == scores.shape
        scores += bias
    if is_causal:
        scores += torch.full(scores.shape[-2:], -torch.inf).triu(1)
    # The real operator gives the shapes and layouts.
    shapes = EFFICIENT(*(side.to("meta") for side in sides[:3]), None, with_total, is_causal=is_causal, scale=scale)
    output, total = (torch.empty_like(shape, device="cpu").fill_(torch.inf) for shape in shapes[:2])
    output[:] = scores.softmax(-1).nan_to_num() @ values.float()
    total[..., : query.shape[2]] = scores.logsumexp(-1).nan_to_num(neginf=0)
    return output, total, None, None


@pytest.fixture(autouse=True)
def _tried_afresh():
    kernels.fused_kernel.cache_clear()
    yield
    kernels.fused_kernel.cache_clear()


@pytest.fixture(params=["fused", "onednn", "unfused", "like cuda", *["cuda"] * torch.cuda.is_available()])
def device(request, monkeypatch, caplog):
    monkeypatch.setattr(
        blocks, "_gains_by_onednn", lambda side: request.param == "onednn" and products.uses_onednn(side)
    )
    if request.param == "unfused":
        monkeypatch.delitem(kernels._FUSED, "cpu")
    if request.param == "like cuda":
        monkeypatch.setitem(kernels._FUSED, "cpu", kernels._on_cuda)
        monkeypatch.setattr(torch, "_scaled_dot_product_efficient_attention", efficient_attention)
    yield "cuda" if request.param == "cuda" else "cpu"
    assert not [record for record in caplog.get_records("call") if "not fused" in record.message]


@pytest.mark.parametrize(("family", "window"), [("llama", None), ("mistral", 5), ("gpt_oss", 128)])
def test_logits_equal_the_stock_ones(device, family, window):
    assert largest_error(tiny.causal(family, sliding_window=window).to(device)) < 3e-4


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_with_queries_that_see_nothing_of_their_prefix(device, dtype):
    assert largest_error(tiny.causal("mistral", sliding_window=5, initializer_range=0.1).to(device, dtype)) < 0.05


def test_attention_scores_too_large_to_exponentiate(device):
    model = tiny.causal(initializer_range=1.0).to(device)
    for layer in model.model.layers:
        layer.self_attn.q_proj.weight.data *= 3
    assert largest_error(model) < 1e-3


@pytest.mark.parametrize("score", [-570, -30, 0, 15, 25, 570])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_scores_are_never_rounded_to_half_precision(device, score, dtype):
    torch.manual_seed(0)
    query, keys, values = torch.randn(3, 2, 300, 16) * 0.8
    query[..., 0], keys[..., 0] = score / 16, 16
    query, keys, values = (side.to(device, dtype) for side in (query, keys, values))
    scores = query.double() @ keys.double().transpose(1, 2)
    output, total = blocks.Block(keys, values, packed=True).attend(query)
    exact = scores.softmax(-1) @ values.double()
    assert (output - exact).norm() / exact.norm() < 0.01
    assert (total - scores.logsumexp(-1)).abs().max() < 0.01


def missing(*_):
    raise RuntimeError("no kernel image is available")


def in_base_two(*given):
    output, total = kernels._on_cpu(*given)
    return output, total * 1.4427


def never_causal(query, keys, values, mask, causal):
    return kernels._on_cpu(query, keys, values, mask, False)


def zero_where_nothing_is_seen(*given):
    output, total = kernels._on_cpu(*given)
    return output, total * (total > kernels.HIDDEN / 2)


@pytest.mark.parametrize("faulty", [missing, in_base_two, never_causal, zero_where_nothing_is_seen])
def test_a_faulty_kernel_is_not_used_and_is_named_once(monkeypatch, caplog, faulty):
    monkeypatch.setitem(kernels._FUSED, "cpu", faulty)
    assert largest_error(tiny.causal("mistral", sliding_window=5)) < 3e-4
    assert caplog.text.count("Attention is not fused") == 1


@pytest.mark.parametrize("width", [64, 80, 128, 256, 512])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_a_sound_kernel_is_trusted_and_its_trial_leaves_the_seed_alone(width, dtype):
    before = torch.get_rng_state()
    assert kernels.fused_kernel(torch.device("cpu"), dtype, width)
    assert torch.equal(before, torch.get_rng_state())


def largest_batch(monkeypatch, model, megabytes):
    monkeypatch.setattr(support, "free_memory", lambda device: megabytes * 1e6)
    return support.largest_batch(model, rows_of(PROMPTS), 64)


def test_the_batch_shrinks_to_fit_the_memory(monkeypatch):
    assert largest_batch(monkeypatch, tiny.causal(), 10) == len(PROMPTS)
    assert 1 < largest_batch(monkeypatch, tiny.causal(), 0.5) < len(PROMPTS)


def test_the_masks_of_a_window_and_unfused_scores_count_against_the_memory(monkeypatch):
    assert largest_batch(monkeypatch, tiny.causal("mistral", sliding_window=4000), 10) == len(PROMPTS)
    assert largest_batch(monkeypatch, tiny.causal("mistral", sliding_window=100), 10) < len(PROMPTS)
    monkeypatch.setitem(kernels._FUSED, "cpu", missing)
    kernels.fused_kernel.cache_clear()
    assert largest_batch(monkeypatch, tiny.causal(), 10) < len(PROMPTS)


@pytest.mark.parametrize(("length", "is_packed"), [(200, False), (1024, True)])
def test_only_a_long_prefix_is_packed(monkeypatch, length, is_packed):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    keys, values = torch.zeros(2, 3, length, 64)
    assert blocks.Block(keys, values, packed=True).packed == (is_packed and products.uses_onednn(keys))

import random

import pytest
import torch
from lm_eval.api.instance import Instance
from lm_eval.api.model import CachingLM
from lm_eval.models.huggingface import HFLM

from lm_eval_plugins.models import products, support
from lm_eval_plugins.models.attention import sights_of
from lm_eval_plugins.models.drafts import Drafter
from lm_eval_plugins.models.engine import Engine
from lm_eval_plugins.models.shared_prefix import SharedPrefixLM
from tests.support import tiny
from tests.support.decoding import PREFIXES, PROMPTS, error_of, largest_error, rows_of
from tests.support.harness import evaluate
from tests.support.tasks import SAMPLE_EDGES

pytestmark = pytest.mark.slow


def requests(prompts=PROMPTS, **settings):
    return [
        Instance("generate_until", {}, (prompt, {"until": ["e", "zz"], "max_gen_toks": 6 + index % 2, **settings}), 0)
        for index, prompt in enumerate(prompts)
    ]


def both(model, batch=None):
    tokenizer = tiny.byte_tokenizer()
    return SharedPrefixLM(model, tokenizer=tokenizer, batch_size=batch), HFLM(model, tokenizer=tokenizer)


WINDOWED = [
    *("gemma2", "gemma3", "gemma3_text", "gemma4", "gemma4_text", "gpt_oss", "ministral", "ministral3", "mistral"),
    *("mixtral", "olmo3", "phi3", "qwen2", "starcoder2"),
]


@pytest.mark.parametrize("family", support.FAMILIES)
def test_logits_equal_the_stock_ones(family):
    model = tiny.causal(family)
    assert support.obstacle(model) is None
    assert support.longest_sequence(model.config) > 1000
    assert largest_error(model) < 3e-4


@pytest.mark.parametrize("window", [5, 600])
@pytest.mark.parametrize("family", WINDOWED)
def test_a_sliding_window_hides_what_it_does_in_the_stock_model(family, window):
    model = tiny.causal(family, sliding_window=window)
    assert window in [sight.window for sight in sights_of(model)]
    assert largest_error(model) < 3e-4


@pytest.mark.parametrize("family", ["llama", "gemma2"])
@pytest.mark.parametrize("cost_of_a_call", [0, 10**9])
def test_drafts_save_passes_and_change_no_logit(monkeypatch, family, cost_of_a_call):
    monkeypatch.setattr("lm_eval_plugins.models.passes._PRODUCTS_OF_A_CALL", cost_of_a_call)
    model, passes, seen = tiny.causal(family, sliding_window=20 if family == "gemma2" else None), [], []

    def copy_with_slips(row, logits):
        tokens = [*row.prompt, *row.generated]
        seen.append((tokens, logits))
        return int(tokens[-25]) if (len(tokens) + row.index) % 17 else 200

    rows = rows_of([PREFIXES[1] * 2 + PREFIXES[1][:length] for length in (1, 9, 30)], copy_with_slips)
    for row in rows:
        row.budget = 40
    hook = model.get_input_embeddings().register_forward_hook(lambda *_: passes.append(1))
    assert [len(row.generated) for row in Engine(model, rows, batch=3).run()] == [40] * 3
    hook.remove()
    assert len(passes) < 28
    with torch.no_grad():
        for tokens, logits in seen:
            torch.testing.assert_close(logits, model(torch.tensor([tokens])).logits[0, -1], atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("family", ["llama", "gpt2", "qwen2"])  # plain, transposed, and with biases
@pytest.mark.parametrize(("instructions", "is_widened"), [("AVX2", True), ("SVE256", False)])
def test_bfloat16_on_a_processor_without_its_instructions(monkeypatch, family, instructions, is_widened):
    model, multiplied, linear = tiny.causal(family, initializer_range=0.1).bfloat16(), [], products.linear
    for name, weight in model.named_parameters():
        if name.endswith("bias"):
            weight.data.normal_(std=0.1)
    monkeypatch.setattr(products, "_multiplies", lambda dtype: dtype == torch.float32)
    monkeypatch.setattr(products, "_WIDENED_AT_ONCE", 1000)
    monkeypatch.setattr(products, "linear", lambda rows, *more: multiplied.append(rows.dtype) or linear(rows, *more))
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: instructions)
    assert largest_error(model) < 0.05
    assert set(multiplied) == ({torch.float32} if is_widened else set())
    assert not any("forward" in vars(layer) for layer in model.modules())


@pytest.mark.parametrize("batch", [None, 1, 4])
@pytest.mark.parametrize("settings", [{}, {"repetition_penalty": 1.5}])
def test_greedy_answers_equal_the_stock_ones(batch, settings, caplog):
    ours, stock = both(tiny.causal(), batch)
    expected = stock.generate_until(requests(**settings))
    assert len(set(expected)) > 3
    assert ours.generate_until(requests(**settings)) == expected
    assert "stock path" not in caplog.text


@pytest.mark.parametrize(
    ("family", "changes", "settings", "reason"),
    [
        ("bloom", {}, {}, "bloom models"),
        ("llama4_text", {"attention_chunk_size": 16}, {}, "cuts into chunks"),
        ("llama", {}, {"num_beams": 2}, "num_beams"),
    ],
)
def test_what_it_cannot_speed_up_takes_the_stock_path_and_says_so_once(family, changes, settings, reason, caplog):
    ours, stock = both(tiny.causal(family, **changes))
    for _ in range(2):
        assert ours.generate_until(requests(PROMPTS[:3], **settings)) == stock.generate_until(
            requests(PROMPTS[:3], **settings)
        )
    assert caplog.text.count(reason) == 1


@pytest.mark.parametrize(
    ("family", "scaling", "longest"),
    [
        ("llama", {"rope_type": "dynamic", "factor": 2.0}, 4096),
        ("llama", {"rope_type": "linear", "factor": 2.0}, float("inf")),
        ("phi3", {"type": "longrope", "short_factor": [1.0] * 4, "long_factor": [2.0] * 4}, 512),
    ],
)
def test_the_fast_path_ends_where_positions_depend_on_the_length(family, scaling, longest):
    model = tiny.causal(family, rope_scaling=scaling, original_max_position_embeddings=512)
    assert support.longest_sequence(model.config) == longest


def test_a_prefix_is_computed_once_and_samples_share_their_prompt():
    model, computed = tiny.causal(), []
    model.get_input_embeddings().register_forward_hook(lambda _, given, __: computed.append(given[0].numel()))
    prompts = [PREFIXES[0] + ending * 30 for ending in ("ab", "cd") for _ in range(6)]
    torch.manual_seed(0)
    answers = both(model)[0].generate_until(requests(prompts, until=[], do_sample=True, temperature=1.0))
    assert len(set(answers)) > 8
    assert sum(computed) <= len(PREFIXES[0]) + 2 * 60 + 12 * 8


@pytest.mark.parametrize("family", ["llama", "gemma2"])
def test_instructions_above_several_choices_of_shots_are_computed_once(family):
    model, computed = tiny.causal(family, sliding_window=150 if family == "gemma2" else None), []
    choices = [f"Shot {number}. " * 12 for number in range(4)]
    prompts = [PREFIXES[0] + shots + f"{query}?" for shots in choices for query in "abc"]
    assert largest_error(model, prompts) < 3e-4
    model.get_input_embeddings().register_forward_hook(lambda _, given, __: computed.append(given[0].numel()))
    both(model)[0].generate_until(requests(prompts, max_gen_toks=1))
    assert sum(computed) <= len(PREFIXES[0]) + sum(map(len, choices)) + 2 * len(prompts)


def test_short_prefixes_need_no_pass_of_their_own():
    model, passes = tiny.causal(), []
    prompts = [PREFIXES[1] + f"Shot {number}. " * 10 + f"{query}?" for number in range(4) for query in "abc"]
    assert {len(row.chain) for row in rows_of(prompts)} == {2}
    model.get_input_embeddings().register_forward_hook(lambda *_: passes.append(1))
    both(model)[0].generate_until(requests(prompts, max_gen_toks=1))
    assert len(passes) == 1


@pytest.mark.parametrize("window", [None, 70])
@pytest.mark.parametrize("seed", range(6))
def test_any_mix_of_short_and_long_prefixes_and_queries(monkeypatch, seed, window):
    """What is long takes passes of its own, which must wait for the short prefixes that it reads."""
    monkeypatch.setattr("lm_eval_plugins.models.engine.CHUNK", 200)
    dice = random.Random(seed)

    def text(*lengths):
        return "".join(dice.choices("abcdefgh", k=dice.choice(lengths)))

    starts = [text(70, 70, 230) for _ in range(2)]
    shots = [start + text(0, 70, 70, 230) for start in starts for _ in range(2)]
    prompts = [one + text(3, 9, 30, 230) for one in shots for _ in range(3)]
    rows = rows_of(prompts)
    dice.shuffle(rows)  # since `share` puts the longest first, which seldom leaves a long row behind a short one
    assert error_of(tiny.causal("mistral", sliding_window=window), rows) < 3e-4


def test_a_callers_model_may_be_trained_between_calls():
    ours, stock = both(model := tiny.causal())
    before = ours.generate_until(requests())
    model.lm_head.weight.data.neg_()
    assert before != ours.generate_until(requests()) == stock.generate_until(requests())


def test_slots_that_grow_keep_what_they_hold():
    """As on a GPU. On a CPU they have all their room from the start."""
    model, answers = tiny.causal(), []
    for grows in (False, True):
        engine = Engine(model, rows_of(PROMPTS)[::-1], batch=4)
        if grows:
            engine.slots.positions = 0
        answers.append({row.index: row.generated for row in engine.run()})
    assert answers[0] == answers[1]


def test_answers_go_into_the_harnesss_cache_as_they_finish(tmp_path):
    ours = both(tiny.causal())[0]
    cached = CachingLM(ours, str(tmp_path / "cache.db"))
    answers = ours.generate_until(requests())
    ours._model = None
    assert cached.generate_until(requests()) == answers


def test_under_a_chat_template_through_the_harness():
    flags = {"apply_chat_template": True, "gen_kwargs": {"max_gen_toks": 8}, "num_fewshot": 1}
    ours, stock = (evaluate(SAMPLE_EDGES, model, **flags)["samples"][SAMPLE_EDGES] for model in both(tiny.causal()))
    assert [sample["resps"] for sample in ours] == [sample["resps"] for sample in stock]


@pytest.mark.parametrize(
    ("seen", "drafted"),
    [("abcdefg", ""), ("a", ""), ("ab" * 30, "ababababab"), ("step 1; step 2; step 3; step 4; st", "ep ")],
)
def test_a_draft_ends_where_earlier_occurrences_disagree(seen, drafted):
    drafter = Drafter(seen.encode())
    assert (bytes(drafter.draft(10)), bytes(drafter.draft(2))) == (drafted.encode(), drafted.encode()[:2])

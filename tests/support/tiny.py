"""Models with random weights and real architectures, small enough to make in a test."""

import tokenizers
import torch
import transformers

SMOL, GPT2, T5 = "HuggingFaceTB/SmolLM2-135M", "openai-community/gpt2", "google-t5/t5-small"
THINKER = "HuggingFaceTB/SmolLM3-3B"  # of which only the tokenizer and its chat template are used
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def byte_tokenizer():
    alphabet = ["<|end|>", *sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())]
    core = tokenizers.Tokenizer(tokenizers.models.BPE({char: index for index, char in enumerate(alphabet)}, []))
    core.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = tokenizers.decoders.ByteLevel()
    template = "{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}[assistant]"
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="<|end|>", pad_token="<|end|>", chat_template=template
    )


_EXPERTS = {"num_local_experts": 4, "num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
_MIXED = {"layer_types": ["sliding_attention", "full_attention"]}
#: What a family needs to be small, or to use all that it has.
_OWN = {
    "gemma2": {"attn_logit_softcapping": 2.0, "query_pre_attn_scalar": 2},
    "gemma3_text": _MIXED,
    "gemma4_text": {
        "num_hidden_layers": 4,
        "layer_types": _MIXED["layer_types"] * 2,
        "num_kv_shared_layers": 2,
        "global_head_dim": 16,
        "vocab_size_per_layer_input": 257,
        "hidden_size_per_layer_input": 8,
    },
    "llama4_text": {**_EXPERTS, "intermediate_size_mlp": 32, "no_rope_layer_interval": 2},
    "olmo3": _MIXED,
    "qwen2": {"use_sliding_window": True, "max_window_layers": 1},
    "qwen2_moe": {**_EXPERTS, "shared_expert_intermediate_size": 16},
    "smollm3": {"no_rope_layer_interval": 2},
    **dict.fromkeys(("gpt_oss", "granitemoe", "mixtral", "olmoe", "qwen3_moe"), _EXPERTS),
}
_VISION = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}


def _settings(family):
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": 4096}
    if family not in ("gpt2", "gpt_neox", "bloom"):
        sizes |= {"num_key_value_heads": 2, "head_dim": 8}
    tokens = {"vocab_size": 257, "bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
    return {**sizes, **tokens, "intermediate_size": 64, "initializer_range": 0.3, **_OWN.get(family, {})}


def causal(family="llama", **changes):
    torch.manual_seed(0)
    if f"{family}_text" in _OWN:  # it sees images too
        settings = {"text_config": _settings(f"{family}_text") | changes, "vision_config": _VISION}
        settings["initializer_range"] = 0.3
    else:
        settings = _settings(family) | changes
    return transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.for_model(family, **settings)).eval()


def save_causal(folder):
    causal().save_pretrained(folder)
    byte_tokenizer().save_pretrained(folder)
    return folder


def save_t5(folder):
    """With T5's real vocabulary."""
    torch.manual_seed(0)
    sizes = {"d_model": 48, "d_ff": 96, "d_kv": 12, "num_heads": 4, "num_layers": 2, "num_decoder_layers": 2}
    transformers.T5ForConditionalGeneration(transformers.AutoConfig.from_pretrained(T5, **sizes)).save_pretrained(
        folder
    )
    transformers.AutoTokenizer.from_pretrained(T5).save_pretrained(folder)
    return folder


def save_roberta(folder, labels):
    torch.manual_seed(1)
    tokenizer = transformers.AutoTokenizer.from_pretrained("FacebookAI/roberta-large")
    config = transformers.RobertaConfig(
        vocab_size=len(tokenizer),
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        initializer_range=1.0,
        id2label=dict(enumerate(labels)),
    )
    transformers.RobertaForSequenceClassification(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder

"""Models with random weights and real architectures, small enough to make in a test."""

import tokenizers
import torch
import transformers

SMOL, GPT2, T5 = "HuggingFaceTB/SmolLM2-135M", "openai-community/gpt2", "google-t5/t5-small"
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


def causal(family="llama", **changes):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": 4096}
    if family not in ("gpt2", "gpt_neox", "bloom"):
        sizes |= {"num_key_value_heads": 2, "head_dim": 8}
    tokens = {"vocab_size": 257, "bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
    settings = {**sizes, **tokens, "intermediate_size": 64, "initializer_range": 0.3, **changes}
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

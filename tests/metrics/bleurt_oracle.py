"""Run under transformers 4: saves a small BLEURT checkpoint, and prints bleurt-pytorch's scores for some pairs."""

import json
import string
import sys
from pathlib import Path

import torch
from bleurt_pytorch import BleurtConfig, BleurtForSequenceClassification, BleurtTokenizer

folder, pairs = Path(sys.argv[1]), json.loads(sys.argv[2])
letters = string.ascii_lowercase
vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *letters, *(f"##{letter}" for letter in letters)]
(folder / "vocab.txt").write_text("\n".join(vocabulary))
tokenizer = BleurtTokenizer(str(folder / "vocab.txt"))
torch.manual_seed(0)
sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
config = BleurtConfig(vocab_size=len(vocabulary), initializer_range=0.5, num_labels=1, **sizes)
model = BleurtForSequenceClassification(config).eval()
model.save_pretrained(folder)
tokenizer.save_pretrained(folder)
with torch.no_grad():
    print(json.dumps([model(**tokenizer(*pair, return_tensors="pt")).logits.item() for pair in pairs]))

"""Hugging Face's models as PyTorch modules, each with one stream of calls at batch 1."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import transformers


@dataclass(frozen=True)
class TorchWorkload:
    kind: str  # The class in transformers.
    repository: str
    draw: Callable[[], list[dict[str, Any]]]  # From PyTorch's generator.
    call: Callable[..., torch.Tensor] = lambda model, **inputs: model(**inputs)[0]

    def load(self) -> Any:
        return getattr(transformers, self.kind).from_pretrained(self.repository).eval()


def _text(length: int) -> dict[str, Any]:
    ids = torch.randint(1000, 30000, (1, length))
    return {"input_ids": ids, "attention_mask": torch.ones_like(ids)}


def _images(count: int) -> list[dict[str, Any]]:
    return [{"pixel_values": torch.randn(1, 3, 224, 224)} for _ in range(count)]


def _speech() -> list[dict[str, Any]]:
    """30 seconds, with the four tokens that start a transcript."""
    prompt = torch.tensor([[50258, 50259, 50359, 50363]])
    return [{"input_features": torch.randn(1, 80, 3000), "decoder_input_ids": prompt}]


def _generate(model: Any, **prompt: Any) -> torch.Tensor:
    lengths = {"min_new_tokens": 32, "max_new_tokens": 32}
    tokens: torch.Tensor = model.generate(**prompt, **lengths, do_sample=False, pad_token_id=0)
    return tokens


WORKLOADS = {
    "minilm": TorchWorkload(
        "BertModel",
        "sentence-transformers/all-MiniLM-L6-v2",
        lambda: [_text(int(length)) for length in torch.randint(4, 129, (24,))],
    ),
    "gpt2": TorchWorkload("GPT2LMHeadModel", "openai-community/gpt2", lambda: [_text(32)], _generate),
    "vit": TorchWorkload("ViTForImageClassification", "google/vit-base-patch16-224", lambda: _images(2)),
    "whisper": TorchWorkload("WhisperForConditionalGeneration", "openai/whisper-tiny", _speech),
    "resnet": TorchWorkload("ResNetForImageClassification", "microsoft/resnet-50", lambda: _images(5)),
}

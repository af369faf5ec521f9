"""Exports the models that are published only as weights: `export.py resnet|decode FILE`.

It runs in an environment of its own, which has PyTorch, and so imports nothing from this package.
"""

import sys
from typing import Any

import torch
import transformers


def export_resnet(file: str) -> None:
    model = transformers.ResNetForImageClassification.from_pretrained("microsoft/resnet-50")
    torch.onnx.export(
        model.eval(),
        (torch.zeros(2, 3, 224, 224),),
        file,
        input_names=["pixel_values"],
        output_names=["logits"],
        dynamic_shapes=({0: "batch"},),
        external_data=False,
    )


def export_decode(file: str) -> None:
    model = transformers.AutoModelForCausalLM.from_pretrained(
        "HuggingFaceTB/SmolLM2-135M-Instruct", dtype=torch.float32
    )
    config = model.config

    class Step(torch.nn.Module):  # type: ignore[misc]
        """The model with its KV cache as plain tensors: each layer's keys, then its values."""

        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, ids: Any, mask: Any, positions: Any, past: list[Any]) -> list[Any]:
            cache = transformers.DynamicCache()
            for index in range(config.num_hidden_layers):
                # Made empty and then replaced, so that no copy of the past gets into the graph.
                cache.update(past[2 * index][:, :, :0], past[2 * index + 1][:, :, :0], index)
                cache.layers[index].keys, cache.layers[index].values = past[2 * index : 2 * index + 2]
            output = self.model(ids, attention_mask=mask, position_ids=positions, past_key_values=cache)
            return [output.logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))]

    parts = [f"{layer}.{part}" for layer in range(config.num_hidden_layers) for part in ("key", "value")]
    batch, new, seen = 2, 3, 5
    example = (
        torch.ones(batch, new, dtype=torch.int64),
        torch.ones(batch, seen + new, dtype=torch.int64),
        torch.arange(seen, seen + new).repeat(batch, 1),
        [torch.zeros(batch, config.num_key_value_heads, seen, config.head_dim) for _ in parts],
    )
    tokens = {0: "batch", 1: "new"}
    torch.onnx.export(
        Step().eval(),
        example,
        file,
        input_names=["input_ids", "attention_mask", "position_ids", *(f"past.{part}" for part in parts)],
        output_names=["logits", *(f"present.{part}" for part in parts)],
        dynamic_shapes=(tokens, {0: "batch", 1: "total"}, tokens, [{0: "batch", 2: "seen"}] * len(parts)),
        external_data=False,
    )


if __name__ == "__main__":
    {"resnet": export_resnet, "decode": export_decode}[sys.argv[1]](sys.argv[2])

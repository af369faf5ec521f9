"""Exports the models that are published only as weights: `export.py NAME FILE`."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
import transformers


def export(model: Any, file: str, output: str, **inputs: tuple[Any, dict[int, str]]) -> None:
    """Keeps the model's first output. Each input has an example, and names for the axes that vary."""

    class First(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, tensors: list[Any]) -> Any:
            return self.model(**dict(zip(inputs, tensors, strict=True)))[0]

    examples, axes = map(list, zip(*inputs.values(), strict=True))
    torch.onnx.export(
        First().eval(),
        (examples,),
        file,
        input_names=list(inputs),
        output_names=[output],
        dynamic_shapes=(axes,),
        external_data=False,
    )


def export_image_model(
    kind: Any, name: str, output: str, file: str, size: tuple[int, int] = (224, 224)
) -> None:
    export(kind.from_pretrained(name), file, output, pixel_values=(torch.zeros(2, 3, *size), {0: "batch"}))


def export_text_model(
    kind: Any, name: str, output: str, file: str, inputs: Sequence[str] = ("input_ids",), **options: str
) -> None:
    model = kind.from_pretrained(name, **options)
    model.config.use_cache = False
    examples = {
        name: (torch.full((2, 5 + index), 9), {0: "batch", 1: f"{name}_length"})
        for index, name in enumerate(inputs)
    }
    export(model, file, output, **examples)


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


_CLASSIFIER, _ENCODER = transformers.AutoModelForImageClassification, transformers.AutoModel
EXPORTS: dict[str, Callable[[str], None]] = {
    "resnet": partial(export_image_model, _CLASSIFIER, "microsoft/resnet-50", "logits"),
    "decode": export_decode,
    "mobilenet": partial(export_image_model, _CLASSIFIER, "timm/mobilenetv3_small_100.lamb_in1k", "logits"),
    "dino": partial(export_image_model, _ENCODER, "facebook/dinov2-small", "features"),
    "detr": partial(
        export_image_model,
        transformers.AutoModelForObjectDetection,
        "facebook/detr-resnet-50",
        "logits",
        size=(480, 640),
    ),
    "mpnet": partial(export_text_model, _ENCODER, "sentence-transformers/all-mpnet-base-v2", "features"),
    "gpt": partial(export_text_model, transformers.AutoModelForCausalLM, "distilbert/distilgpt2", "logits"),
    "t5": partial(
        export_text_model,
        transformers.AutoModelForSeq2SeqLM,
        "google-t5/t5-small",
        "logits",
        inputs=("input_ids", "decoder_input_ids"),
        attn_implementation="eager",  # The exporter fails on the default.
    ),
    "densenet": partial(export_image_model, _CLASSIFIER, "timm/densenet121.ra_in1k", "logits"),
    "inception": partial(
        export_image_model, _CLASSIFIER, "timm/inception_v3.tv_in1k", "logits", size=(299, 299)
    ),
    "albert": partial(export_text_model, _ENCODER, "albert/albert-base-v2", "features"),
    "bart": partial(
        export_text_model,
        _ENCODER,
        "facebook/bart-large-cnn",
        "features",
        inputs=("input_ids", "decoder_input_ids"),
    ),
}

if __name__ == "__main__":
    EXPORTS[sys.argv[1]](sys.argv[2])

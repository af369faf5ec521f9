"""Hugging Face's models against eager mode, with nothing left to PyTorch.

A normal run takes tiny ones with random weights. RABBET_TEST_ALL=1 takes the published ones.
"""

import os

import pytest
import torch
import transformers as hf

IS_PUBLISHED = os.environ.get("RABBET_TEST_ALL") == "1"
TINY = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}


@pytest.fixture(autouse=True)
def _without_gradients():
    with torch.no_grad():
        yield


def model_of(kind, name, **tiny):
    return (kind.from_pretrained(name) if IS_PUBLISHED else kind(kind.config_class(**tiny))).eval()


def compiled(function, freeze):
    return torch.compile(function, backend="rabbet", options={"freeze": freeze}, fullgraph=True)


def assert_near(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=1e-4 * expected.abs().max().item())


def padded_text(batch, length):
    mask = torch.ones(batch, length, dtype=torch.int64)
    mask[1:, : length // 3] = 0
    return {"input_ids": torch.randint(1, 100, (batch, length)), "attention_mask": mask}


def modes(usual):
    """The published models take both."""
    return pytest.mark.parametrize("freeze", [False, True] if IS_PUBLISHED else [usual])


@modes(True)
def test_minilm(freeze, fallbacks, compiled_graphs):
    model = model_of(hf.BertModel, "sentence-transformers/all-MiniLM-L6-v2", vocab_size=100, **TINY)
    fast = compiled(model, freeze)
    for batch, length in [(1, 7), (2, 12), (3, 128), (8, 4), (5, 5)]:
        text = padded_text(batch, length)
        for actual, expected in zip(fast(**text).values(), model(**text).values(), strict=True):
            assert_near(actual, expected)
    assert fallbacks() == []
    assert [graph.models[0].stats()["compiles"] for graph in compiled_graphs] == [1, 1]


@modes(False)
def test_gpt2_generates(freeze, fallbacks):
    model = model_of(
        hf.GPT2LMHeadModel, "openai-community/gpt2", vocab_size=100, n_embd=32, n_layer=1, n_head=2
    )
    settings = {
        "max_new_tokens": 6,
        "do_sample": False,
        "output_logits": True,
        "return_dict_in_generate": True,
    }
    prompts = [padded_text(2, 5), padded_text(3, 9), *([padded_text(1, 32)] * IS_PUBLISHED)]
    expected = [model.generate(**prompt, **settings, pad_token_id=0) for prompt in prompts]
    model.forward = compiled(model.forward, freeze)
    for prompt, wanted in zip(prompts, expected, strict=True):
        actual = model.generate(**prompt, **settings, pad_token_id=0)
        assert torch.equal(actual.sequences, wanted.sequences)
        assert_near(torch.stack(actual.logits), torch.stack(wanted.logits))
    assert fallbacks() == []


@modes(False)
def test_vit(freeze, fallbacks):
    model = model_of(hf.ViTForImageClassification, "google/vit-base-patch16-224", image_size=32, **TINY)
    fast = compiled(model, freeze)
    for batch in (1, 2, 3):
        images = torch.randn(batch, 3, model.config.image_size, model.config.image_size)
        assert_near(fast(images).logits, model(images).logits)
    assert fallbacks() == []


@modes(True)
def test_whisper(freeze, fallbacks):
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
    tiny = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    model = model_of(
        hf.WhisperForConditionalGeneration, "openai/whisper-tiny", d_model=32, max_source_positions=20, **tiny
    )
    fast = compiled(model, freeze)
    for batch, length in [(1, 4), (2, 7), (3, 12)]:
        audio = torch.randn(batch, 80, 2 * model.config.max_source_positions)
        text = torch.randint(100, (batch, length))
        assert_near(fast(audio, decoder_input_ids=text).logits, model(audio, decoder_input_ids=text).logits)
    assert fallbacks() == []


@modes(True)
def test_resnet(freeze, fallbacks):
    model = model_of(
        hf.ResNetForImageClassification,
        "microsoft/resnet-50",
        embedding_size=16,
        hidden_sizes=[32, 64],
        depths=[1, 1],
    )
    fast = compiled(model, freeze)
    for batch, side in [(1, 224), (2, 96), (3, 130)]:
        images = torch.randn(batch, 3, side, side)
        assert_near(fast(images).logits, model(images).logits)
    assert fallbacks() == []

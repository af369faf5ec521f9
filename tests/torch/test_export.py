import pickle

import numpy as np
import pytest
import torch
import transformers as hf
from torch import nn

import rabbet


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def test_an_exported_model_runs_at_other_sizes():
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    module = hf.BertModel(hf.BertConfig(vocab_size=100, **sizes)).eval()
    open_sizes = {0: torch.export.Dim("batch"), 1: torch.export.Dim("length", max=40)}
    program = torch.export.export(module, (torch.randint(100, (2, 5)),), dynamic_shapes=(open_sizes,))
    model = rabbet.load(program)
    assert [(info.name, info.dtype) for info in model.inputs] == [("input_ids", "int64")]

    texts = [torch.randint(100, shape) for shape in [(3, 9), (1, 40), (4, 1)]]
    expected = [module(text) for text in texts]
    module.pooler.dense.weight.data.zero_()  # The model has a copy.
    for text, wanted in zip(texts, expected, strict=True):
        outputs = model.run({"input_ids": text.numpy()})
        assert list(outputs) == ["last_hidden_state", "pooler_output"]
        for name, output in outputs.items():
            np.testing.assert_allclose(output, wanted[name].detach(), atol=1e-5)
    assert model.stats()["compiles"] == 1
    with pytest.raises(rabbet.InvalidInputError, match=r"requires input_ids.shape\[1\] <= 40"):
        model.run({"input_ids": np.ones((1, 41), np.int64)})


def test_sizes_that_depend_on_data_and_assertions_on_them():
    def positives(x):
        kept = x[x > 0]
        torch._check(kept.shape[0] < 3)
        return kept, x

    model = rabbet.load(torch.export.export(Function(positives), (torch.ones(4) - torch.arange(4),)))
    outputs = model.run({"x": np.float32([1, -2, 3, 0])})
    assert {name: output.tolist() for name, output in outputs.items()} == {
        "output.0": [1, 3],
        "output.1": [1, -2, 3, 0],
    }
    with pytest.raises(rabbet.InvalidInputError, match="requires"):
        model.run({"x": np.ones(4, np.float32)})


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x.lgamma().digamma(), "aten.digamma.default, aten.lgamma.default$"),
        (lambda x: x.add_(1), r"changes \['x'\]"),
    ],
)
def test_what_needs_pytorch_is_refused(function, message):
    with pytest.raises(rabbet.UnsupportedError, match=message):
        rabbet.load(torch.export.export(Function(function), (torch.ones(4),)))


@pytest.mark.parametrize("module", [Function(torch.sin), nn.Linear(4, 4)], ids=["no weights", "weights"])
def test_pickling_is_refused(module):
    model = rabbet.load(torch.export.export(module, (torch.ones(4),)))
    with pytest.raises(rabbet.UnsupportedError, match=r"pickling the exported program.*an ONNX file"):
        pickle.dumps(model)

from pathlib import Path

import onnx
import pytest

from jit.layer import layer


@pytest.fixture
def file(tmp_path, monkeypatch):
    """Enters tmp_path, and saves the layer there as m.onnx."""
    monkeypatch.chdir(tmp_path)
    onnx.save(layer(), "m.onnx")
    return Path("m.onnx")

"""Runs both of MedianFilter's kernels in one ONNX model. See docs/packages.md for the command."""

import numpy as np
import onnx.parser
from numpy.lib.stride_tricks import sliding_window_view

import rabbet

MODEL = """
<ir_version: 10, opset_import: ["" : 21, "com.example" : 1]>
despike (float[channels, samples] signal) => (float[channels, fewer] envelope) {
    clean = com.example.MedianFilter<window = 3>(signal)
    size = Abs(clean)
    envelope = com.example.MedianFilter<window = 15>(size)
}
"""


def main() -> None:
    model = rabbet.load(onnx.parser.parse_model(MODEL).SerializeToString(), cache_dir="")
    random = np.random.default_rng(0)
    for shape in [(2, 100), (1, 17), (8, 4000), (3, 333)]:
        signal = random.standard_normal(shape, np.float32)
        envelope = model.run({"signal": signal})["envelope"]
        clean = np.median(sliding_window_view(signal, 3, axis=-1), axis=-1)
        np.testing.assert_array_equal(
            envelope, np.median(sliding_window_view(abs(clean), 15, axis=-1), axis=-1)
        )
        print(f"{shape} -> {envelope.shape} matches NumPy")
    print("compiles:", model.stats()["compiles"])


if __name__ == "__main__":
    main()

"""Times Rabbet beside ONNX Runtime and OpenVINO. docs/development.md describes the method."""

import os
import sys

# Both peers report usage from the moment they are imported. OpenVINO has no switch that holds for one
# process, but it falls back on a stub when its telemetry package cannot be imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

# NumPy's threads spin for a while after its import, and would take a core from a starting engine.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

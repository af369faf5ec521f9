"""The targets of this machine's architecture. One that the processor lacks is run by stand-ins."""

import platform

IS_ARM = platform.machine() == "aarch64"
#: One for each way of multiplying narrow numbers, and each width of vector.
TARGETS = ["neon-i8mm", "neon"] if IS_ARM else ["avx512-bf16", "avx512", "avx2-vnni", "avx2"]
BASELINE = TARGETS[-1]

"""Piper, whose sizes depend on data in four places."""

import numpy as np

import rabbet
from benchmarks import accuracy
from benchmarks.workloads import WORKLOADS

TTS = WORKLOADS["tts"]


def test_piper_matches_onnx_runtime():
    assert accuracy.check(TTS, rabbet.load(TTS.model()).run, seed=0).passed


def test_piper_has_five_slices_and_the_first_sentence_compiles_them_all():
    model = rabbet.load(TTS.model())
    rng = np.random.default_rng(0)
    for _ in range(100):
        ids = rng.integers(1, 130, (1, rng.integers(9, 60)))
        ids[:, 1::2] = 0
        scales = np.array([0.667, 1, 0.8], np.float32)
        model.run({"input": ids, "input_lengths": np.array([ids.size]), "scales": scales})
    assert (model.stats()["slices"], model.stats()["compiles"]) == (5, 5)

"""LLVM does not survive a failed allocation, so it must never meet one."""

import onnx
import pytest

from jit.layer import layer
from jit.scripts import run


@pytest.mark.parametrize("threads", [1, 2])
def test_running_out_of_memory_in_a_compile_is_an_error_that_does_no_harm(threads, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(layer(), "m.onnx")
    outcomes = run(f"""
    def work(mib):
        model, inputs = rabbet.load("m.onnx", threads={threads}, cache_dir=""), feed()
        leave_free(mib)
        try:
            model.run(inputs)
        except MemoryError:
            os.write(1, b"refused ")
        else:
            os.write(1, b"ran ")
        leave_free(1 << 20)
        check(model)
    for mib in (0, 0.5, 1, 2, 3, 9, 10, 17, 18, 26, 34, 42, 50, 500):
        in_a_child(lambda: work(mib))
    """)
    assert (outcomes[0], outcomes[-1]) == ("refused", "ran")

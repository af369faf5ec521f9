"""A call that takes too long can be stopped, and the model works afterwards."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

import rabbet.onnxruntime as ort
from text_models import load, parse


@contextmanager
def on_a_timer(handler):
    """Calls the handler every 10 ms of this process's work."""
    earlier = signal.signal(signal.SIGVTALRM, handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, 0.01)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)


def interrupt(call):
    """As Ctrl-C does, once the call is under way."""

    def handle(number, frame):
        if frame.f_code is call.__code__:
            raise KeyboardInterrupt

    with on_a_timer(handle), pytest.raises(KeyboardInterrupt):
        call()


COUNT = """g (int64 steps, float x) => (float y) <float one = {1}> {
    y = Loop(steps, , x) <body = b (int64 i, bool c, float a) => (bool d, float z) {
        d = Identity(c)  z = Add(a, one) }> }"""


def count(steps):
    return {"steps": np.array(steps), "x": np.float32(0)}


def test_ctrl_c_stops_an_endless_loop():
    model = load(COUNT)
    model.run(count(1))
    endless = count(2**62)
    interrupt(lambda: model.run(endless))
    assert model.run(count(5))["y"] == 5


def test_a_signal_handler_that_does_not_raise_lets_the_call_go_on():
    model, answers = load(COUNT), []
    with on_a_timer(lambda *_: answers.append(model.run(count(3))["y"].item())):
        assert model.run(count(500_000))["y"] == 500_000
    assert set(answers) == {3}


@pytest.mark.parametrize("steps", [np.array(2**62), [2**62]], ids=["array", "list"])
def test_onnx_runtimes_terminate_stops_a_call_on_another_thread(steps):
    session = ort.InferenceSession(parse(COUNT.replace("int64 steps", "int64[] steps")).SerializeToString())
    options = ort.RunOptions()
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(session.run, None, count(0) | {"steps": steps}, options)
        while session.model.stats()["slices"] < 2 and not call.done():
            time.sleep(0.001)
        options.terminate = True
        with pytest.raises(ort.errors.Fail, match="terminate"):
            call.result()
    options.terminate = False
    assert session.run(None, count(5), options) == [5]


def test_the_exception_of_a_check_stops_the_call():
    def too_late():
        raise TimeoutError

    model = load(COUNT)
    with pytest.raises(TimeoutError):
        model.run_checking(count(2**62), too_late)
    assert model.run_checking(count(5), lambda: None)["y"] == 5


def chain(length):
    nodes = "".join(f" x{i + 1} = {'Add' if i % 2 else 'Max'}(x{i}, x0)" for i in range(length))
    return parse(f"g (float[n] x0) => (float[n] x{length}) {{ {nodes} }}")


def test_ctrl_c_stops_a_compile():
    model, feed = load(chain(100_000)), {"x0": np.float32([1, 2])}
    interrupt(lambda: model.run(feed))
    assert model.stats()["compiles"] == 0
    assert model.run(feed)["x100000"].tolist() == [50_001, 100_002]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("factors", ["x, v", "v, x"], ids=["by columns", "by rows"])
def test_ctrl_c_stops_a_long_kernel(factors, threads):
    model = load(
        f"""g (float[n, 1] x, float[m] v) => (float[] y) <int64[1] last = {{1}}> {{
            all = Mul({factors})  y = ReduceMax(all, last) }}""",
        threads=threads,
    )
    small = {"x": np.zeros((3, 1), "float32"), "v": np.ones(3, "float32")}
    huge = {"x": np.zeros((1 << 24, 1), "float32"), "v": np.zeros(1 << 24, "float32")}
    model.run(small)
    interrupt(lambda: model.run(huge))
    assert model.run(small)["y"].tolist() == [[0]] * 3

"""Jobs that mpirun starts: those that work, and those that must end with an error."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import onnx
import pytest

from folders import BUILD, COMMAND
from text_models import parse, with_weights

TOTAL = "g (float[n] x) => (float[n] y) { y = rabbet.AllReduce(x) }"
PROLOGUE = """
import os, signal, sys, threading, time, numpy as np, rabbet
rank = int(os.environ["OMPI_COMM_WORLD_RANK"])
def load(timeout=1): return rabbet.load("model.onnx", executors={"mpi": {"timeout": timeout}})
def call(size=2, **more): return model.run({"x": np.ones(size, "float32"), **more})["y"]
"""


@pytest.fixture
def script(mpirun, tmp_path):
    """Gives a function that runs Python on two ranks, with a model for it to load."""

    def run(text, model=TOTAL, **keywords):
        onnx.save(parse(model), tmp_path / "model.onnx")
        return mpirun(2, sys.executable, "-u", "-c", PROLOGUE + textwrap.dedent(text), **keywords)

    return run


# The ranks start, and make calls until the next is predicted. Only then is the time-out made short.
WARM = """
model = load(timeout=100)
call(), call(), call(), call(), call(), call()
del model
model = load()
"""


@pytest.mark.parametrize("ranks", [2, 4])
def test_collectives_match_numpy(in_ranks, ranks):
    in_ranks(ranks, "collectives.py")


def test_split_models_give_the_whole_one_s_answer(in_ranks):
    in_ranks(2, "tensor_parallel.py")


def test_splitting_among_four(in_ranks):
    in_ranks(4, "tensor_parallel.py", "-k", "one_weight or do_not_divide")


@pytest.fixture
def two_hosts(tmp_path):
    """Network namespaces that a veth pair joins. Gives what mpirun needs to start a rank in each."""
    names = [f"rabbet{os.getpid()}{side}" for side in "ab"]
    if subprocess.run(["ip", "netns", "add", names[0]], capture_output=True).returncode != 0:
        pytest.skip("this user cannot make network namespaces")

    def ip(line):
        subprocess.run(["ip", *line.split()], check=True)

    try:
        ip(f"netns add {names[1]}")
        ip(f"link add wire netns {names[0]} type veth peer name wire netns {names[1]}")
        for number, name in enumerate(names, start=1):
            ip(f"-n {name} address add 192.0.2.{number}/24 dev wire")
            ip(f"-n {name} link set wire up")
            ip(f"-n {name} link set lo up")
        # In place of ssh. The two have one host name, so each needs a folder of its own for Open MPI.
        agent = tmp_path / "agent"
        agent.write_text(f'#!/bin/sh\nshift\nTMPDIR={tmp_path} exec ip netns exec {names[1]} sh -c "$*"\n')
        agent.chmod(0o755)
        yield {
            "inside": ["ip", "netns", "exec", names[0]],
            "flags": ["--host", "192.0.2.1,192.0.2.2"],
            "plm_rsh_agent": str(agent),
            "btl": "self,tcp",
            "btl_tcp_if_include": "wire",
            "oob_tcp_if_include": "wire",
            "rtc": "^hwloc",
        }
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


def test_splitting_across_a_network(in_ranks, mpirun, two_hosts):
    assert len(set(mpirun(2, "readlink", "/proc/self/ns/net", **two_hosts).split())) == 2
    in_ranks(2, "tensor_parallel.py", "-k", "minilm or 9-3", **two_hosts)


def test_the_command_line(mpirun, tmp_path):
    weights = np.arange(12, dtype="float32").reshape(3, 4)
    product = with_weights("g (float[n, 3] x) => (float[n, 4] y) { y = MatMul(x, w) }", w=weights)
    onnx.save(product, tmp_path / "product.onnx")
    split = ["product.onnx", "--tensor-parallel", "-s", "x=2x3", "-v", "x=1"]
    assert mpirun(2, COMMAND, "run", *split, "-o", "y.npy") == "y: float32 [2, 4]\n"
    assert np.load(tmp_path / "y.npy").tolist() == [weights.sum(0).tolist()] * 2
    assert json.loads(mpirun(2, COMMAND, "bench", *split, "--json"))["calls"] == 20

    onnx.save(parse(TOTAL.replace("AllReduce", "ReduceScatter")), tmp_path / "scatter.onnx")
    for rank in range(2):
        np.save(tmp_path / f"x{rank}.npy", np.float32([1, 10]) * (rank + 1))
    files = ["-i", "x{rank}.npy", "-o", "y{rank}.npy"]
    mpirun(2, COMMAND, "run", "scatter.onnx", *files, "--executor", "mpi.timeout=90")
    assert [np.load(tmp_path / f"y{rank}.npy").tolist() for rank in range(2)] == [[3], [30]]


def test_mpi4py_may_come_second_and_a_model_may_load_again(script):
    script("""
        model = load(100)
        assert call().tolist() == [2, 2]
        del model
        from mpi4py import MPI
        assert MPI.COMM_WORLD.allreduce(rank) == 1
        model = load(100)
        assert call().tolist() == [2, 2]
        if (child := os.fork()) == 0:
            try: call()
            except rabbet.InvalidInputError as error: sys.exit("child of a fork" not in str(error))
            sys.exit(1)
        assert os.waitpid(child, 0)[1] == 0""")


@pytest.mark.parametrize(
    ("fate", "message"),
    [
        ("os.kill(os.getpid(), signal.SIGKILL)", "signal 9"),
        ("raise RuntimeError('out of luck')", "out of luck"),
        ("sys.exit(0)", "time-out of 1 s: rank 0 waits in AllReduce (sum) of float32 [2]"),
        ("time.sleep(1000)", "time-out of 1 s: rank 0 waits in AllReduce (sum) of float32 [2]"),
        ("call(3)", "time-out of 1 s"),
    ],
    ids=["dies", "raises", "leaves", "stalls", "changes its shape"],
)
def test_one_rank_s_trouble_ends_the_job(script, fate, message):
    # Where the launcher must end the job by itself, the time-out is off.
    warm = WARM if "time-out" in message else WARM.replace("load()", "load(0)")
    output = script(f"{warm}if rank == 1: {fate}\nelse: call()\nprint('went', 'on')", fails=True)
    assert message in output
    assert "went on" not in output


def test_a_rank_that_never_loads_the_model_ends_the_job(script):
    assert "not all ranks have loaded" in script("time.sleep(1000) if rank else load()", fails=True)


def test_a_rank_that_fails_sends_nothing_and_cannot_pair_its_next_call_with_this_one(script):
    model = (
        "g (float[n] x, int64[1] i) => (float[1] y) { picked = Gather(x, i) y = rabbet.AllReduce(picked) }"
    )
    text = """
        model = load(100)
        try: call(i=np.int64([5 * rank]))
        except rabbet.InvalidInputError as error:
            if rank == 0: raise
            assert "the index 5" in str(error)
            call(i=np.int64([0]))"""
    assert "rank 0 has had failed calls: 0, and rank 1 has had failed calls: 1" in script(
        text, model, fails=True
    )


def test_a_receive_refuses_another_shape(script):
    model = """g (float[n] x, int64 peer, bool sends) => (float[n] y) { y = If (sends) <
        then_branch = a () => (float[] sent) { sent = rabbet.Send(x, peer) },
        else_branch = b () => (float[] got) { shape = Shape(x) got = rabbet.Receive(shape, peer) }> }"""
    text = (
        "model = load(100); call(2 if rank else 100_000, peer=np.array(1 - rank), sends=np.array(rank == 0))"
    )
    assert "Receive of float32 [2] from rank 0, which has sent 400000 bytes" in script(
        text, model, fails=True
    )


def test_calls_that_overlap_are_refused(script):
    text = """
        model = load(100)
        def attempt():
            try: call()
            except rabbet.Error as error: print(error); os._exit(1)
        if rank == 0:
            threading.Thread(target=attempt).start()
            attempt()
        time.sleep(1000)"""
    assert "must not overlap" in script(text, fails=True)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("mpi.timeout=soon", "expected seconds"),
        ("mpi.speed=9", "no option 'speed'"),
        ("nccl", "no package has"),
    ],
)
def test_bad_options(command, option, message):
    onnx.save(parse(TOTAL), "model.onnx")
    assert message in command("run", "model.onnx", "--executor", option, status=1).stderr


def test_without_a_collective_mpi_is_never_loaded(command, monkeypatch):
    onnx.save(parse("g (float[2] x, int64[1] k) => (float[] y) { y, i = TopK(x, k) }"), "model.onnx")
    monkeypatch.setenv("LD_DEBUG", "files")
    loaded = command("run", "model.onnx", "-s", "x=2", "-v", "k=1").stderr
    assert "librabbet.so" in loaded
    assert "mpi.so" not in loaded


@pytest.mark.parametrize("has_executor", [False, True])
def test_without_mpi_a_collective_says_what_to_install(command, monkeypatch, tmp_path, has_executor):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    shutil.copy(BUILD / "librabbet.so", tmp_path)
    if has_executor:
        executor = (BUILD / "librabbet_mpi.so").read_bytes()
        Path("librabbet_mpi.so").write_bytes(executor.replace(b"libmpi.so", b"libnot.so"))
    onnx.save(parse(TOTAL), "total.onnx")
    message = command("run", "total.onnx", "-s", "x=2", status=1).stderr
    assert "openmpi-bin" in message
    assert ("libnot.so" if has_executor else "libopenmpi-dev") in message
    onnx.save(parse(TOTAL.replace("rabbet.AllReduce", "Relu")), "plain.onnx")
    command("run", "plain.onnx", "-s", "x=2")

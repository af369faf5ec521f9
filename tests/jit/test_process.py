"""Forks, exits, threads and memory, each in a process of its own."""

import os
import subprocess
from itertools import product

import onnx
import pytest

import rabbet
from jit.layer import check, layer
from jit.scripts import run
from text_models import parse

pytestmark = pytest.mark.usefixtures("file")


def test_a_forked_child_runs_with_threads_and_compiles():
    run("""
    model = check(rabbet.load("m.onnx", threads=2), rows=4000)

    def work():
        check(model, rows=4000)
        assert len(helpers()) == 1
        check(model, rank=3).wait()
        assert check(rabbet.load("m.onnx"), rank=3).stats()["disk_hits"] == 1

    in_a_child(work)
    check(model, rows=4000)
    """)


def test_a_fork_during_a_background_compile():
    run("""
    for _ in range(5):
        model, inputs = rabbet.load("m.onnx"), feed()
        for _ in range(40):
            model.run(inputs)
        in_a_child(lambda: check(check(model, rank=2), rank=3).wait())
        model.wait()
        assert check(model).stats()["specializations"] == 1
    """)


def test_a_fork_while_another_thread_calls_and_compiles():
    run("""
    model, done = rabbet.load("m.onnx", max_variants=1, cache_dir=""), threading.Event()
    inputs = [feed(rank) for rank in (2, 2, 3, 3)]

    def keep_missing():
        while not done.is_set():
            for x in inputs:
                model.run(x)

    threading.Thread(target=keep_missing).start()
    try:
        for _ in range(10):
            in_a_child(lambda: check(model, rank=4))
    finally:
        done.set()
    """)


def test_hits_go_on_while_a_compile_is_stuck(monkeypatch):
    monkeypatch.setenv("RABBET_DUMP", "1")
    run("""
    import fcntl, select

    model = check(rabbet.load("m.onnx", specialize=False))
    # The next compile prints more than this pipe holds, and so cannot end until the pipe is read.
    dump, stderr = os.pipe()
    fcntl.fcntl(dump, fcntl.F_SETPIPE_SZ, 4096)
    os.dup2(stderr, 2)
    miss = threading.Thread(target=check, args=(model, 3))
    miss.start()
    select.select([dump], [], [])

    for rows in range(200):
        check(model, rows=rows)
    compiles = model.stats()["compiles"]
    while miss.is_alive():
        if select.select([dump], [], [], 0.01)[0]:
            os.read(dump, 4096)
    assert (compiles, model.stats()["compiles"]) == (1, 2)
    """)


@pytest.mark.parametrize("cpus", [1, 2])
def test_three_models_share_one_team_that_fits_the_affinity_mask(cpus, monkeypatch):
    if len(os.sched_getaffinity(0)) < cpus:
        pytest.skip("too few CPUs")
    monkeypatch.delenv("RABBET_NUM_THREADS", raising=False)
    (count,) = run(f"""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:{cpus}])
    models = [check(rabbet.load("m.onnx", cache_dir=""), rows=4000) for _ in range(3)]
    print(len(helpers()))
    """)
    assert int(count) <= cpus - 1


def test_the_team_sleeps_between_calls():
    """A thread that went on spinning would take a core from the rest of the program."""
    run("""
    import time

    model = check(rabbet.load("m.onnx", threads=2, cache_dir=""), rows=4000)
    [helper] = helpers()
    signal.alarm(60)
    while "(rabbet) S" not in (helper / "stat").read_text():
        time.sleep(0.01)
    """)


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ({"cpu.max": "max 100000"}, 1),
        ({"cpu.max": "100000 100000"}, 0),
        ({"cpu.cfs_quota_us": "50000", "cpu.cfs_period_us": "100000"}, 0),
    ],
)
def test_the_team_fits_a_cpu_quota(files, count, tmp_path, monkeypatch):
    """In a mount namespace, where a folder stands in for the hierarchy of cgroups."""
    if len(os.sched_getaffinity(0)) < 2 or subprocess.run(["unshare", "-rm", "true"]).returncode != 0:
        pytest.skip("too few CPUs, or no namespaces")
    monkeypatch.delenv("RABBET_NUM_THREADS", raising=False)
    for controllers, (name, text) in product(["", "cpu", "cpu,cpuacct"], files.items()):
        (folder := tmp_path / "cgroup" / controllers).mkdir(exist_ok=True)
        (folder / name).write_text(text)
    script = """
    import subprocess

    subprocess.run(["mount", "--bind", "cgroup", "/sys/fs/cgroup"], check=True)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    check(rabbet.load("m.onnx"), rows=4000)
    print(len(helpers()))
    """
    assert run(script, within=["unshare", "-rm"]) == [str(count)]


def test_running_out_of_memory_is_an_error_that_does_no_harm():
    text = """g (float x, int64[2] shape, bool keeps) => (float[] y) <int64 axis = {0}> {
        all = Expand(x, shape)  sums = CumSum(all, axis)
        y = If(keeps) <then_branch = t () => (float[] a) { a = Identity(sums) },
                       else_branch = e () => (float[] b) { b = ReduceMax(sums) }> }"""
    onnx.save(parse(text), "sums.onnx")
    run("""
    import numpy as np

    model = rabbet.load("sums.onnx", threads=2, specialize=False)

    def largest(rows, keeps):
        inputs = {"x": np.float32(1), "shape": np.array([rows, 1024]), "keeps": np.array(keeps)}
        return model.run(inputs)["y"].max()

    for in_the_output in (True, False):
        largest(1000, in_the_output)
    model.wait()
    leave_free(256)
    for in_the_output in (True, False):
        try:
            largest(1 << 17, in_the_output)
        except rabbet.OutOfMemoryError as error:
            assert "cannot allocate" in str(error)
        else:
            raise AssertionError("the call fitted")
        assert largest(1000, in_the_output) == 1000
    """)


def field(number, contents):
    length, prefix = len(contents), [number << 3 | 2]
    while length > 127:
        prefix.append(length & 127 | 128)
        length >>= 7
    return bytes([*prefix, length]) + contents


def nested_graphs(depth):
    graph = b""
    for _ in range(depth):
        graph = field(1, field(4, b"If") + field(5, field(1, b"then_branch") + field(6, graph)))
    return graph


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda: field(1, b"") * 10_000_000, "more than 2000000 nodes"),
        (lambda: field(1, field(5, b"") * 10_000_000), "more than 2000000 nodes"),
        (lambda: nested_graphs(5000), "nested more than 64 deep"),
    ],
    ids=["nodes", "attributes", "nesting"],
)
def test_a_file_past_a_limit_is_refused_for_that_and_not_for_lack_of_memory(file, graph, message):
    file.write_bytes(b"\x08\x0a" + field(8, b"\x10\x15") + field(7, graph()))
    words = run("""
    leave_free(1024)
    try:
        rabbet.load("m.onnx")
    except rabbet.UnsupportedError as error:
        print(error)
    """)
    assert message in " ".join(words)


def test_writes_are_finished_before_the_process_exits(file):
    run("""
    model = rabbet.load("m.onnx")
    model.run(feed(2)), model.run(feed(3))
    """)
    assert check(check(rabbet.load(file), 2), 3).stats()["compiles"] == 0


@pytest.mark.parametrize("caller", ["heat()", "threading.Thread(target=heat).start()"])
@pytest.mark.parametrize(
    "fate", ["pass", "ctypes.pythonapi.Py_IncRef(ctypes.py_object(model))"], ids=["freed", "leaked"]
)
def test_an_exit_with_a_specialisation_pending(file, caller, fate):
    check(rabbet.load(file)).wait()  # So the specialisation is the first use that the process makes of LLVM.
    run(f"""
    import ctypes

    def heat():
        global model
        model, inputs = rabbet.load("m.onnx"), feed()
        {fate}
        for _ in range(40):
            model.run(inputs)

    {caller}
    """)


def test_memory_and_descriptors_stay_flat_through_evictions():
    before, after = run("""
    model = rabbet.load("m.onnx", max_variants=2)
    for cycles in (20, 200):
        for rank in [2, 3, 4, 5, 6] * cycles:
            model.run(feed(rank))
        model.wait()
        mappings = len(pathlib.Path("/proc/self/maps").read_text().splitlines())
        print(resident_mib(), len(os.listdir("/proc/self/fd")), mappings, model.stats()["evictions"], sep=",")
    """)
    memory, descriptors, mappings, evictions = (
        float(b) - float(a) for a, b in zip(before.split(","), after.split(","), strict=True)
    )
    assert evictions >= 800
    assert descriptors == 0
    assert mappings <= 8
    assert memory < 1


def test_memory_is_flat_over_random_sizes_and_a_huge_request_is_given_back():
    text = "g (float[n, m] x) => (float[] y) <int64 axis = {0}> { t = CumSum(x, axis)  y = ReduceMax(t) }"
    onnx.save(parse(text), "sums.onnx")
    warm, later, huge, after = map(
        float,
        run("""
    import numpy as np

    model = rabbet.load("sums.onnx")
    rng, zeros = np.random.default_rng(0), np.zeros(1 << 25, np.float32)

    def call(shapes):
        for rows, columns in shapes:
            model.run({"x": zeros[: rows * columns].reshape(rows, columns)})
        print(resident_mib())

    call([(200, 200), *rng.integers(1, 200, (100, 2))])
    call(rng.integers(1, 100, 2) for _ in range(100_000))
    call([(1 << 12, 1 << 13)])
    call(rng.integers(1, 200, (100, 2)))
    """),
    )
    assert later - warm < 1
    assert huge - later > 100
    assert after - later < 4


def test_a_model_file_that_is_replaced_or_deleted_does_not_matter(file):
    model = rabbet.load(file)
    onnx.save(layer(1), "new.onnx")
    file.with_name("new.onnx").replace(file)
    check(model, rank=2)
    file.unlink()
    check(model, rank=3)


@pytest.mark.parametrize("contents", [b"", layer(1).SerializeToString()], ids=["emptied", "new weights"])
def test_a_model_file_that_is_written_in_place_stops_only_new_compiles(file, contents):
    os.utime(file, (0, 0))
    unused, used = rabbet.load(file, cache_dir=""), check(rabbet.load(file))
    file.write_bytes(contents)
    check(used, rows=9)
    for model in (unused, used):
        with pytest.raises(rabbet.InvalidModelError, match=r"m\.onnx' was overwritten after it was loaded"):
            check(model, rank=3)

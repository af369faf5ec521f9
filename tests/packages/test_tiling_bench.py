"""rabbet.tiling and `rabbet tile`. The tiling data of local.Echo describes its context."""

import json
from pathlib import Path

import numpy as np
import pytest

import rabbet
from rabbet.tiling import Argument, Registry, get_platform, platform_names

CHIP = Path(__file__).with_name("chip.ini")
X = Argument("float32", (2, 3))
ATTRIBUTES = {
    "i": -7,
    "b": True,
    "f": 0.5,
    "s": "true!",
    "is": [1, 2],
    "bs": [True, False],
    "fs": [1, 2.5],
    "ss": ["a", "b"],
    "iss": [[1], [], [2, 3]],
}
ECHO = """\
n local.Echo 3 Ascend910B1
10 NCHW NC1HWC0 [ 1 20 4 4 ] [ 1 2 4 4 16 ]
1 ND ND [ 2 ] [ 2 ]
1 ND ND [ 2 3 ] [ 2 3 ] 7 ND ND [ ] [ ]
1 ND ND [ 2 3 ] [ 2 3 ]
[ 1.5 -2 ]
-7 1 0.5 true! [ 1 2 ] [ 1 0 ] [ 1 2.5 ] [ a b ] [ [ 1 ] [ ] [ 2 3 ] ]""".splitlines()


def lines_of(data):
    return [line.strip() for line in data.decode().splitlines()]


@pytest.fixture
def echo(build):
    return Registry(build.library("probe.cpp")).find("local.Echo")


@pytest.mark.parametrize("source", ["memory", "file"])
def test_a_tiling_sees_all_of_its_context(echo, tmp_path, source):
    values = np.array([1.5, -2], "float32")
    values.tofile(tmp_path / "values.bin")
    constant = values if source == "memory" else Argument(np.float32, [2], values=tmp_path / "values.bin")
    image = Argument("float16", (1, 20, 4, 4), "NCHW", (1, 2, 4, 4, 16), "NC1HWC0")
    inputs = [image, constant, [X, Argument("int64", ())]]
    tiling = echo.tile(inputs, [X], ATTRIBUTES, platform="Ascend910B1", node_name="n", opset=3)
    assert (lines_of(tiling.data), tiling.key, tiling.block_count, tiling.workspaces) == (
        ECHO,
        48,
        1,
        [10, 40],
    )


@pytest.mark.parametrize("constant", ["float32:2=1.5,-2", "float32:2=@values.bin", "values.npy"])
def test_so_it_does_from_the_command(build, command, constant):
    np.array([1.5, -2], "float32").tofile("values.bin")
    np.save("values.npy", np.array([1.5, -2], "float32"))
    flags = f"""-i float16:1x20x4x4:NCHW:1x2x4x4x16:NC1HWC0 -i {constant} -i float32:2x3 -i +int64:
        -o float32:2x3 -p Ascend910B1 --node-name n --opset 3 --compile-text 2 --json""".split()
    flags += [f"-a{name}={value if name == 's' else json.dumps(value)}" for name, value in ATTRIBUTES.items()]
    report = json.loads(command("tile", "local.Echo", "--library", build.library("probe.cpp"), *flags).stdout)
    assert (lines_of(bytes.fromhex(report["data"])), report["key"], report["workspaces"]) == (
        ECHO,
        96,
        [10, 40],
    )


def test_inputs_keep_their_index_when_one_is_left_out(echo):
    assert lines_of(echo.tile([None, None, X], [X]).data)[1:4] == ["", "", "1 ND ND [ 2 3 ] [ 2 3 ]"]


def test_parse_runs_alone(echo):
    info = echo.parse("5", "Ascend310P3")
    assert int.from_bytes(info, "little") == 40
    assert echo.tile([], [X], compile_info=info).key == 40
    with pytest.raises(rabbet.InternalError, match="stoll"):
        echo.parse("five")


def test_parse_is_optional(build):
    function = Registry(build.tiler(100)).find("local.Offset")
    assert (function.parse(), function.tile([X], [X]).block_count) == (b"", 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data_capacity": 8}, "9 bytes of tiling data exceed the capacity of 8"),
        ({"workspace_capacity": 1}, "exceed the capacity of 1"),
        ({"attributes": {"b": "true"}}, "'b' has the wrong type"),
        ({"attributes": {"i": None}}, "'i' cannot be None"),
        ({"inputs": [X, X]}, "elements of input 1 are not known"),
        ({"inputs": [Argument("float32", [2], values=b"abc")]}, "takes 8 bytes, not 3"),
        ({"inputs": [Argument("float32", [2], values="nowhere")]}, "No such file"),
        ({"inputs": [Argument("float32", [-1])]}, "not a possible shape"),
        ({"inputs": [Argument("float", [1])]}, "expected a dtype"),
        ({"platform": "Ascend9000"}, "one of host, .*Ascend910B1"),
    ],
)
def test_a_bad_context_is_refused(echo, arguments, message):
    with pytest.raises(rabbet.Error, match=message):
        echo.tile(**{"inputs": [], "outputs": [X], **arguments})


def test_the_command_tiles_a_built_in_operator(command):
    flags = ["TopK", "-ifloat32:64x4096", "-iint64:1=5", "-ofloat32:64x5", "-oint64:64x5", "-pzen5"]
    assert "key        0\nblocks     8\nworkspace  [262144, 262144] bytes" in command("tile", *flags).stdout
    assert "'Indices' is missing" in command("tile", *flags[:4], status=1).stderr
    assert "no package has the operator 'Add'" in command("tile", "Add", status=1).stderr


def test_each_chip_has_the_cores_and_buffer_that_cann_shows_a_tiling():
    seen = {
        name: (get_platform(name).cores, get_platform(name).ub_bytes)
        for name in platform_names()
        if "Ascend" in name
    }
    assert seen == {
        "Ascend310P3": (8, 262144),
        "Ascend310B1": (1, 253952),
        "Ascend910A": (32, 262144),
        "Ascend910B1": (48, 196352),
        "Ascend910B3": (40, 196352),
        "Ascend910B4": (40, 196352),
        "Ascend910_9391": (48, 196352),
        "Ascend950PR_9599": (72, 253952),
    }


def test_a_platform_is_a_value(echo):
    changed = get_platform("zen3")
    changed.cores = 3
    assert [echo.tile([], [X], platform=platform).key for platform in (changed, "zen3")] == [3, 8]


def test_a_chip_is_read_from_an_ini_file(tmp_path):
    (tmp_path / "chip.ini").write_text(f"\ufeff{CHIP.read_text()}long={'x' * 5000}\n", newline="\r\n")
    chip = get_platform(tmp_path / "chip.ini")
    assert (chip.name, chip.cores, chip.cube_cores, chip.l2_bytes) == ("Example1", 8, 4, 2**25)
    assert (chip.ub_bytes, chip.l1_bytes, chip.l0a_bytes, chip.l0b_bytes, chip.l0c_bytes) == (
        2**17 - 256,
        2**18 - 256,
        2**15,
        2**14,
        2**16,
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("131072", "128 KiB", "line 15: .* not '128 KiB'"),
        ("=Example1", "=", "no SoC_version"),
        ("vector_core_cnt=8", "", "counts no cores"),
    ],
)
def test_a_bad_ini_file_is_refused(tmp_path, old, new, message):
    (tmp_path / "chip.ini").write_text(CHIP.read_text().replace(old, new))
    with pytest.raises(rabbet.InvalidInputError, match=f"chip.ini.*{message}"):
        get_platform(tmp_path / "chip.ini")

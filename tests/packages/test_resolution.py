"""Which package serves an operator in a model. Many of these are faults that CANN's loaders have."""

import gc
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import rabbet
from package_trees import API, NATIVE, added_by, make_foreign, offset_model, truncate
from rabbet.tiling import Argument, Registry


@pytest.fixture
def a_and_b(tree, build):
    return tree.fill(a=build.vendor(), b=build.vendor(OFFSET=2, TILED=20))


def test_the_order_is_custom_path_then_vendors_then_pip_then_built_in(tree, build, monkeypatch, tmp_path):
    tree.install("../built-in", build.vendor(OFFSET=5))
    assert added_by() == 5

    tree.install(tmp_path / "site/acme/ops", build.vendor(OFFSET=4))
    (tmp_path / "site/acme/__init__.py").write_text("raise SystemExit")
    (record := tmp_path / "site/acme-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[rabbet.packages]\nacme = acme.ops\n")
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path / "site")])
    monkeypatch.setenv("RABBET_PIP_OPP_PATH", "")
    assert added_by() == 4

    tree.fill(a=build.vendor())
    assert added_by() == 1

    for offset in (4, 5):
        tree.install(tmp_path / f"custom{offset}", build.vendor(OFFSET=offset))
    monkeypatch.setenv("RABBET_CUSTOM_OPP_PATH", f"{tmp_path}/custom5/:{tmp_path}/custom4")
    assert added_by() == 5


def test_two_vendors_with_the_same_symbols_work_side_by_side(tree, a_and_b):
    first = offset_model()
    tree.prioritize("b", "a")
    second = offset_model()
    assert [added_by(model) for model in (first, second, first)] == [1, 22, 1]


def test_paths_are_read_when_a_model_is_loaded(tree, a_and_b, monkeypatch):
    before = offset_model()
    monkeypatch.setenv("RABBET_CUSTOM_OPP_PATH", str(tree.vendors / "b"))
    assert (added_by(before), added_by()) == (1, 22)


def test_a_warm_cache_follows_the_priority_and_a_rebuild(tree, build, a_and_b):
    def result():
        model = offset_model()
        y = model.run({"x": np.zeros(3, "float32")})["y"].tolist()
        model.wait()
        return y, model.stats()["disk_hits"]

    still_in_use = offset_model()
    assert [result(), result()] == [([1, 1, 1], 0), ([1, 1, 1], 1)]
    tree.prioritize("b", "a")
    assert result() == ([22, 22, 22], 0)
    tree.prioritize("a", "b")
    tree.install("a", build.vendor(OFFSET=3, DROPPED=1))
    assert [result(), result()] == [([3, 3], 0), ([3, 3], 1)]
    assert added_by(still_in_use) == 1


def test_a_vendor_overrides_a_standard_operator(tree, build):
    tree.fill(a=build.vendor(NAME='"Relu"'))
    assert (added_by(offset_model("Relu")), added_by(offset_model("Abs"))) == (1, 0)


def test_empty_entries_and_missing_vendors_are_skipped_and_reported(tree, a_and_b, monkeypatch, capfd):
    monkeypatch.chdir(tree.vendors / "a")  # Where an empty entry would lead.
    monkeypatch.setenv("RABBET_CUSTOM_OPP_PATH", ":")
    tree.prioritize("", "gone", "b")
    assert added_by() == 22
    log = capfd.readouterr().err
    assert log.count("an empty entry is skipped") == 2
    assert "vendors/gone': absent" in log


@pytest.mark.parametrize(
    "text",
    [
        "load_priority=b,a\r\n",
        "load_priority=b\r",
        'load_priority="b,a"',
        "\ufeffload_priority=b",
        " load_priority = b , a \n",
        "# load_priority=a\n\n[opp]\nload_priority=b # the fast one\nother=a\n",
    ],
)
def test_an_untidy_config_reads_as_a_clean_one(tree, a_and_b, text, capfd):
    tree.config.write_bytes(text.encode())
    assert added_by() == 22
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_config_as_windows_saves_it(tree, build, encoding, capfd):
    tree.fill(**{"société générale": build.vendor()})
    tree.config.write_bytes("\ufeffload_priority=société générale\r\n".encode(encoding))
    assert added_by() == 1
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"priority=b\na\n", "no load_priority key"),
        ("load_priority=a".encode("utf-16-le"), "neither UTF-8, nor UTF-16 with a byte-order mark"),
        ("load_priority=a".encode("utf-16")[:-1], "not valid UTF-16"),
        (b"load_priority=a\nload_priority=b", "lines 1 and 2"),
    ],
)
def test_without_one_clear_priority_there_are_no_vendors(tree, a_and_b, contents, message, capfd):
    tree.config.write_bytes(contents)
    with pytest.raises(rabbet.UnsupportedError, match=r"local\.Offset"):
        offset_model()
    assert message in capfd.readouterr().err


def test_one_package_serves_all_phases(tree, build, capfd):
    tree.fill(a=build.tiler(100), b=build.vendor())
    assert added_by() == 1
    assert "missing phase" in capfd.readouterr().err


def test_a_tiling_library_replaces_only_a_tiling_of_its_version(tree, build, capfd):
    tree.fill(b=build.vendor())
    tree.prioritize("a", "b")
    tree.install("a", build.tiler(100), "op_tiling/liboptiling.so")
    assert added_by() == 101
    tree.install("a", build.tiler(100, version=2), "op_tiling/liboptiling.so")
    assert added_by() == 1
    assert "has version 2, and the kernels of 'b' read version 1" in capfd.readouterr().err


def test_a_tiling_library_below_the_winner_is_not_used(tree, build):
    tree.fill(a=build.vendor())
    tree.prioritize("a", "b")
    tree.install("b", build.tiler(100), "op_tiling/liboptiling.so")
    assert added_by() == 1


def test_a_built_in_operator_takes_a_tiling_library_too(tree, build):
    tree.prioritize("a")
    tree.install("a", build.tiler(100, "TopK"), "op_tiling/liboptiling.so")
    assert [Registry().find(name).package for name in ("TopK", "Unique")] == ["a", "built-in"]


def test_the_first_tiling_library_that_exists_is_used(tree, build):
    tree.fill(a=build.vendor())
    (tree.vendors / "a/op_master" / NATIVE).mkdir(parents=True)
    last_first = [
        "op_tiling/liboptiling.so",
        "op_tiling/libcust_opmaster_rt2.0.so",
        f"op_tiling/{NATIVE}/liboptiling.so",
        f"op_tiling/{NATIVE}/libcust_opmaster_rt2.0.so",
        "op_master/libopmaster.so",
        f"op_master/{NATIVE}/libopmaster.so",
    ]
    for position, place in enumerate(last_first):
        added = 100 * (1 + position % 2)
        tree.install("a", build.tiler(added), place)
        assert added_by() == 1 + added


def test_a_dependency_does_not_lend_its_entry_point(tree, build, capfd):
    inner = build.vendor("-Wl,-soname,libinner.so")
    tree.fill(
        a=build.library("aclnn.c", "-Wl,--no-as-needed,-rpath,$ORIGIN", inner), b=build.vendor(OFFSET=4)
    )
    tree.install("a", inner, "op_api/lib/libinner.so")
    assert added_by() == 4
    assert "no manifest" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (truncate, "truncated"),
        (make_foreign, "wrong architecture"),
        (lambda path: path.write_bytes(b""), "truncated"),
        (lambda path: path.write_text("<html>"), "not an ELF file"),
        (lambda path: path.write_text("version https://git-lfs.github.com/spec/v1\n"), "a Git LFS pointer"),
        (lambda path: path.unlink() or path.symlink_to("nowhere"), "No such file"),
        ({"ABI": 2}, "ABI too new"),
        ({"DEPENDS": 1}, "undefined symbol: dependency"),
        ({"ONLY_TILING": 1}, "lacks a shape function"),
        ({"MANIFEST": "RABBET_SERVES(NAME,2)"}, "lacks the manifest's tiling version"),
        ({"MANIFEST": 'RABBET_SERVES(NAME,1)RABBET_SERVES("Other",1)'}, "Other is in its manifest"),
        ("libgone.so", "libgone.so: cannot open shared object file"),
    ],
)
def test_a_broken_library_does_not_yield_to_the_next(tree, build, a_and_b, fault, reason):
    if callable(fault):
        fault(a_and_b[0])
    else:
        tree.install(
            "a", build.vendor(**fault) if isinstance(fault, dict) else build.vendor(*build.needing(fault)[1])
        )
    with pytest.raises(rabbet.UnsupportedError, match=f"vendors/a/{API}.*{reason}"):
        offset_model()
    tree.prioritize("b", "a")
    assert added_by() == 22


def test_a_broken_library_stops_only_the_operators_in_its_manifest(a_and_b):
    truncate(a_and_b[0])
    assert added_by(offset_model("Abs")) == 0


def test_a_library_is_opened_on_first_need_once_and_closed_by_its_last_user(a_and_b, events):
    gc.collect()
    before = len(events())
    offset_model("Abs")
    registry = Registry()
    assert events()[before:] == []
    with ThreadPoolExecutor(4) as pool:
        functions = list(pool.map(registry.find, ["local.Offset"] * 8))
    del registry
    x = Argument("float32", [4])
    assert functions[0].tile([x], [x]).block_count == 3
    assert events()[before:] == ["open 1"]
    del functions
    assert events()[before:] == ["open 1", "close 1"]

"""The disk cache never gives wrong code, whatever has happened to it."""

import os
import shutil
import signal
import stat
import time

import numpy as np
import onnx
import pytest

import rabbet
from arrays import noise
from jit.checked import Checked
from jit.layer import check, layer
from jit.scripts import finish, start

NOBODY = 65534


def served(file, ranks=(2,), seed=0, **options):
    """Loads and checks the model, and returns how many variants it compiled, and how many it found."""
    model = rabbet.load(file, **options)
    for rank in ranks:
        check(model, rank, seed=seed)
    model.wait()
    return model.stats()["compiles"], model.stats()["disk_hits"]


def files_in(cache):
    return sorted(cache.glob("*/*"))


def test_a_warm_start_compiles_nothing_and_variants_share_their_weights(file, cache):
    assert served(file, (2, 3)) == (2, 0)
    assert served(file, (3, 2, 4), threads=1) == (1, 2)
    assert served(file.read_bytes(), (4,), threads=3) == (0, 1)
    assert sorted(path.suffix for path in files_in(cache)) == ["", *[".variant"] * 3, ".weights"]


def test_slices_branches_and_loops_come_back_from_disk():
    text = """
        g (int64 trips, float[n] x) => (float[] y) <float nil = {0}> {
            y = Loop(trips, "", x) <body = step (int64 i, bool on, float[] v) => (bool still, float[] next) {
                still = Identity(on)  total = ReduceSum(v)  c = Greater(total, nil)
                next = If(c) <
                    then_branch = a () => (float[] r) { m = Less(v, total)  k = Compress(v, m)  r = Neg(k) },
                    else_branch = b () => (float[] r) { r = Exp(v) }>
            }>
        }"""
    cold, warm = Checked(text), Checked(text)
    for checked in (cold, warm):
        checked(trips=6, x=noise(40))
        checked.model.wait()
    assert warm.counts("disk_hits", "compiles") == cold.counts("compiles", "disk_hits")
    assert warm.model.explain() == cold.model.explain()


def test_an_evicted_variant_comes_back_from_disk(file):
    model = rabbet.load(file, max_variants=1)
    for rank in (2, 3, 2, 3):
        check(model, rank).wait()
    assert model.stats().items() >= {"compiles": 2, "disk_hits": 2, "evictions": 3}.items()


def test_where_the_cache_is(file, tmp_path, monkeypatch):
    def folders_after(**options):
        served(file, **options)
        return {str(label.parents[1].relative_to(tmp_path)) for label in tmp_path.rglob("label")}

    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("RABBET_CACHE_DIR", "off")
    assert folders_after() == set()
    monkeypatch.setenv("RABBET_CACHE_DIR", "named")
    assert folders_after(cache_dir="") == set()
    assert folders_after(cache_dir=tmp_path / "{given} é") == {"{given} é"}
    assert "named" in folders_after()
    monkeypatch.delenv("RABBET_CACHE_DIR")
    assert "home/.cache/rabbet" in folders_after()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    assert "xdg/rabbet" in folders_after()


@pytest.mark.parametrize("external", [False, True])
def test_new_weights_at_the_same_path(file, external):
    for seed, expected in [(1, (1, 0)), (2, (1, 0)), (1, (0, 1))]:
        file.with_name("w.bin").unlink(missing_ok=True)
        onnx.save(layer(seed), file, save_as_external_data=external, location="w.bin")
        for path in file.parent.glob("*.*"):
            os.utime(path, (0, 0))
        assert served(file, seed=seed) == expected


def test_each_target_has_its_own_code(file):
    assert served(file, target="avx2") == (1, 0)
    assert served(file, target="avx512") == (1, 0)
    assert served(file, target="avx2") == (0, 1)


def flipped(contents):
    for position in [0, -1, *np.random.default_rng(0).integers(len(contents), size=6)]:
        damaged = bytearray(contents)
        damaged[position] ^= 0x10
        yield damaged


@pytest.mark.parametrize("suffix", [".variant", ".weights"])
def test_a_damaged_entry_is_compiled_again_and_repaired(file, cache, suffix):
    served(file)
    (entry,) = cache.glob(f"*/*{suffix}")
    intact = entry.read_bytes()
    for damaged in [*flipped(intact), b"", intact[:5], intact[:-1], intact + b"\0"]:
        entry.write_bytes(damaged)
        assert served(file) == (1, 0)
        assert served(file) == (0, 1)


def test_one_run_repairs_a_cache_in_which_every_file_is_damaged(file, cache, command):
    served(file)
    for entry in files_in(cache):
        entry.write_bytes(next(flipped(entry.read_bytes())))
    assert served(file) == (1, 0)
    command("cache", "verify")


def test_entries_of_another_model_are_not_used(file, cache):
    served(file)
    (theirs,) = cache.iterdir()
    onnx.save(layer(1), file)
    served(file, seed=1)
    (ours,) = set(cache.iterdir()) - {theirs}
    shutil.copytree(theirs, ours, dirs_exist_ok=True)
    assert served(file, seed=1) == (1, 0)


def test_the_cache_is_private_under_any_umask(file, cache):
    finish(start("os.umask(0); check(rabbet.load('m.onnx'))"))
    modes = {stat.S_IMODE(path.stat().st_mode) for path in [cache, *cache.rglob("*")]}
    assert modes == {0o700, 0o600}


@pytest.mark.parametrize("mode", [0o770, 0o707, 0o1777])
@pytest.mark.parametrize("depth", [0, 1])
def test_a_folder_that_others_can_write_to_is_not_trusted(file, cache, capfd, mode, depth):
    served(file)
    before = files_in(cache)
    before[0].parents[depth].chmod(mode)
    assert served(file, (2, 3)) == (2, 0)
    assert capfd.readouterr().err.count("other users can write to it") == 1
    assert files_in(cache) == before


@pytest.mark.parametrize(("level", "warnings"), [("off", 0), ("warn", 1), ("WARNINGS", 1)])
def test_only_off_hides_a_warning(file, cache, capfd, monkeypatch, level, warnings):
    monkeypatch.setenv("RABBET_LOG", level)
    cache.mkdir()
    cache.chmod(0o777)
    served(file)
    assert capfd.readouterr().err.count("other users") == warnings


@pytest.mark.parametrize("suffix", [".variant", ".weights"])
def test_a_file_that_others_can_write_to_is_not_trusted(file, cache, suffix):
    served(file)
    next(cache.glob(f"*/*{suffix}")).chmod(0o666)
    assert served(file) == (1, 0)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_another_users_folder_is_not_trusted(file, cache):
    served(file)
    os.chown(cache, NOBODY, NOBODY)
    assert served(file) == (1, 0)


def test_a_read_only_copy_serves_and_warns_once_of_what_it_lacks(file, cache):
    served(file)
    shipped = shutil.copytree(cache, file.with_name("shipped"))
    for path in [file, shipped, *shipped.rglob("*")]:
        path.chmod(0o555)
    # Root can write anywhere, until it drops its capabilities.
    output, errors = finish(
        start("""
        import ctypes
        assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0
        model = rabbet.load("m.onnx", cache_dir="shipped")
        for rank in (2, 3, 4):
            check(model, rank)
        print(model.stats()["disk_hits"])
        """)
    )
    assert output == "1\n"
    assert [line.endswith("Permission denied") for line in errors.splitlines()] == [True]


@pytest.mark.parametrize("room", [0, 1000])
def test_a_full_disk_costs_one_warning_and_leaves_no_part_of_a_file(file, cache, command, room):
    _, errors = finish(
        start(f"""
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))
        model = rabbet.load("m.onnx")
        for rank in (2, 3, 4):
            check(model, rank)
        """)
    )
    assert ["cannot write the cache" in line for line in errors.splitlines()] == [True]
    assert {path.name for path in files_in(cache)} <= {"label"}
    assert served(file) == (1, 0)
    command("cache", "verify")


@pytest.mark.parametrize("files_begun", [1, 2, 3, 5])
def test_a_process_that_is_killed_as_it_writes(file, cache, command, files_begun):
    process = start("""
        model = rabbet.load("m.onnx")
        for rank in range(2, 8):
            check(model, rank)
        signal.pause()
    """)
    while process.poll() is None and len(files_in(cache)) < files_begun:
        time.sleep(1e-4)
    process.kill()
    finish(process, status=-signal.SIGKILL)
    command("cache", "verify")
    assert sum(served(file, range(2, 8))) == 6
    assert served(file, range(2, 8)) == (0, 6)


def test_four_processes_race(file, cache, command):
    script = """
        model = rabbet.load("m.onnx", max_variants=2)
        for rank in [2 + (i + {}) % 5 for i in range(40)]:
            check(model, rank)
    """
    for process in [start(script.format(offset)) for offset in (0, 0, 1, 3)]:
        assert finish(process) == ("", "")
    command("cache", "verify")
    assert served(file, range(2, 7)) == (0, 5)
    assert not list(cache.glob("*/draft-*"))


def test_a_model_outlives_the_removal_of_its_cache(file, cache):
    served(file)
    model = check(rabbet.load(file))
    shutil.rmtree(cache)
    check(check(model, 2), 3).wait()
    assert served(file, (3,)) == (0, 1)

import json
import os
from pathlib import Path

import onnx
import pytest

from jit.layer import layer


@pytest.fixture
def report(command):
    """Caches three models, 0.onnx first, and gives a function that asks about them."""

    def ask(*words, **options):
        (only,) = json.loads(command("cache", *words, "--json", **options).stdout).values()
        return only

    for seed in range(3):
        onnx.save(layer(seed), f"{seed}.onnx")
        command("compile", f"{seed}.onnx", "--shape", "2x64", "--shape", "2x2x64", "--target", "avx2")
        os.utime(ask("list")[0]["folder"], (seed, seed))
    return ask


def names(models):
    return [Path(model["model"]).stem for model in models]


def test_list(report, command):
    models = report("list")
    assert names(models) == ["2", "1", "0"]
    assert models[0] == {
        "model": str(Path("2.onnx").absolute()),
        "target": "avx2",
        "variants": 2,
        "bytes": sum(file.stat().st_size for file in Path(models[0]["folder"]).iterdir()),
        "last_used": "1970-01-01T00:00:02Z",
        "folder": models[0]["folder"],
    }
    lines = command("cache", "list").stdout.splitlines()
    assert lines[1].split()[-3:] == ["2", "avx2", models[0]["model"]]
    assert lines[-1].startswith("3 cached, ")


def test_a_cache_that_does_not_exist_is_empty(command):
    assert command("cache", "list", "--cache-dir", "nowhere").stdout == "0 cached, 0.00 MiB\n"


def test_verify_names_the_damaged_files_and_fails(report, command, cache):
    assert report("verify") == []
    damaged = next(cache.glob("*/*.weights"))
    damaged.write_bytes(b"x" + damaged.read_bytes())
    assert report("verify", status=1) == [str(damaged)]
    assert command("cache", "verify", status=1).stdout == f"{damaged}\n"


def test_prune_removes_the_least_recently_used(report, command):
    command("run", "0.onnx", "--shape", "2x64", "--target", "avx2")
    room = sum(model["bytes"] for model in report("list")) - 1
    assert report("prune") == []
    assert names(report("prune", "--max-size", str(room))) == ["1"]
    assert names(report("prune", "--max-size", "1KB")) == ["0", "2"]


def test_prune_removes_old_drafts_and_no_file_of_the_users(report, cache):
    folder = Path(report("list")[0]["folder"])
    for file in [cache / "notes.txt", folder / "notes.txt", folder / "draft-old", folder / "draft-new"]:
        file.write_text("text")
    os.utime(folder / "draft-old", (0, 0))
    report("prune")
    assert [file.name for file in folder.glob("draft-*")] == ["draft-new"]
    assert len(report("prune", "--max-size", "0")) == 3
    assert set(cache.rglob("*")) == {folder, cache / "notes.txt", folder / "notes.txt"}


@pytest.mark.parametrize("size", ["much", "-1", "5 parsecs"])
def test_a_size_that_makes_no_sense_removes_nothing(report, command, size):
    command("cache", "prune", f"--max-size={size}", status=2)
    assert len(report("list")) == 3

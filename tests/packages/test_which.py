"""`rabbet which` and `rabbet packages`, for Rabbet's packages and for a CANN installation."""

import json
import os
import random
import subprocess

import pytest

from folders import BUILD
from package_trees import NATIVE, make_foreign, reasons, truncate, which


def test_names_the_winner_and_why_each_other_lost_and_runs_no_code(tree, build, command, events):
    good = build.vendor()
    needed, flags = build.needing("libgone.so")
    part, first, second, cut, foreign, needy, new = tree.fill(
        part=build.tiler(100),
        first=good,
        second=good,
        cut=good,
        foreign=good,
        needy=build.vendor(*flags),
        new=build.vendor(ABI=2),
    )
    tree.config.write_text(tree.config.read_text().strip() + ",gone")
    unlisted = tree.install("unlisted", good)
    tiling = tree.install("first", build.tiler(100), "op_tiling/liboptiling.so")
    truncate(cut)
    make_foreign(foreign)

    report = which(command, "local.Offset")
    assert (report["winner"], report["tiling"], report["shadowed"]) == (
        str(first),
        str(tiling),
        [str(second)],
    )
    assert {path: reason.split(":")[0] for path, reason in reasons(report).items()} == {
        str(tree.vendors / "gone"): "absent",
        str(part): "missing phase",
        str(cut): "truncated",
        str(foreign): "wrong architecture",
        str(needy): "missing dependency",
        str(new): "ABI too new",
        str(unlisted): "unlisted vendor",
    }
    text = command("which", "Offset").stdout
    assert text.startswith(f"local.Offset: {first}\n")
    assert "mend: add unlisted to load_priority" in text
    tree.install("needy", needed, "op_api/lib/libgone.so")
    assert str(needy) in which(command, "local.Offset")["shadowed"]
    command("packages")
    assert "open" not in "".join(events())


def test_rabbet_serves_its_own_operators_unless_a_vendor_does(tree, build, command):
    (vendor,) = tree.fill(a=build.vendor(NAME='"Relu"'))
    library = str((BUILD / "librabbet.so").resolve())
    assert {which(command, name)["winner"] for name in ["Add", "TopK", "If", "com.microsoft.Gelu"]} == {
        library
    }
    report = which(command, "Relu")
    assert (report["winner"], report["shadowed"], report["problems"]) == (str(vendor), [library], [])
    assert which(command, "Nothing", status=1)["winner"] is None


def test_nothing_wins_behind_a_broken_library(tree, build, command):
    broken, good = tree.fill(a=build.vendor(), b=build.vendor())
    truncate(broken)
    report = which(command, "local.Offset", status=1)
    assert (report["winner"], report["shadowed"]) == (None, [str(good)])


def test_damaged_libraries_are_reported_without_a_crash(tree, build, command):
    whole = build.vendor().read_bytes()
    generator = random.Random(0)
    for path in tree.fill(**{f"v{i}": build.vendor() for i in range(300)}):
        contents = bytearray(whole)
        for _ in range(30):
            contents[generator.randrange(-2000, 2000)] = generator.choice([0, 1, 127, 255])
        path.write_bytes(contents)
    report = json.loads(command("packages", "--json").stdout)
    assert len(report["packages"]) == 302
    assert len(report["problems"]) > 100


BUILT_IN = [
    *[
        "NonMaxSuppression",
        "RegexFullMatch",
        "StringConcat",
        "StringNormalizer",
        "TfIdfVectorizer",
        "TopK",
        "Unique",
    ],
    *[f"rabbet.String{name}" for name in ["Cast", "CastLike", "Equal", "SplitCounts", "SplitParts"]],
]


def test_packages_are_listed_in_order(tree, build, command):
    tree.fill(b=build.vendor(), a=build.vendor(NAME='"Relu"'))
    tree.install("a", build.tiler(100), "op_tiling/liboptiling.so")
    listed = json.loads(command("packages", "--json").stdout)["packages"]
    assert [(each["name"], each["operators"], each["tilings"]) for each in listed[:-1]] == [
        ("b", ["local.Offset"], []),
        ("a", ["Relu"], ["local.Offset"]),
        ("built-in", BUILT_IN, []),
    ]
    assert listed[-1]["name"] == "mpi"


@pytest.fixture
def client(build):
    program = build("aclnn_client.cpp", f"-L{BUILD}", "-lrabbet_packages", f"-Wl,-rpath,{BUILD}")
    assert "LLVM" not in subprocess.check_output(["ldd", program], text=True)
    return lambda name="aclnnFoo": subprocess.check_output([program, name], text=True).strip()


def dissent(command, status=0):
    report = which(command, "--cann", "aclnnFoo", status=status)
    return {each["loader"]: " ".join([each["outcome"], *each["causes"]]) for each in report["disagreements"]}


def test_a_clean_cann_tree_has_no_problem_and_no_dissent(cann, build, command, client):
    a, b = cann.fill(a=build.aclnn(1), b=build.aclnn(2))
    tiling = cann.install(
        "a", build.aclnn(1), f"op_impl/ai_core/tbe/op_tiling/{NATIVE}/libcust_opmaster_rt2.0.so"
    )
    report = which(command, "--cann", "aclnnFooGetWorkspaceSize")
    assert [report[key] for key in ("winner", "tiling", "shadowed", "problems", "disagreements")] == [
        str(a),
        str(tiling),
        [str(b)],
        [],
        [],
    ]
    assert (client(), client("aclnnBar")) == ("1 1", "none")
    assert "aclnnFoo\n" in command("packages", "--cann").stdout


def test_both_phases_come_from_one_vendor(cann, build, command, client):
    a, b = cann.fill(a=build.library("aclnn.c", SECOND=1), b=build.aclnn(2))
    assert client() == "2 2"
    assert "lacks aclnnFooGetWorkspaceSize" in reasons(which(command, "--cann", "aclnnFoo"))[str(a)]
    assert f"first phase from '{b}' and the second from '{a}'" in dissent(command)["torch_npu"]


def test_only_a_librarys_own_exports_count(cann, build, command, client):
    needed, flags = build.needing("libinner.so", FIRST=9, SECOND=9)
    cann.fill(a=build.library("aclnn.c", *flags), b=build.aclnn(2))
    cann.install("a", needed, "op_api/lib/libinner.so")
    assert client() == "2 2"
    assert "dlsym also searches" in dissent(command)["MindIE"]


def test_a_broken_cann_library_is_an_error_that_canns_loaders_hide(cann, build, command, client):
    _, b = cann.fill(
        a=build.library("aclnn.c", *build.needing("libgone.so")[1], FIRST=1, SECOND=1), b=build.aclnn(2)
    )
    assert "libgone.so: cannot open shared object file" in client()
    assert f"would take it from '{b}' it silently passes over" in dissent(command, status=1)["torch_npu"]


@pytest.mark.parametrize(
    ("config", "loaders", "status"),
    [
        ("load_priority=a\r\n", ["torch_npu", "MindIE"], 0),
        ("load_priority= a\n", ["torch_npu", "MindIE"], 0),
        ("# vendors\nload_priority=a\n", ["GE"], 0),
        ("a\n", ["torch_npu", "MindIE"], 1),
    ],
)
def test_canns_loaders_read_the_config_in_their_own_ways(cann, build, command, config, loaders, status):
    cann.fill(a=build.aclnn(1))
    cann.config.write_bytes(config.encode())
    dissenters = dissent(command, status)
    assert list(dissenters) == loaders
    assert all("reads the vendors in config.ini as" in text for text in dissenters.values())


def test_mindie_knows_only_one_built_in_library(cann, build, command, client, monkeypatch):
    monkeypatch.setenv("ASCEND_HOME_PATH", str(cann.root))
    cann.install("..", build.aclnn(1), "lib64/libopapi_nn.so")
    cann.install("..", build.aclnn(2), "lib64/libopapi.so")
    assert client() == "1 1"
    assert list(dissent(command)) == ["MindIE"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_torch_npu_skips_another_users_library(cann, build, command):
    a, _ = cann.fill(a=build.aclnn(1), b=build.aclnn(2))
    os.chown(a, 12345, -1)
    assert list(dissent(command)) == ["torch_npu"]

"""Real shared libraries, and trees of packages that hold them."""

import json
import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np

from folders import ROOT
from text_models import load

SOURCES = ROOT / "tests/packages/libraries"
API = "op_api/lib/libcust_opapi.so"
NATIVE = f"lib/linux/{platform.machine()}"


class Compiler:
    """Builds each library once."""

    def __init__(self, folder):
        self.folder = folder
        self.built = {}

    def __call__(self, source, *flags, **macros):
        defines = (f"-D{name}={value}" for name, value in macros.items())
        compiler = ["cc", "-std=c99", "-pedantic"] if source.endswith(".c") else ["c++", "-std=c++20"]
        line = (
            *compiler,
            "-Wall",
            "-Wextra",
            "-Werror",
            f"-I{ROOT}/include",
            *defines,
            SOURCES / source,
            *flags,
        )
        if line not in self.built:
            output = self.folder / f"built{len(self.built)}"
            subprocess.run([*line, "-o", output], check=True)
            self.built[line] = output
        return self.built[line]

    def library(self, source, *flags, **macros):
        return self(source, "-shared", "-fPIC", *flags, **macros)

    def vendor(self, *flags, **macros):
        return self.library("vendor.c", *flags, **macros)

    def tiler(self, added, name="local.Offset", version=1):
        manifest = "RABBET_TILES(NAME,VERSION)"
        return self.vendor(ONLY_TILING=1, MANIFEST=manifest, TILED=added, NAME=f'"{name}"', VERSION=version)

    def aclnn(self, number):
        return self.library("aclnn.c", FIRST=number, SECOND=number)

    def needing(self, name, **macros):
        """A library that is called `name`, and the flags that make another depend on it."""
        needed = self.library("aclnn.c", f"-Wl,-soname,{name}", **macros)
        return needed, ["-Wl,--no-as-needed,-rpath,$ORIGIN", needed]


class Tree:
    """An OPP_PATH. Each vendor's folder also suits CUSTOM_OPP_PATH."""

    def __init__(self, root):
        self.root = root
        self.vendors = root / "vendors"
        self.config = self.vendors / "config.ini"
        self.vendors.mkdir(parents=True)
        self.prioritize()

    def prioritize(self, *names):
        self.config.write_text(f"load_priority={','.join(names)}\n")

    def install(self, vendor, library, place=API):
        """Replaces the file, as a linker or an installer does."""
        path = self.vendors / vendor / place
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        return Path(shutil.copy(library, path))

    def fill(self, **libraries):
        self.prioritize(*libraries)
        return [self.install(vendor, library) for vendor, library in libraries.items()]


def truncate(path):
    path.write_bytes(path.read_bytes()[:6000])


def make_foreign(path):
    """Marks the library as one for s390."""
    contents = bytearray(path.read_bytes())
    contents[18] = 22
    path.write_bytes(contents)


def offset_model(operator="local.Offset"):
    return load(f"g (float[n] x) => (float[m] y) {{ [subject] y = {operator}(x) }}", threads=2)


def added_by(model=None):
    return (model or offset_model()).run({"x": np.zeros(8, "float32")})["y"][0]


def which(command, *arguments, status=0):
    return json.loads(command("which", "--json", *arguments, status=status).stdout)


def reasons(report):
    return {problem["path"]: problem["reason"] for problem in report["problems"]}

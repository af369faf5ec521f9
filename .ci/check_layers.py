"""Checks that includes point one way: `check_layers.py FILE...`, from the top of the repository.

The layers are the rabbet_layer lines of CMakeLists.txt, in order. Any other folder of src is a shell, which
may include every layer.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^/>"]+)/')
LAYERS = re.findall(r"^rabbet_layer\((\w+)", Path("CMakeLists.txt").read_text(), re.MULTILINE)
FOLDERS = {folder.name for folder in Path("src").iterdir()}


def allowed_folders(file: Path) -> set[str]:
    match file.parts:
        case ("src", layer, *_) if layer in LAYERS:
            return set(LAYERS[: LAYERS.index(layer) + 1])
        case ("src", shell, *_):
            return {*LAYERS, shell}
        case ("include" | "plugins" | "examples", *_):
            return set()
        case _:
            return FOLDERS


def faults(file: Path) -> Iterator[str]:
    for number, line in enumerate(file.read_text().splitlines(), start=1):
        if not (include := INCLUDE.match(line)):
            continue
        if include[1] == "..":
            yield f"{file}:{number}: name the header from src or include, not through '..'"
        elif include[1] in ("llvm", "llvm-c") and not file.is_relative_to("src/codegen"):
            yield f"{file}:{number}: only src/codegen may include LLVM"
        elif include[1] in FOLDERS - allowed_folders(file):
            yield f"{file}:{number}: {file.parent} may not include src/{include[1]}"


if __name__ == "__main__":
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in faults(Path(name))) or None)

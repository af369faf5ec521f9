"""What pip has installed: operator packages, and Rabbet's own headers and libraries."""

import functools
import importlib.metadata
import importlib.util
import os
import sys
import warnings
from pathlib import Path

_GROUP = "rabbet.packages"
_VARIABLE = "RABBET_PIP_OPP_PATH"


def get_include() -> str:
    """The folder that holds rabbet/rabbet.hpp and the other headers."""
    return str(Path(__file__).with_name("include"))


def get_library_dir() -> str:
    """The folder that holds librabbet.so and librabbet_packages.so."""
    return str(Path(__file__).parent)


def _folders_of(entry: importlib.metadata.EntryPoint) -> list[str]:
    """Found from the top-level module, so that nothing is imported."""
    top, *rest = entry.module.split(".")
    spec = importlib.util.find_spec(top)
    places = spec.submodule_search_locations if spec else None
    folders = [Path(place, *rest) for place in places or []]
    # An editable install has two, and the one with the sources has no library.
    built = [str(folder) for folder in folders if any(folder.glob("op_*"))]
    if not built:
        warnings.warn(f"the package {entry.name!r} has no library in its module {entry.module}", stacklevel=1)
    return built


def _state_of_sys_path() -> tuple[tuple[Path, int], ...]:
    return tuple(
        (place, place.stat().st_mtime_ns) for place in map(Path, sys.path) if os.access(place, os.R_OK)
    )


@functools.lru_cache(maxsize=1)
def _search(_state: tuple[tuple[Path, int], ...]) -> str:
    entries = sorted(importlib.metadata.entry_points(group=_GROUP), key=lambda entry: entry.name)
    return ":".join(folder for entry in entries for folder in _folders_of(entry))


def announce_packages() -> None:
    """Tells the engine, and any command started from here, the folders of the entry points.

    A search takes milliseconds, so it is repeated only after a folder of sys.path has changed.
    """
    folders = _search(_state_of_sys_path())
    if folders != os.environ.get(_VARIABLE, ""):
        os.environ[_VARIABLE] = folders


_search(_state_of_sys_path())  # So that the first load does not wait for it.

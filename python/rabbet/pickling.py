"""A model is pickled as what loads it again. Its compiled code travels through the disk cache."""

from collections.abc import Callable
from pathlib import Path

from rabbet import _native
from rabbet.installed import announce_packages

_Arguments = tuple[bytes | Path, dict[str, object]]
_OPTIONS = [name for name, member in vars(_native.Options).items() if isinstance(member, property)]


def restore(source: bytes | Path, values: dict[str, object]) -> _native.Model:
    options = _native.Options()
    for name, value in values.items():
        setattr(options, name, value)
    announce_packages()
    return (
        _native.load_bytes(source, options)
        if isinstance(source, bytes)
        else _native.load_file(source, options)
    )


def reduce(model: _native.Model) -> tuple[Callable[..., _native.Model], _Arguments]:
    source, options = _native.origin_of(model)
    values = {name: getattr(options, name) for name in _OPTIONS}
    if options.cache_dir == Path():  # No cache. A folder would be absolute.
        values["cache_dir"] = ""
    return restore, (source, {name: value for name, value in values.items() if value is not None})

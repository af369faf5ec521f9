"""What `explain` says of a model that has run."""

import re


def kernels(model):
    """The chain and the kind of each."""
    return re.findall(r"chain (\d+) +(\w+)", model.explain())


def arena_bytes(model):
    return int(re.search(r"arena of (\d+) bytes", model.explain())[1])

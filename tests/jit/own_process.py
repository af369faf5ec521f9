"""What a script asks of, and does to, the process that it runs in."""

import os
import resource
import signal
from pathlib import Path


def _name_of(task):
    try:
        return (task / "comm").read_text()
    except (FileNotFoundError, ProcessLookupError):  # The thread has just ended.
        return None


def helpers():
    """The team's threads, as their folders in /proc."""
    return [task for task in Path("/proc/self/task").iterdir() if _name_of(task) == "rabbet\n"]


def _mapped_and_resident_bytes():
    return [int(pages) * resource.getpagesize() for pages in Path("/proc/self/statm").read_text().split()[:2]]


def resident_mib():
    return _mapped_and_resident_bytes()[1] / 2**20


def leave_free(mib):
    limit = _mapped_and_resident_bytes()[0] + int(mib * 2**20)
    resource.setrlimit(resource.RLIMIT_AS, (limit, resource.RLIM_INFINITY))


def in_a_child(work):
    if (child := os.fork()) == 0:
        signal.alarm(200)
        try:
            work()
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0

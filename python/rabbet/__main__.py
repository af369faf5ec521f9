"""Starts the `rabbet` command that is in the wheel, with the packages that pip has installed."""

import os
import sys
from pathlib import Path

from rabbet.installed import announce_packages


def main() -> None:
    announce_packages()
    command = str(Path(__file__).with_name("bin") / "rabbet")
    os.execv(command, [command, *sys.argv[1:]])


if __name__ == "__main__":
    main()

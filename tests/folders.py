from pathlib import Path

ROOT = Path(__file__).parents[1]
BUILD = ROOT / "build/dev"
COMMAND = BUILD / "bin/rabbet"

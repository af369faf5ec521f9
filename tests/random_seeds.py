import os


def seeds(usual_count):
    """RABBET_TEST_SEEDS=FIRST:END asks for others."""
    return range(*map(int, os.environ.get("RABBET_TEST_SEEDS", f"0:{usual_count}").split(":")))

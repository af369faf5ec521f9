import subprocess


def run_program(*command, status=0, stderr=subprocess.PIPE, **options):
    """Checks its exit status, and returns the finished process."""
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=stderr, text=True, errors="replace", **options
    )
    assert done.returncode == status, f"{done.stdout}{done.stderr}"
    return done

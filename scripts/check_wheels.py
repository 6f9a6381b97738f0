"""Checks that the locks install from wheels alone, on each system and Python that is supported."""

import os
import subprocess
import sys
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROJECT = str(ROOT / "pyproject.toml")
# What each lock must satisfy.
LOCKS = {"requirements.txt": [PROJECT], "requirements-dev.txt": [PROJECT, "--extra=dev"]}
PYTHONS = "3.11", "3.12", "3.13", "3.14"
SYSTEMS = (
    "x86_64-pc-windows-msvc",
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
    "x86_64-manylinux_2_28",
)


def complaint(lock: Path, system: str, python: str, *needs: str) -> str | None:
    """Also if the lock leaves out something that is needed there, which would then be unpinned."""
    command = [sys.executable, "-m", "uv", "pip", "compile", str(lock), "--only-binary=:all:"]
    command += ["--python-platform", system, "--python-version", python, "--python", sys.executable]
    result = subprocess.run(
        [*command, *needs, "--no-header", "--no-annotate", "--color=never"],
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if result.returncode:
        return result.stderr.strip()
    pins = lock.read_text(encoding="utf-8").split()
    unpinned = [pin for pin in result.stdout.split() if pin not in pins]
    return f"it lacks {', '.join(unpinned)}" if unpinned else None


def main() -> int:
    cases, failures = list(product(LOCKS, SYSTEMS, PYTHONS)), 0
    for lock, system, python in cases:
        if said := complaint(ROOT / lock, system, python, *LOCKS[lock]):
            print(f"{lock} on {system} with Python {python}: {said}")
            failures += 1
    print(f"{len(cases) - failures} of {len(cases)} installs need only wheels.")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())

"""Runs the check NAME in FOLDER, and leaves its finding in the file ANSWER."""

import json
import sys
from pathlib import Path

from scene.app.doctor import checks
from scene.app.doctor.finding import REINSTALL, failure

if __name__ == "__main__":
    name, folder, answer = sys.argv[1:]
    try:
        finding = getattr(checks, name)(Path(folder))
    except ImportError as error:
        finding = failure(f"a library does not load ({error})", REINSTALL)
    Path(answer).write_text(json.dumps(finding), encoding="utf-8")

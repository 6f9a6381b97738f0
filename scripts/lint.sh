#!/usr/bin/env bash
# Every check that is not a test. Needs the .venv that `bootstrap.py test` makes.
set -euo pipefail
cd "$(dirname "$0")/.."
.venv/bin/python -m ruff check .
.venv/bin/python -m ruff format --check .
.venv/bin/python -m mypy
.venv/bin/python -m mypy --platform win32 scene
.venv/bin/lint-imports
.venv/bin/python scripts/check_wheels.py

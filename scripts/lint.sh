#!/usr/bin/env bash
# Every check that is not a test. Needs the .venv and the npm that `bootstrap.py test` installs.
set -euo pipefail
cd "$(dirname "$0")/.."
.venv/bin/python -m ruff check .
.venv/bin/python -m ruff format --check .
.venv/bin/python -m mypy
.venv/bin/python -m mypy --platform win32 scene
.venv/bin/lint-imports
.venv/bin/python scripts/check_wheels.py

# npm writes the first file as it finishes, so this installs only when the lock has changed.
[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund
node_modules/.bin/eslint --max-warnings 0 .
node_modules/.bin/tsc --project tsconfig.json
node_modules/.bin/tsc --project tsconfig.wechat.json

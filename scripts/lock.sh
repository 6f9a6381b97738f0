#!/usr/bin/env bash
# Locks the dependencies of pyproject.toml for every platform. Needs uv. Add --upgrade to move them.
set -euo pipefail
cd "$(dirname "$0")/.."
lock() { uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-annotate \
  --custom-compile-command scripts/lock.sh "$@"; }
lock -o requirements.txt "$@"
lock -o requirements-dev.txt --extra dev --constraint requirements.txt "$@"

#!/usr/bin/env bash
# Install, then run the tests with one core for each worker. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/install.sh all,test
OMP_NUM_THREADS=1 exec .venv/bin/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile "$@"

#!/usr/bin/env bash
# Install, then run the demo. Arguments go to `mmdefect demo`.
set -euo pipefail
tools=$(dirname "$0")

"$tools/install.sh"
exec "$tools/../.venv/bin/mmdefect" demo "$@"

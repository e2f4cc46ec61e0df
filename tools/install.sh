#!/usr/bin/env bash
# Install this checkout into .venv, with the extras named: tools/install.sh [all,test,lint]
set -euo pipefail
cd "$(dirname "$0")/.."

[ -x .venv/bin/python ] || "${PYTHON:-python3}" -m venv .venv
echo "Installing into .venv. The first time, this downloads PyTorch (about 3 GB)." >&2
.venv/bin/python -m pip install --quiet --editable ".${1:+[$1]}"

# mmengine asks for the OpenCV build that needs libGL, which servers often lack.
if ! .venv/bin/python -c "import cv2" 2>/dev/null; then
    .venv/bin/python -m pip install --quiet --force-reinstall --no-deps opencv-python-headless
fi

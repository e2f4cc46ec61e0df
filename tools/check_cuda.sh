#!/usr/bin/env bash
# On a machine with a GPU: run the CUDA tests, then time training. Arguments go to benchmarks/training.py.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python}

"$python" -c "import sys, torch; sys.exit(0 if torch.cuda.is_available() else 'There is no CUDA device.')"
"$python" -m pytest -m cuda
"$python" benchmarks/training.py --device cuda --size 640 --images 480 --rounds 1 \
    --models yolov8n dsl_yolo yolo_rdm "$@"

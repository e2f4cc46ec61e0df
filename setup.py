"""Package mmdefect, with the top-level ``configs/`` folder inside the wheel."""

import runpy
from pathlib import Path

from setuptools import find_packages, setup

VERSION = runpy.run_path(str(Path(__file__).parent / "mmdefect" / "version.py"))["__version__"]
EXTRAS = {
    "onnxruntime": ["onnxruntime>=1.22"],
    "serve": ["fastapi>=0.115", "uvicorn>=0.30", "prometheus-client>=0.20"],
    "ray": ["ray>=2.40"],
    "tensorboard": ["tensorboard>=2.16"],
}

setup(
    name="mmdefect",
    version=VERSION,
    description="Surface defect detection for MMYOLO: YOLO-RDM, DSL-YOLO and their baselines",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="GPL-3.0-only",
    python_requires=">=3.11,<3.14",  # mmengine calls pkgutil.find_loader, which 3.14 removed
    packages=[*find_packages(include=["mmdefect*"]), "mmdefect.configs"],
    package_dir={"mmdefect.configs": "configs"},
    package_data={
        "": ["py.typed", "**/*.html", "**/*.css"],
        "mmdefect.configs": ["**/*.py", "**/*.yaml"],
    },
    install_requires=[
        # MMYOLO names none of its siblings, yet refuses other versions of them at import.
        "mmcv-lite==2.0.1",
        "mmengine==0.10.7",
        "mmdet==3.3.0",
        "mmyolo==0.6.0",
        "torch>=2.11",
        "torchvision>=0.26",
        "timm>=1.0.15",
        "huggingface-hub>=0.30",
        "numpy>=2",
        "scipy>=1.13",
        "pillow>=11",
        "simplejpeg>=1.9",
        "matplotlib>=3.11",
        "jinja2>=3.1",
        "pyyaml>=6",
        "tqdm>=4.66",
        "filelock>=3.13",
        "psutil>=6",
        "msgspec>=0.19",
        "pydantic>=2.7",
        "platformdirs>=4",
        "onnx>=1.17",
        "openvino>=2025.1",
    ],
    extras_require={
        **EXTRAS,
        "all": sorted({name for names in EXTRAS.values() for name in names}),
        "test": [
            "pytest>=8",
            "pytest-xdist>=3.6",
            "hypothesis>=6.100",
            "httpx>=0.27",
            "playwright>=1.45",
            "setuptools>=70.1",
        ],
        "lint": ["ruff", "mypy", "types-PyYAML", "types-tqdm", "types-psutil", "types-setuptools"],
    },
    entry_points={"console_scripts": ["mmdefect = mmdefect.cli.main:main"]},
)

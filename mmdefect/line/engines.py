"""Running a bundle's graph with OpenVINO or ONNX Runtime, with the telemetry of both turned off."""

import importlib.util
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, Protocol

import numpy as np

from mmdefect.errors import InputError
from mmdefect.line.bundle import Bundle, Precision

ENGINES = ("auto", "openvino", "onnxruntime", "cuda", "tensorrt")
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_CPU, _CUDA, _TENSORRT = "CPUExecutionProvider", "CUDAExecutionProvider", "TensorrtExecutionProvider"
_PROVIDERS = {"onnxruntime": [_CPU], "cuda": [_CUDA, _CPU], "tensorrt": [_TENSORRT, _CUDA, _CPU]}


class Engine(Protocol):
    """A graph, ready for any number of threads to call."""

    name: str
    precision: Precision

    def run(self, window: np.ndarray, *, crowded: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return boxes (A, 4) and scores (A, classes) for uint8 pixels (H, W, C).

        ``crowded`` says that each core has a thread doing the same, so this one should keep to one core.
        """


@cache
def _openvino() -> Any:
    # Importing the package would import its model converter, which reports every import to a server.
    converter = "openvino.tools.ovc"
    if converter in sys.modules:
        return importlib.import_module("openvino")
    sys.modules[converter] = None  # type: ignore[assignment]
    try:
        return importlib.import_module("openvino")
    finally:
        del sys.modules[converter]


@cache
def _onnxruntime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library loads
    library = importlib.import_module("onnxruntime")
    library.disable_telemetry_events()  # Windows' own tracing, which ignores that variable
    return library


class _Compiled:
    """Makes each variant of a graph once, when it is first needed."""

    def __init__(self, make: Callable[..., Any]) -> None:
        self._make, self._lock = cache(make), threading.Lock()

    def __call__(self, *variant: object) -> Any:
        with self._lock:
            return self._make(*variant)


class _OpenVino:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle, self._core = bundle, _openvino().Core()
        capable = "BF16" in self._core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self.precision: Precision = bundle.manifest.precision if capable else "float32"
        self.name = f"OpenVINO in {self.precision}"
        self._compiled, self._own = _Compiled(self._compile), threading.local()

    def _compile(self, shape: tuple[int, int, int], crowded: bool) -> Any:
        model = self._core.read_model(self._bundle.graph)
        model.reshape([1, *shape])
        settings = {
            "INFERENCE_PRECISION_HINT": "bf16" if self.precision == "bfloat16" else "f32",
            "PERFORMANCE_HINT": "LATENCY",
            "NUM_STREAMS": CORES if crowded else 1,
            "ENABLE_CPU_PINNING": False,  # the same threads decode images, and the line has other programs
        }
        return self._core.compile_model(model, "CPU", settings)

    def run(self, window: np.ndarray, *, crowded: bool = False) -> tuple[np.ndarray, np.ndarray]:
        # A fixed shape is a third faster, but compiling takes too long to do for every shape.
        manifest = self._bundle.manifest
        fixed = window.shape == manifest.usual_input or manifest.preprocessing.square
        variant = (window.shape if fixed else (-1, -1, window.shape[2]), crowded)
        requests = self._own.__dict__.setdefault("requests", {})
        if variant not in requests:
            requests[variant] = self._compiled(*variant).create_infer_request()
        request = requests[variant]
        pixels = (
            request.get_input_tensor()
        )  # filled in place: passing an array costs a tenth of a small network
        pixels.shape = (1, *window.shape)
        pixels.data[0] = window
        boxes, scores = request.infer(share_outputs=True).to_tuple()
        return boxes[0].copy(), scores[0].copy()


class _OnnxRuntime:
    precision: Precision = "float32"

    def __init__(self, bundle: Bundle, providers: list[str]) -> None:
        self._graph, self._providers, self._compiled = bundle.graph, providers, _Compiled(self._compile)
        self._on_cpu = providers == [_CPU]
        # A provider whose libraries are missing is dropped with a warning, so ask what is in use.
        self.provider = self._compiled(False).get_providers()[0]
        self.name = f"ONNX Runtime's {self.provider}"

    def _compile(self, crowded: bool) -> Any:
        options = _onnxruntime().SessionOptions()
        options.intra_op_num_threads = 1 if crowded else CORES
        # By default CUDA multiplies in TF32, which has not been compared with the checkpoint.
        providers = [(name, {"use_tf32": 0}) if name == _CUDA else name for name in self._providers]
        return _onnxruntime().InferenceSession(self._graph, options, providers=providers)

    def run(self, window: np.ndarray, *, crowded: bool = False) -> tuple[np.ndarray, np.ndarray]:
        session = self._compiled(crowded and self._on_cpu)
        boxes, scores = session.run(None, {"pixels": np.ascontiguousarray(window[None])})
        return boxes[0], scores[0]


def open_engine(bundle: Bundle, engine: str = "auto") -> Engine:
    """Return the engine asked for, or else CUDA if it works here, or else the fastest that is installed."""
    if engine not in ENGINES:
        raise InputError(f"There is no engine {engine!r}. Choose one of {', '.join(ENGINES)}.")
    wants_onnxruntime = engine != "openvino" and importlib.util.find_spec("onnxruntime")
    providers = _onnxruntime().get_available_providers() if wants_onnxruntime else []
    if engine == "auto" and _CUDA in providers:
        gpu = _OnnxRuntime(bundle, _PROVIDERS["cuda"])
        if gpu.provider == _CUDA:
            return gpu
    if engine in ("auto", "openvino") and importlib.util.find_spec("openvino"):
        return _OpenVino(bundle)
    wanted = _PROVIDERS.get("onnxruntime" if engine == "auto" else engine)
    if wanted and wanted[0] in providers:
        chosen = _OnnxRuntime(bundle, wanted)
        if chosen.provider == wanted[0]:
            return chosen
    package = {"cuda": "onnxruntime-gpu", "tensorrt": "onnxruntime-gpu", "auto": "openvino"}.get(
        engine, engine
    )
    raise InputError(
        f"The engine {engine!r} cannot run here. Install {package} and the libraries that it needs."
    )

"""Children of MMYOLO's registries, in the scope ``mmdefect``.

A lookup climbs to the parent without importing the parent's modules, so each child lists them too.
"""

from mmengine import registry as root
from mmengine.registry import Registry
from mmyolo import registry as parent

import mmdefect._compat  # noqa: F401


def _child(of: Registry, *locations: str) -> Registry:
    return Registry(of.name, parent=of, scope="mmdefect", locations=[*of._locations, *locations])


MODELS = _child(parent.MODELS, "mmdefect.networks")
TASK_UTILS = _child(parent.TASK_UTILS, "mmdefect.networks")
MODEL_WRAPPERS = _child(parent.MODEL_WRAPPERS)
WEIGHT_INITIALIZERS = _child(parent.WEIGHT_INITIALIZERS)

DATASETS = _child(parent.DATASETS)
DATA_SAMPLERS = _child(parent.DATA_SAMPLERS)
TRANSFORMS = _child(parent.TRANSFORMS)
HOOKS = _child(parent.HOOKS, "mmdefect.engine.parts")
LOOPS = _child(parent.LOOPS, "mmdefect.engine.parts")
METRICS = _child(parent.METRICS)
RUNNERS = _child(parent.RUNNERS)
RUNNER_CONSTRUCTORS = _child(parent.RUNNER_CONSTRUCTORS)

OPTIMIZERS = _child(parent.OPTIMIZERS, "mmdefect.engine.parts")
OPTIM_WRAPPERS = _child(parent.OPTIM_WRAPPERS, "mmdefect.engine.parts")
OPTIM_WRAPPER_CONSTRUCTORS = _child(parent.OPTIM_WRAPPER_CONSTRUCTORS, "mmdefect.engine.parts")
PARAM_SCHEDULERS = _child(parent.PARAM_SCHEDULERS)

VISUALIZERS = _child(parent.VISUALIZERS)
VISBACKENDS = _child(parent.VISBACKENDS)

# Kinds that MMYOLO lacks. Without a child here, each lookup would log a warning.
EVALUATOR = _child(root.EVALUATOR)
FUNCTIONS = _child(root.FUNCTIONS)
LOG_PROCESSORS = _child(root.LOG_PROCESSORS)

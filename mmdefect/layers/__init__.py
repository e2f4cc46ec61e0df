"""The blocks from which the networks are assembled. Importing this package registers them."""

import mmdefect._compat  # noqa: F401  (MMYOLO's models cannot be imported without it)
from mmdefect.layers.csp import C3, SPPF, Bottleneck, C2f
from mmdefect.layers.doconv import DOConv
from mmdefect.layers.downsampling import SADown, SmoothedConv, SPDConv, StridedConv
from mmdefect.layers.dwrb import DWRB, C2f_DWRB, DilatedReparamBlock
from mmdefect.layers.folding import fold
from mmdefect.layers.gelan import GELANUnit, RepBottleneck
from mmdefect.layers.ghost import GhostBottleneck, GhostConv
from mmdefect.layers.kernels import DepthwiseConv
from mmdefect.layers.lska import LASPPF, LSKA
from mmdefect.layers.moga import MogaBlock
from mmdefect.layers.rpa import RPA, C2f_RPA, RPABottleneck
from mmdefect.layers.saconv import SAConv
from mmdefect.layers.yolov10 import CIB, PSA, SCDown

__all__ = [
    "C3",
    "CIB",
    "DWRB",
    "LASPPF",
    "LSKA",
    "PSA",
    "RPA",
    "SPPF",
    "Bottleneck",
    "C2f",
    "C2f_DWRB",
    "C2f_RPA",
    "DOConv",
    "DepthwiseConv",
    "DilatedReparamBlock",
    "GELANUnit",
    "GhostBottleneck",
    "GhostConv",
    "MogaBlock",
    "RPABottleneck",
    "RepBottleneck",
    "SAConv",
    "SADown",
    "SCDown",
    "SPDConv",
    "SmoothedConv",
    "StridedConv",
    "fold",
]

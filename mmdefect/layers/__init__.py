"""The blocks from which the networks are assembled. Importing this package registers them."""

from mmdefect.layers.csp import SPPF, Bottleneck, C2f
from mmdefect.layers.doconv import DOConv
from mmdefect.layers.downsampling import SADown, SPDConv, StridedConv
from mmdefect.layers.dwrb import DWRB, C2f_DWRB, DilatedReparamBlock
from mmdefect.layers.folding import fold
from mmdefect.layers.lska import LASPPF, LSKA
from mmdefect.layers.moga import MogaBlock
from mmdefect.layers.rpa import RPA, C2f_RPA

__all__ = [
    "DWRB",
    "LASPPF",
    "LSKA",
    "RPA",
    "SPPF",
    "Bottleneck",
    "C2f",
    "C2f_DWRB",
    "C2f_RPA",
    "DOConv",
    "DilatedReparamBlock",
    "MogaBlock",
    "SADown",
    "SPDConv",
    "StridedConv",
    "fold",
]

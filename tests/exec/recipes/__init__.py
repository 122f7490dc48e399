"""How to draw a valid application of each op. Importing this fills `single_op.RECIPES`."""

from . import control, elementwise, layout, ml, neural, sampling

__all__ = ["control", "elementwise", "layout", "ml", "neural", "sampling"]

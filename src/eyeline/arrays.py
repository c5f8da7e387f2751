"""Names for the kinds of array that eyeline passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
# Eight bits a channel. OpenCV's stubs lose the element type, so it is left open.
Pixels: TypeAlias = NDArray[Any]
Flags: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]

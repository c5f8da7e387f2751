"""dlib's face network, a ResNet of 29 convolutions, run from its own file of weights.

dlib's wheels have no BLAS and hold the GIL, so a face would stop every other thread for some 70 ms. NumPy gives the
same numbers several times faster, and lets the other threads run.
"""

import re
from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eyeline.arrays import Floats, Pixels

_MEAN_RGB = np.array([122.782, 117.001, 104.298], np.float32)
# A layer with weights is stored as its name, the number 2, and a tensor: four sizes and then the floats.
_LAYER = re.compile(rb"\x01\x05con_4\x01\x02|\x01\x07affine_\x01\x02|\x01\x04fc_2.{7}", re.DOTALL)
_BLOCK_STRIDES = (1, 1, 1, 2, 1, 1, 1, 2, 1, 1, 2, 1, 1, 2)


class _Convolution(NamedTuple):
    """With the scale and shift that follow it folded in. Values are height × width × channels."""

    side: int
    weights: Floats
    bias: Floats

    def __call__(self, values: Floats, stride: int) -> Floats:
        if stride == 1:
            values = _grown(values, (len(values) + 2, len(values) + 2, values.shape[2]), start=1)
        patches = sliding_window_view(values, (self.side, self.side, values.shape[2]))[::stride, ::stride]
        result: Floats = patches.reshape(-1, len(self.weights)) @ self.weights
        result += self.bias
        return result.reshape(*patches.shape[:2], -1)


class ResNet:
    """It keeps no state, so threads may share it."""

    def __init__(self, stored: bytes) -> None:
        *tensors, last = _tensors(stored)
        self._projection = last.reshape(256, 128).copy()
        self._convolutions, channels = [], 3
        for filters, affine in zip(tensors[::2], tensors[1::2], strict=True):
            scale, shift = affine.reshape(2, -1)
            side, count = 7 if channels == 3 else 3, len(scale)
            weights = filters[:-count].reshape(count, channels, side, side).transpose(2, 3, 1, 0).reshape(-1, count)
            self._convolutions.append(_Convolution(side, weights * scale, filters[-count:] * scale + shift))
            channels = count

    def __call__(self, chip: Pixels) -> Floats:
        stem, *rest = self._convolutions
        values = np.maximum(stem((chip.astype(np.float32) - _MEAN_RGB) / 256, 2), 0)
        for _ in "yx":  # the largest of each 3 × 3, at every other place
            values = np.maximum(np.maximum(values[:-2:2], values[1:-1:2]), values[2::2]).swapaxes(0, 1)
        for stride, first, second in zip(_BLOCK_STRIDES, rest[::2], rest[1::2], strict=True):
            change = second(np.maximum(first(values, stride), 0), 1)
            if stride == 2:
                half = len(values) // 2
                values = values[: 2 * half, : 2 * half].reshape(half, 2, half, 2, -1).mean(axis=(1, 3))
                shape = (half, half, change.shape[2])
                values, change = _grown(values, shape), _grown(change, shape)
            values = np.maximum(values + change, 0)
        embedding: Floats = values.mean(axis=(0, 1)) @ self._projection
        return embedding


def _grown(values: Floats, shape: tuple[int, int, int], start: int = 0) -> Floats:
    grown = np.zeros(shape, np.float32)
    grown[start : start + len(values), start : start + len(values), : values.shape[2]] = values
    return grown


def _tensors(stored: bytes) -> Iterator[Floats]:
    at = 0
    while layer := _LAYER.search(stored, at):
        at, sizes = layer.end(), []
        for _ in range(4):  # a whole number is its length in bytes, and then those bytes
            sizes.append(int.from_bytes(stored[at + 1 : at + 1 + stored[at]], "little"))
            at += 1 + stored[at]
        yield np.frombuffer(stored, "<f4", prod(sizes), at)
        at += 4 * prod(sizes)

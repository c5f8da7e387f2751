"""A small U-net from an eye and a turn to a flow and a gain, and the loss that teaches it."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from eyeline.correction.flow import EYE_SIZE_PX
from training.gaze.network import layer, standardised

TURN_UNIT_DEG = 12.0


def _doubled(values: Tensor) -> Tensor:
    return functional.interpolate(values, scale_factor=2, mode="bilinear")


class FlowNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        width, height = EYE_SIZE_PX
        self.fine, self.middle = nn.Sequential(nn.PixelUnshuffle(2), layer(4, 16)), layer(16, 32, 2)
        self.coarse = nn.Sequential(layer(32, 48, 2), layer(48, 48), layer(48, 48), layer(48, 32, size=1))
        self.up_middle = nn.Sequential(layer(32, 32), layer(32, 16, size=1))
        self.up_fine = nn.Sequential(layer(16, 16), nn.Conv2d(16, 12, 3, padding=1), nn.PixelShuffle(2))
        self.turn = nn.Linear(2, 32)
        # The crop is centred on the eye, so where a pixel lies says much about what it is.
        self.place = nn.Parameter(torch.zeros(1, 32, height // 4, width // 4))
        nn.init.zeros_(self.up_fine[1].weight)
        # The field dies out toward the crop's edge, so that there is no seam.
        y, x = ((torch.linspace(-1, 1, n).abs().neg() + 1).div(0.3).clamp(max=1) for n in (height, width))
        fade = y[:, None] * x
        self.register_buffer("scale", fade * fade * (3 - 2 * fade) * torch.tensor([2, 2, 0.2])[:, None, None])

    def forward(self, eyes: Tensor, turn_deg: Tensor) -> Tensor:
        turn = turn_deg / TURN_UNIT_DEG
        fine = self.fine(standardised(eyes))
        middle = self.middle(fine) + self.turn(turn)[:, :, None, None] + self.place
        middle = self.up_middle(middle + _doubled(self.coarse(middle)))
        # In proportion to the turn, so that no turn is exactly no change.
        amount = (turn * turn).sum(1).sqrt()[:, None, None, None]
        return self.up_fine(fine + _doubled(middle)) * self.scale * amount


def warped(eyes: Tensor, field: Tensor) -> Tensor:
    """What `eyeline.correction.apply` does, in a form that has a gradient."""
    grid = functional.affine_grid(torch.eye(2, 3).to(eyes).expand(len(eyes), 2, 3), eyes.shape, align_corners=False)
    grid = grid + field[:, :2].permute(0, 2, 3, 1) * 2 / eyes.new_tensor(EYE_SIZE_PX)
    return functional.grid_sample(eyes, grid, padding_mode="border", align_corners=False) * field[:, 2:].exp()


def loss(network: FlowNetwork, seen: Tensor, before: Tensor, after: Tensor, turn_deg: Tensor) -> Tensor:
    field = network(seen, turn_deg)
    miss = (warped(before, field) - after) / (before.std((2, 3), keepdim=True) + 4)
    # The squared term keeps the few pixels at the iris's edge from being outvoted by the skin.
    picture = miss.abs().mean() + miss.square().mean() + functional.avg_pool2d(miss, 4).abs().mean()
    # A smooth flow keeps an iris round at resolutions far above the one that is trained.
    bends = sum(0.3 * field.diff(dim=axis).abs().mean() + field.diff(2, axis).abs().mean() for axis in (2, 3))
    # Left free, it would uncover sclera by pinching the iris's foot to a point.
    pinch = field[:, 0].diff(dim=1).square().mean() + field[:, 1].diff(dim=2).square().mean()
    return picture + 0.15 * bends + 1.5 * pinch + 0.003 * field[:, :2].abs().mean() + 0.25 * field[:, 2].abs().mean()


def export(network: FlowNetwork, path: Path) -> None:
    inputs = torch.zeros(2, 1, *EYE_SIZE_PX[::-1]), torch.ones(2, 2)
    network = network.cpu().eval().to(memory_format=torch.contiguous_format)
    torch.onnx.export(network, inputs, path, input_names=["eyes", "turn_deg"], output_names=["field"], dynamo=False)

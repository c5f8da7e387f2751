"""The network's layers and loss. It is trained on either hand, and run on both."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from eyeline.faces.rough import CROP_PX, OUTPUTS
from training.gaze.network import layer

SD_UNIT_DEG, PLACE_UNIT = 10.0, 0.1
_MIRROR = torch.tensor([-1.0, 1, 1])


class HeadNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = [(12, 24, 1), (24, 40, 2), (40, 40, 1), (40, 80, 2), (80, 80, 1), (80, 128, 2)]
        self.layers = nn.Sequential(
            nn.PixelUnshuffle(2),
            *(layer(*each) for each in widths),
            nn.Flatten(),
            nn.Linear(128 * 9, 160),
            nn.ReLU(True),
            nn.Linear(160, 14),
        )

    def values(self, crop: Tensor) -> Tensor:
        centred = crop - crop.mean((1, 2, 3), keepdim=True)
        return self.layers(centred / (centred.abs().mean((1, 2, 3), keepdim=True) + 3))

    def forward(self, crop: Tensor) -> tuple[Tensor, ...]:
        """From 1×48×48×3 RGB levels (0 to 255) to `OUTPUTS`, as the mean of the crop and its mirror image."""
        crop = crop.permute(0, 3, 1, 2)
        both = self.values(torch.cat([crop, crop.flip(3)]))
        signs = torch.cat([_MIRROR.outer(_MIRROR).flatten(), _MIRROR, torch.ones(2)])
        return _outputs((both[:1] + both[1:] * signs) / 2)


def _outputs(values: Tensor) -> tuple[Tensor, ...]:
    """A matrix near the head's rotation; the pivot's place and the log of the head's size; presence; uncertainty."""
    return values[:, :9], values[:, 9:12] * PLACE_UNIT, values[:, 12:13], values[:, 13:].exp() * SD_UNIT_DEG


def loss(network: HeadNetwork, crop: Tensor, turn: Tensor, place: Tensor, is_head: Tensor, sure: Tensor) -> Tensor:
    mirror = _MIRROR.to(crop.device)
    odd = torch.arange(len(crop), device=crop.device) % 2 == 1
    crop = torch.where(odd[:, None, None, None], crop.flip(2), crop)
    turn, place = (
        torch.where(odd[:, None, None], turn * mirror.outer(mirror), turn),
        torch.where(odd[:, None], place * mirror, place),
    )
    axes, seen, logit, sd_deg = _outputs(network.values(crop.permute(0, 3, 1, 2)))
    # The chord between two rotations is √2 times their angle.
    miss_deg = torch.rad2deg(((axes - turn.flatten(1)).square().sum(1) / 2 + 1e-4).sqrt())
    surprise = miss_deg.detach() / sd_deg[:, 0] + sd_deg[:, 0].log()
    slip = (seen - place).abs().sum(1) * (0.15 + 0.85 * sure)
    pose = (miss_deg * (0.5 + 0.5 * sure) + 2 * surprise + 25 * slip) * is_head
    return pose.mean() + 8 * functional.binary_cross_entropy_with_logits(logit[:, 0], is_head)


def export(network: HeadNetwork, path: Path) -> None:
    network = network.cpu().eval().to(memory_format=torch.contiguous_format)
    crop = torch.zeros(1, CROP_PX, CROP_PX, 3)
    torch.onnx.export(network, (crop,), path, input_names=["crop"], output_names=OUTPUTS, dynamo=False)

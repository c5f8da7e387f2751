"""The network's layers and loss. It reads a band and its mirror image alike, so it cannot favour a side."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from eyeline.gaze.band import BAND_SIZE_PX, EYE_LINE_PX, EYE_PLACES_PX, EYES_APART_PX
from eyeline.gaze.reader import OUTPUTS

EYE_WIDTH_PX, EYE_HEIGHT_PX = BAND_SIZE_PX[0] - EYES_APART_PX, 40
# The last layer works in these units, to keep its values near 1.
GAZE_UNIT_DEG, SD_UNIT_DEG, APERTURE_UNIT_MM, SLIP_UNIT_PX = 15.0, 4.0, 5.0, 5.0
# Through a narrower slit than this, the gaze is not asked for.
READABLE_APERTURE_MM = 1.5


def layer(before: int, after: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(True))


def _tower(block_px: int, layers: list[tuple[int, int]], cells: int, features: int) -> nn.Sequential:
    """Convolutions, given as (channels, stride), and a dense layer over their `cells` places.

    Blocks of pixels first become channels, since a convolution over one channel wastes the CPU's vectors.
    """
    modules, before = [nn.PixelUnshuffle(block_px)], block_px**2
    for channels, stride in layers:
        modules.append(layer(before, channels, stride))
        before = channels
    return nn.Sequential(*modules, nn.Flatten(), nn.Linear(before * cells, features), nn.ReLU(True))


def standardised(grey: Tensor) -> Tensor:
    centred = grey - grey.mean((2, 3), keepdim=True)
    return centred / (centred.abs().mean((2, 3), keepdim=True) + 2)


class GazeNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.eye = _tower(2, [(16, 1), (32, 2), (32, 1), (64, 2), (64, 1)], 8 * 5, 128)
        self.context = _tower(4, [(24, 1), (32, 2), (48, 2)], 5 * 3, 64)
        self.head = nn.Sequential(
            nn.Linear(320, 160), nn.ReLU(True), nn.Linear(160, 96), nn.ReLU(True), nn.Linear(96, 8)
        )

    def forward(self, band: Tensor) -> tuple[Tensor, ...]:
        """From N×1×96×160 grey levels (0 to 255) to `OUTPUTS`, and the features that a calibration learns from."""
        count, top = len(band), EYE_LINE_PX - EYE_HEIGHT_PX // 2
        both = torch.cat([band, band.flip(3)])
        eyes = self.eye(standardised(both[:, :, top : top + EYE_HEIGHT_PX, :EYE_WIDTH_PX]))
        context = self.context(standardised(functional.avg_pool2d(both, 2)))
        hidden = self.head[:2](torch.cat([eyes, torch.cat([eyes[count:], eyes[:count]]), context], 1))
        values, features = self.head[2:](hidden), torch.cat([hidden[:count], hidden[count:]], 1)
        plain, mirrored = values[:count], values[count:]
        gaze = (plain[:, :2] + mirrored[:, :2] * band.new_tensor([-1, 1])) * (GAZE_UNIT_DEG / 2)
        sd = torch.exp((plain[:, 2:4] + mirrored[:, 2:4]) / 2) * SD_UNIT_DEG
        apertures = torch.cat([plain[:, 4:5], mirrored[:, 4:5]], 1) * APERTURE_UNIT_MM
        slips = torch.stack([plain[:, 6:], mirrored[:, 6:] * band.new_tensor([-1, 1])], 1) * SLIP_UNIT_PX
        visible = torch.cat([plain[:, 5:6], mirrored[:, 5:6]], 1)
        return gaze, sd, apertures, visible, slips + band.new_tensor(EYE_PLACES_PX), features


def loss(
    network: GazeNetwork, band: Tensor, gaze_deg: Tensor, apertures_mm: Tensor, visible: Tensor, eyes_px: Tensor
) -> Tensor:
    seen_deg, sd_deg, seen_mm, logits, seen_px, _ = network(band[:, None])
    in_view = visible > 0.5
    readable = (in_view & ~(apertures_mm < READABLE_APERTURE_MM)).any(1)
    miss_deg = seen_deg - gaze_deg
    # Distance, not its square: some real labels are simply wrong. Hopeless samples count for less.
    distance = (miss_deg.square().sum(1) + 0.25).sqrt() * (4 / sd_deg.detach().mean(1)).clamp(max=1.5).sqrt()
    surprise = (miss_deg.detach().abs() * 2**0.5 / sd_deg + sd_deg.log()).sum(1)
    lids = (seen_mm - apertures_mm.nan_to_num()).abs() * (in_view & apertures_mm.isfinite())
    places = (seen_px - eyes_px).abs().sum(2) * in_view
    hidden = functional.binary_cross_entropy_with_logits(logits, visible)
    return ((distance + 0.5 * surprise) * readable).mean() + 0.7 * lids.mean() + 0.3 * places.mean() + 4 * hidden


def export(network: GazeNetwork, path: Path) -> None:
    band = torch.zeros(1, 1, *BAND_SIZE_PX[::-1])
    network = network.cpu().eval().to(memory_format=torch.contiguous_format)
    torch.onnx.export(network, (band,), path, input_names=["band"], output_names=[*OUTPUTS, "features"], dynamo=False)

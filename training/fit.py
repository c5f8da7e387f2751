"""The training loop of every network, for training from nothing and for fine-tuning alike."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from tqdm import trange

from eyeline.arrays import Floats

CHECKPOINT_STEPS = 500


class Muon(torch.optim.Optimizer):
    """Momentum with orthogonalised steps. PyTorch's own takes no convolutions, and needs bfloat16."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 0.07)
                step = weight.grad.lerp(momentum, 0.93).reshape(len(weight), -1)
                step = step / (step.norm() + 1e-7)
                for _ in range(5):
                    gram = step @ step.T
                    step = 3.4445 * step + (2.0315 * gram @ gram - 4.775 * gram) @ step
                weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(step.view(weight.shape), alpha=group["lr"])


def fit(
    network: nn.Module,
    loss: Callable[..., Tensor],
    draw: Callable[[Generator, int], dict[str, Floats]],
    steps: int,
    seed: int,
    rate: float = 1.0,
    checkpoint: Path | None = None,
) -> None:
    """Lower `loss(network, **draw(rng, step))`. Each step has its own seed, so a resumed run is the same run."""
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    network.to(device, memory_format=torch.channels_last).train()
    is_matrix = {
        weight: weight.ndim > 1 and weight.numel() > 1000 and len(weight) > 8 for weight in network.parameters()
    }
    optimisers = [
        Muon([weight for weight in is_matrix if is_matrix[weight]], 0.012 * rate, 0.05),
        torch.optim.AdamW([weight for weight in is_matrix if not is_matrix[weight]], 0.003 * rate, weight_decay=0),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 50, 1, (1 - step / steps) / 0.75))
        for optimiser in optimisers
    ]
    parts = [network, *optimisers, *schedules]
    if checkpoint and checkpoint.exists():
        for part, state in zip(parts, torch.load(checkpoint, device), strict=True):
            part.load_state_dict(state)

    progress = trange(schedules[0].last_epoch, steps, desc="training", mininterval=5)
    for step in progress:
        rng = np.random.default_rng([seed, step])
        batch = {name: torch.from_numpy(values).to(device) for name, values in draw(rng, step).items()}
        value = loss(network, **batch)
        network.zero_grad()
        value.backward()
        for part in (*optimisers, *schedules):
            part.step()
        progress.set_postfix(loss=f"{value.item():.2f}", refresh=False)
        if checkpoint and (step + 1) % CHECKPOINT_STEPS == 0:
            torch.save([part.state_dict() for part in parts], checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)

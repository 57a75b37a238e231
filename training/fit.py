"""`python -m training.fit EXAMPLES.npz`: collect examples if that file is missing, and fit the network."""

import argparse
import multiprocessing
from pathlib import Path

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from explore_nav.planning import network
from explore_nav.planning.patches import PIXELS_M
from training.examples import Examples, collect, join

MISSIONS, STRICT_MISSIONS = 2200, 600
STEPS, BATCH, RATE = 18_000, 128, 4e-3
LARGEST_SHARE_M2 = 4.0  # more makes no difference to a choice


class Network(nn.Module):
    """The twin of `network.predict`."""

    def __init__(self) -> None:
        super().__init__()
        sizes = ((2, 16, 4), (16, 32, 3), (32, 32, 3))
        self.towers = nn.ModuleList(
            nn.ModuleList(nn.Conv2d(*size, stride=2) for size in sizes) for _ in PIXELS_M
        )
        self.inner, self.outer = nn.Linear(len(PIXELS_M) * 3 * 3 * 32 + 3, 64), nn.Linear(64, 2)

    def forward(self, patches: np.ndarray, measures: np.ndarray) -> torch.Tensor:
        features = []
        for scale, tower in enumerate(self.towers):
            values = torch.from_numpy(network.CHANNELS.take(patches[:, scale], axis=0)).permute(0, 3, 1, 2)
            for layer in tower:
                values = layer(values).relu()
            features.append(values.permute(0, 2, 3, 1).flatten(1))
        return self.outer(self.inner(torch.cat([*features, torch.from_numpy(measures)], 1)).relu())

    def save(self, path: Path) -> None:
        weights = {}
        for scale, tower in enumerate(self.towers):
            for number, layer in enumerate(tower):
                weights[f"kernel_{scale}_{number}"] = layer.weight.permute(2, 3, 1, 0)
                weights[f"bias_{scale}_{number}"] = layer.bias
        for name, layer in (("inner", self.inner), ("outer", self.outer)):
            weights[name], weights[f"{name}_bias"] = layer.weight.T, layer.bias
        np.savez_compressed(
            path, **{name: values.detach().half().numpy() for name, values in weights.items()}
        )


def loss_of(model: Network, examples: Examples) -> torch.Tensor:
    """Tweedie's deviance, which is least at the mean area and yet heeds small ones, plus cross-entropy."""
    log_area, log_odds = model(examples.patches, examples.measures).T
    area = torch.from_numpy(np.minimum(examples.share_m2, LARGEST_SHARE_M2) + network.AREA_OFFSET_M2).float()
    deviance = (log_area / 2).exp() + area * (-log_area / 2).exp() - 2 * area.sqrt()
    is_open = torch.from_numpy(examples.whole_m2 > network.OPEN_M2).float()
    return deviance.mean() + nn.functional.binary_cross_entropy_with_logits(log_odds, is_open)


def fit(examples: Examples) -> Network:
    torch.manual_seed(0)
    rng, model = np.random.default_rng(0), Network().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, STEPS, pct_start=0.1)
    for step in tqdm(range(STEPS), "steps", disable=None):
        chosen = rng.integers(len(examples.patches), size=BATCH)
        batch = Examples(*(column[chosen] for column in examples))
        optimiser.zero_grad()
        loss_of(model, batch._replace(patches=batch.patches[..., ::-1]) if step % 2 else batch).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=Path)
    path = parser.parse_args().examples
    if not path.exists():
        missions = [(seed, seed >= MISSIONS) for seed in range(MISSIONS + STRICT_MISSIONS)]
        with multiprocessing.Pool() as pool, path.open("wb") as file:
            parts = [part for mission in pool.starmap(collect, missions, 1) for part in mission]
            np.savez_compressed(file, **join(parts)._asdict())
    with np.load(path) as file:
        fit(Examples(**file)).save(network.WEIGHTS)


if __name__ == "__main__":
    main()

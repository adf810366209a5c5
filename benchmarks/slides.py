"""The multi-view model beside the previous release's, MILES and gated attention, in one run.

It needs git and PyTorch, and CI does not run it. In a clone, and an environment of its own:

    pip install -e . torch==2.13.0
    python benchmarks/slides.py

Each method runs in a new process, on the same simulated bags. Attention is only timed, on slides: 20 epochs,
with a step for each bag, a hidden layer of 256 and a gate of 128.
"""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from milpaper import MultiViewClassifier
from milpaper.rivals import MILES

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "53d1512"
N_TISSUES = 10
EPOCHS = 20
#: The training bags, their instances, the features, and the witnesses of a positive bag.
CASES = {"80 slides of 5,000 × 512": (80, 5000, 512, 4), "2,000 bags of 3 × 384": (2000, 3, 384, 1)}


def draw_slides(n_bags: int, size: int, n_features: int, witnesses: int = 4) -> tuple[list, np.ndarray]:
    """Each bag has its own mix of common tissues, and its own offset. Every other bag has a rare one."""
    rng = np.random.default_rng(0)
    tissues = 0.5 * rng.standard_normal((N_TISSUES + 1, n_features), dtype=np.float32)
    y = np.arange(n_bags) % 2
    bags = []
    for label in y:
        kinds = rng.choice(N_TISSUES, size, p=rng.dirichlet(np.ones(N_TISSUES)))
        kinds[: label * witnesses] = N_TISSUES
        tint = 0.1 * rng.standard_normal(n_features, dtype=np.float32)
        bags.append(tissues[kinds] + tint + rng.standard_normal((size, n_features), dtype=np.float32))
    return bags, y


class GatedAttention:
    """The network of Ilse, Tomczak and Welling (2018), on features that are already extracted."""

    def __init__(self) -> None:
        import torch

        torch.manual_seed(0)
        torch.set_flush_denormal(True)

    def fit(self, bags: list, y: np.ndarray) -> Self:
        import torch

        shapes = [(bags[0].shape[1], 256), (256, 128), (256, 128), (128, 1), (256, 1)]
        self.layers = torch.nn.ModuleList([torch.nn.Linear(*shape) for shape in shapes])
        optimiser = torch.optim.Adam(self.layers.parameters(), 1e-3, fused=True)
        for _ in range(EPOCHS):
            for i in torch.randperm(len(bags)).tolist():
                optimiser.zero_grad()
                torch.nn.functional.softplus(float(1 - 2 * y[i]) * self.logit(bags[i])).backward()
                optimiser.step()
        return self

    def logit(self, bag: np.ndarray) -> Any:
        import torch

        embed, content, gate, attend, classify = self.layers
        hidden = embed(torch.from_numpy(bag)).relu()
        attention = attend(content(hidden).tanh() * gate(hidden).sigmoid()).softmax(0)
        return classify(attention.T @ hidden).squeeze()

    def decision_function(self, bags: list) -> list[float]:
        return [self.logit(bag).item() for bag in bags]


def run(case: str, method: str) -> dict[str, float]:
    """Fit on one half of the bags, and score the other."""
    n_bags, *shape = CASES[case]
    bags, y = draw_slides(2 * n_bags, *shape)
    model = {"MILES": MILES, "gated attention": GatedAttention}.get(method, MultiViewClassifier)()
    start = perf_counter()
    model.fit(bags[:n_bags], y[:n_bags])
    fitted = perf_counter()
    scores = model.decision_function(bags[n_bags:])
    seconds = {"fit": fitted - start, "score": perf_counter() - fitted}
    area = 100 * roc_auc_score(y[n_bags:], scores)
    return {**seconds, "auc": area, "saved_megabytes": len(pickle.dumps(model)) / 1e6}


def measure() -> pd.DataFrame:
    rows = []
    with TemporaryDirectory() as release:
        archive = subprocess.check_output(["git", "archive", RELEASE, "milpaper", "data"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", release], input=archive, check=True)
        Path(release, "data").rename(Path(release, "milpaper", "data"))  # where that release installed it
        for case in CASES:
            for method in ["multiview", "previous release", "MILES", "gated attention"][
                : 3 + ("slides" in case)
            ]:
                path = [release if "release" in method else str(ROOT), *sys.path]
                environment = os.environ | {"PYTHONPATH": os.pathsep.join(path)}
                output = subprocess.check_output([sys.executable, __file__, case, method], env=environment)
                rows.append({"case": case, "method": method, **json.loads(output)})
                print(rows[-1], flush=True)
    return pd.DataFrame(rows)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(run(*sys.argv[1:])))
    else:
        measure().round(3).to_csv(ROOT / "data" / "benchmarks" / "slides.csv", index=False)

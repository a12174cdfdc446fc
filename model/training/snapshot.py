"""The optimiser's schedule, and the saved state from which an interrupted training goes on."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from model.checkpoint import prefixed, section


class Snapshot:
    """A module and its optimiser on disk, with whatever else the training loop must remember."""

    def __init__(self, path: Path, module: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        self._path, self._module, self._optimizer = path, module, optimizer

    def save(self, loop: dict[str, Tensor]) -> None:
        tensors = prefixed("loop", loop) | prefixed("module", self._module.state_dict())
        for index, state in self._optimizer.state_dict()["state"].items():
            tensors |= prefixed(str(index), state)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        partial = self._path.with_suffix(".partial")
        save_file(tensors, partial)
        partial.replace(self._path)

    def restore(self) -> dict[str, Tensor]:
        """Returns what the loop saved, which is nothing on a first run."""
        if not self._path.exists():
            return {}
        tensors = load_file(self._path)
        self._module.load_state_dict(section(tensors, "module"))
        saved = self._optimizer.state_dict()
        indices = {name.split("/")[0] for name in tensors} - {"loop", "module"}
        saved["state"] = {int(index): section(tensors, index) for index in indices}
        self._optimizer.load_state_dict(saved)
        return section(tensors, "loop")


def set_rate(optimizer: torch.optim.Optimizer, peak: float, done: float) -> None:
    """A short warm-up, then a straight fall to zero, by the share of training that is `done`."""
    for group in optimizer.param_groups:
        group["lr"] = peak * min(0.05 + done / 0.04, 1 - done)

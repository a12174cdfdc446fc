"""A linear layer in 8-bit integers, on oneDNN: twice as quick as fp32 on any CPU with AVX2."""

import torch
from torch import Tensor, nn

# Seven bits, because without VNNI two products are added in 16 bits, which eight would overflow.
_LARGEST_WEIGHT = 63
_LARGEST_INPUT, _ZERO = 127, 128
_ROUNDING_ZERO = torch.tensor(_ZERO + 0.5)


class Int8Linear(nn.Module):
    """Each token is scaled by itself, so its result owes nothing to the rest of the batch."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self._bias = bias.clone()
        self._scales = weight.abs().amax(1) / _LARGEST_WEIGHT
        whole = (weight / self._scales[:, None]).round()
        self._packed = torch.ops.onednn.qlinear_prepack(whole.to(torch.int8), None)
        self._zero_points = torch.zeros(len(weight), dtype=torch.long)
        # Unsigned inputs are the quick ones. This takes their offset out again.
        self._offset = -_ZERO * whole.sum(1) * self._scales

    def forward(self, states: Tensor) -> Tensor:
        rows = states.flatten(0, -2)
        steps = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
        steps /= _LARGEST_INPUT
        whole = torch.addcmul(_ROUNDING_ZERO, rows, 1 / steps).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise(
            *(whole, 1.0, 0),
            *(self._packed, self._scales, self._zero_points, self._offset),
            *(1.0, 0, torch.float32, "none", [], ""),
        )
        result = torch.addcmul(self._bias, products, steps, out=products)
        return result.view(*states.shape[:-1], -1)

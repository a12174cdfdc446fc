"""Attention and pooling that padding cannot reach."""

from torch import Tensor, nn

# Finite, so that a row with nothing in it gives numbers and not NaN.
NEVER = -1e4


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """Over the last axis. Zero wherever the mask is false, also if it is false throughout."""
    return (scores + ~mask * NEVER).softmax(-1) * mask


def max_pool(states: Tensor, mask: Tensor, floor: float = 0.0) -> Tensor:
    """Over the second-last axis, for states that are never below `floor`."""
    # Adding is several times quicker than `masked_fill`.
    return (states + (~mask[..., None] * NEVER).to(states.dtype)).amax(-2).clamp(min=floor)


def mlp(inputs: int, hidden: int, outputs: int, dropout: float = 0.0) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.ReLU(), nn.Dropout(dropout), nn.Linear(hidden, outputs)
    )


class Attend(nn.Module):
    """Eq. 2, f(X, Y): X retold at each position of Y. Also returns the weights, Y by X."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.transform = nn.Linear(width, width, bias=False)

    def forward(self, x: Tensor, x_mask: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        # An empty X needs no care: its states are zeros, and so is any mean of them.
        weights = (y @ x.mT).add_(~x_mask[..., None, :] * NEVER).softmax(-1)
        return self.transform(weights @ x).relu_(), weights

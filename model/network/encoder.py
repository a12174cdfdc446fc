"""Eq. 1, the context encoder, over frozen word vectors."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, layer_norm, normalize

from model.network.config import NetworkConfig
from model.network.lstm import BiLSTM
from model.text.vectors import PADDING

MATCH_WIDTH = 64
# The share of the time that training hides the rarest words from the LSTM.
_MOST_HIDDEN = 0.7


class ContextEncoder(nn.Module):
    vectors: Tensor
    match_axes: Tensor
    match_vectors: Tensor
    rarity: Tensor
    projected: Tensor | None

    def __init__(self, config: NetworkConfig, table: Tensor) -> None:
        super().__init__()
        width = table.shape[1]
        vectors = layer_norm(table - table.mean(0), (width,))
        self.register_buffer("vectors", vectors, persistent=False)
        self.register_buffer("match_axes", torch.zeros(width, min(width, MATCH_WIDTH)))
        self.register_buffer("match_vectors", None, persistent=False)
        self.register_buffer("rarity", torch.ones(len(table), 1))
        self.register_buffer("projected", None, persistent=False)
        self.register_load_state_dict_post_hook(  # type: ignore[no-untyped-call]
            lambda module, _: module._derive_match_vectors()
        )
        self.lstm = BiLSTM(width, config.width)

    def fit_match_axes(self) -> None:
        """Words are compared along the table's principal axes, at a sixth of the cost."""
        _, axes = torch.linalg.eigh(self.vectors.T @ self.vectors)
        self.match_axes.copy_(axes[:, -self.match_axes.shape[1] :])
        self._derive_match_vectors()

    def fit_rarity(self, ids: Tensor) -> None:
        """From 0 for the commonest of these tokens to 1 for a word that is not among them."""
        counts = ids.bincount(minlength=len(self.rarity)).log1p()
        self.rarity.copy_(1 - counts[:, None] / counts.max())

    def fold(self) -> None:
        """Projects the whole vocabulary once. For serving: later training would not show."""
        self.projected = self.lstm.project(self.vectors).detach()

    def forward(self, ids: Tensor) -> Tensor:
        if self.projected is not None:
            return self.lstm.recur(self.projected, ids, ids != PADDING)
        words, rows = ids.unique(return_inverse=True)
        vectors = embedding(words, self.vectors)
        if self.training:
            # Rare words let the LSTM know a row by heart. Without them the network must go by
            # the matches, which carry over to other products.
            hidden = (2.5 * self.rarity[words] - 0.6).clamp(0, _MOST_HIDDEN)
            vectors = vectors * (torch.rand_like(hidden) >= hidden)
        projected = self.lstm.project(vectors)
        return self.lstm.recur(projected, rows, ids != PADDING)

    def _derive_match_vectors(self) -> None:
        self.match_vectors = normalize(self.vectors @ self.match_axes)
        self.match_vectors[PADDING] = 0

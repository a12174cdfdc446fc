"""Eq. 1, the context encoder, over frozen word vectors."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, layer_norm, normalize

from model.network.config import NetworkConfig
from model.network.lstm import BiLSTM
from model.text.vectors import PADDING

MATCH_WIDTH = 128


class ContextEncoder(nn.Module):
    vectors: Tensor
    match_axes: Tensor
    match_vectors: Tensor
    projected: Tensor | None

    def __init__(self, config: NetworkConfig, table: Tensor) -> None:
        super().__init__()
        width = table.shape[1]
        vectors = layer_norm(table - table.mean(0), (width,))
        self.register_buffer("vectors", vectors, persistent=False)
        self.register_buffer("match_axes", torch.zeros(width, min(width, MATCH_WIDTH)))
        self.register_buffer("match_vectors", None, persistent=False)
        self.register_buffer("projected", None, persistent=False)
        self.register_load_state_dict_post_hook(lambda module, _: module._derive_match_vectors())
        self.dropout = nn.Dropout(config.dropout)
        self.lstm = BiLSTM(width, config.width)

    def fit_match_axes(self) -> None:
        """Words are compared along the table's principal axes, at a third of the cost."""
        _, axes = torch.linalg.eigh(self.vectors.T @ self.vectors)
        self.match_axes.copy_(axes[:, -self.match_axes.shape[1] :])
        self._derive_match_vectors()

    def fold(self) -> None:
        """Projects the whole vocabulary once. For serving: later training would not show."""
        self.projected = self.lstm.project(self.vectors).detach()

    def forward(self, ids: Tensor) -> Tensor:
        if self.projected is not None:
            return self.lstm.recur(self.projected, ids, ids != PADDING)
        words, rows = ids.unique(return_inverse=True)
        projected = self.lstm.project(self.dropout(embedding(words, self.vectors)))
        return self.lstm.recur(projected, rows, ids != PADDING)

    def _derive_match_vectors(self) -> None:
        self.match_vectors = normalize(self.vectors @ self.match_axes)
        self.match_vectors[PADDING] = 0

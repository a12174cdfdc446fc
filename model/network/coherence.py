"""Eqs. 6 to 9, evidence coherence: sentences checked against each other, then the answer."""

import torch
from torch import Tensor, nn

from model.network.config import NetworkConfig
from model.network.layers import NEVER, masked_softmax, mlp


class TrustCrossChecking(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.project = nn.Linear(config.width, 3 * config.width)
        self.mix = nn.Linear(config.width, config.width)
        self.norm = nn.LayerNorm(config.width)

    def forward(self, sentences: Tensor, present: Tensor) -> Tensor:
        if self.config.self_attention:
            projected = self.project(sentences).unflatten(-1, (3, self.config.heads, -1))
            queries, keys, values = projected.permute(2, 0, 3, 1, 4)
            scores = queries @ keys.mT / queries.shape[-1] ** 0.5
            attended = masked_softmax(scores, present[:, None, None]) @ values
            sentences = sentences + self.mix(attended.transpose(1, 2).flatten(2))
        trusted: Tensor = self.norm(sentences)
        return trusted


class CredibilityRanking(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        width = config.width
        self.config = config
        self.gates = nn.Linear(2 * width, 2 * width)
        self.conflict = nn.Linear(2 * width, width)
        self.entailment = nn.Linear(2 * width, width)
        self.credibility = nn.Linear(2 * width, 1)
        self.feed_forward = mlp(width, width, width, config.dropout)
        self.norm = nn.LayerNorm(width)

    def decouple(self, answer: Tensor, sentences: Tensor) -> tuple[Tensor, Tensor]:
        """Each sentence's features of conflict and entailment, and its score alpha."""
        answer = answer[:, None].expand_as(sentences)
        features = torch.cat([answer, sentences], -1)
        if self.config.decoupling:
            differ, agree = self.gates(features).sigmoid().chunk(2, -1)
            conflict = self.conflict(torch.cat([differ * answer, (1 - differ) * sentences], -1))
            entailment = self.entailment(torch.cat([agree * answer, agree * sentences], -1))
            features = torch.cat(
                [conflict * self.config.discrepancy_gate, entailment * self.config.similarity_gate],
                -1,
            ).tanh()
        return features, self.credibility(features).squeeze(-1).tanh()

    def pool(self, trusted: Tensor, beta: Tensor, present: Tensor) -> Tensor:
        # No residual path: with one, the norm would scale beta away again.
        weighted = self.norm(self.feed_forward(beta[..., None] * trusted))
        pooled: Tensor = weighted.masked_fill(~present[..., None], NEVER).amax(1)
        return pooled * present.any(1, keepdim=True)

"""Eqs. 2 to 5, QA reasoning calibration: the answer as read in the light of its question."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from model.network.config import NetworkConfig
from model.network.layers import Attend, masked_softmax, max_pool, mlp
from model.network.lstm import BiLSTM


class Reasoning(NamedTuple):
    pooled: Tensor
    token_weights: Tensor
    heat_map: Tensor


class QAReasoning(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        width = config.width
        self.enabled = config.qa_reasoning
        self.attend = Attend(width)
        self.answer_attention = mlp(width, width // 4, 1)
        self.question_attention = nn.Linear(2 * width, 1)
        self.from_enhanced_answer = nn.Linear(width, 1, bias=False)
        self.lstm = BiLSTM(2 * width, width)

    def forward(
        self, question: Tensor, question_mask: Tensor, answer: Tensor, mask: Tensor
    ) -> Reasoning:
        retold, heat_map = self.attend(question, question_mask, answer)
        gamma_a = masked_softmax(self.answer_attention(answer).squeeze(-1), mask)
        if not self.enabled:
            asked, said = max_pool(question, question_mask, -1), max_pool(answer, mask, -1)
            return Reasoning(torch.cat([asked * said, said, asked], -1), gamma_a, heat_map)
        scores = self.question_attention(torch.cat([answer, retold], -1)).squeeze(-1)
        scores = scores + gamma_a * self.from_enhanced_answer(answer).squeeze(-1)
        joined = torch.cat([answer, masked_softmax(scores, mask)[..., None] * retold], -1)
        pooled = [max_pool(states, mask, -1) for states in (self.lstm(joined, mask), joined)]
        return Reasoning(torch.cat(pooled, -1), gamma_a, heat_map)

"""A Bi-LSTM whose input projection is a step of its own.

For the context encoder that projection depends on the word alone, so it can be looked up instead
of computed: that is six sevenths of the encoder's arithmetic.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, linear


class BiLSTM(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.cell = nn.LSTM(inputs, width // 2, bidirectional=True, batch_first=True)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        rows = mask.flatten().cumsum(0).view_as(mask) - 1
        real = inputs.flatten(0, 1).index_select(0, mask.flatten().nonzero()[:, 0])
        return self.recur(self.project(real), rows, mask)

    def project(self, inputs: Tensor) -> Tensor:
        """Each input's share of the gates, for both directions."""
        bias = self._both("bias_ih") + self._both("bias_hh")
        return linear(inputs, self._both("weight_ih").flatten(0, 1), bias.flatten())

    def recur(self, projected: Tensor, rows: Tensor, mask: Tensor) -> Tensor:
        """States for texts whose tokens are `rows` of `projected`. Padding gets zeros."""
        hidden = self.cell.hidden_size
        texts, longest = mask.shape
        # Longest first, so that the texts still running at any step are the leading ones.
        lengths, order = mask.sum(1).sort(descending=True)
        running = mask[order].T
        step, rank = running.nonzero(as_tuple=True)
        position = order[rank] * longest + torch.stack([step, lengths[rank] - 1 - step])
        direction = torch.arange(2, device=mask.device)[:, None]
        inputs = embedding(rows.flatten()[position] * 2 + direction, projected.view(-1, 4 * hidden))

        recurrent = self._both("weight_hh").mT.contiguous()
        state = memory = recurrent.new_zeros(2, texts, hidden)
        states = []
        for now in inputs.split([n for n in running.sum(1).tolist() if n], dim=1):
            count = now.shape[1]
            gates = torch.baddbmm(now, state[:, :count], recurrent).float().sigmoid_()
            admit, keep, candidate, emit = gates.chunk(4, -1)
            # On a CPU, tanh(x) costs twice as much as 2 sigmoid(2x) - 1. `memory` is held doubled.
            memory = torch.addcmul(keep * memory[:, :count], admit, candidate - 0.5, value=4)
            state = torch.addcmul(-emit, emit, memory.sigmoid(), value=2)
            states.append(state)

        flat = torch.cat(states, 1).flatten(0, 1)
        output = flat.new_zeros(texts * longest * 2, hidden)
        output.index_copy_(0, (position * 2 + direction).flatten(), flat)
        return output.view(texts, longest, 2 * hidden)

    def _both(self, name: str) -> Tensor:
        """A parameter for both directions, with the candidate gate's part doubled."""
        both = torch.stack([getattr(self.cell, f"{name}_l0{way}") for way in ("", "_reverse")])
        admit, keep, candidate, emit = both.chunk(4, 1)
        return torch.cat([admit, keep, 2 * candidate, emit], 1)

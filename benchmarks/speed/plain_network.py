"""The shipped network as one would first write it: fp32, packed sequences, every text encoded.

It is the yardstick for the tuned path's speed, and the tests hold that path to its results.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from model.batching import padded
from model.cases import MAX_SENTENCES, Case
from model.network.amif import Amif, ContextInputs, Outputs
from model.network.encoder import ContextEncoder
from model.network.inputs import answer_features, answer_inputs, context_tokens, on_device
from model.text.vectors import PADDING, WordVectors


class PackedLSTM(nn.Module):
    def __init__(self, cell: nn.LSTM) -> None:
        super().__init__()
        self.cell = cell

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        lengths = mask.sum(1).clamp(min=1).cpu()
        packed = pack_padded_sequence(inputs, lengths, batch_first=True, enforce_sorted=False)
        states, _ = pad_packed_sequence(self.cell(packed)[0], batch_first=True)
        return states * mask[..., None]


class PackedEncoder(nn.Module):
    def __init__(self, encoder: ContextEncoder) -> None:
        super().__init__()
        self.vectors, self.match_vectors = encoder.vectors, encoder.match_vectors
        self.rarity = encoder.rarity
        self.lstm = PackedLSTM(encoder.lstm.cell)

    def forward(self, ids: Tensor) -> Tensor:
        states: Tensor = self.lstm(embedding(ids, self.vectors), ids != PADDING)
        return states


class PlainNetwork:
    def __init__(self, network: Amif, vectors: WordVectors, device: str = "cpu") -> None:
        self._vectors, self._device = vectors, torch.device(device)
        self._network = network.to(device)
        network.add_module("encoder", PackedEncoder(network.encoder))
        network.reasoning.add_module("lstm", PackedLSTM(network.reasoning.lstm.cell))

    @torch.inference_mode()
    def __call__(self, cases: Sequence[Case]) -> Outputs:
        contexts = context_tokens(self._vectors, [case.context for case in cases])
        texts: list[list[int]] = [[], *(context.question.ids for context in contexts)]
        sentences = []
        for context in contexts:
            sentences.append(range(len(texts), len(texts) + len(context.sentences)))
            texts += [sentence.ids for sentence in context.sentences]
        questions = torch.arange(1, len(cases) + 1)
        inputs = ContextInputs(padded(texts), questions, padded(sentences, MAX_SENTENCES))

        lengths = (len(context.question.ids) for context in contexts)
        answers = answer_features(self._vectors, self._network.metadata, cases, lengths)
        encoded = self._network.encode(on_device(inputs, self._device))
        outputs: Outputs = self._network(encoded, on_device(answer_inputs(answers), self._device))
        return outputs

"""DeBERTa-v3-xsmall with low-rank adapters.

Written out rather than imported for speed on short texts: it projects the relative positions
once, scores only the distances that occur, and runs the last layer for the first token alone.
A test holds it to the outputs of `transformers`.
"""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, gelu, layer_norm, linear

from model.reader.int8 import Int8Linear
from model.runtime import Runtime

WIDTH, HEADS, LAYERS = 384, 6, 12
HEAD_WIDTH = WIDTH // HEADS
MAX_TOKENS = 512
EXACT_DISTANCES = 128
LONGEST = 264
"""The most tokens in a row, with its padding."""
RANK = 16
# The lowest layers stay as pretrained, so training need not go back through them.
FIRST_ADAPTED_LAYER = 3
ENTAILMENT_CONTRADICTION_NEUTRAL = [1, 0, 2]

Weights = Mapping[str, Tensor]


class Pretrained(nn.Module):
    """Holds a pretrained weight and bias outside the state dict, which is then just the adapter."""

    weight: Tensor
    bias: Tensor

    def __init__(self, weights: Weights, *names: str) -> None:
        super().__init__()
        for part in ("weight", "bias"):
            joined = torch.cat([weights[f"{name}.{part}"] for name in names])
            self.register_buffer(part, joined, persistent=False)


class Norm(Pretrained):
    def forward(self, states: Tensor) -> Tensor:
        return layer_norm(states, (WIDTH,), self.weight, self.bias, 1e-7)


class AdaptedLinear(Pretrained):
    def __init__(self, weights: Weights, *names: str, adapted: bool = True) -> None:
        super().__init__(weights, *names)
        self.adapted = adapted
        if adapted:
            outputs, inputs = self.weight.shape
            self.down = nn.Parameter(torch.randn(RANK, inputs) / math.sqrt(inputs))
            self.up = nn.Parameter(torch.zeros(outputs, RANK))

    def forward(self, states: Tensor) -> Tensor:
        rows = states.flatten(0, -2)
        result = linear(rows, self.weight, self.bias)
        if self.adapted:
            result = torch.addmm(result, linear(rows, self.down), self.up.T)
        return result.view(*states.shape[:-1], -1)

    def merge(self) -> None:
        if self.adapted:
            self.weight = self.weight + (self.up @ self.down).detach()
            self.adapted = False


class Layer(nn.Module):
    position_queries: Tensor
    position_keys: Tensor

    def __init__(self, weights: Weights, index: int, positions: Tensor) -> None:
        super().__init__()
        at = f"deberta.encoder.layer.{index}"
        adapted = index >= FIRST_ADAPTED_LAYER
        projections = [f"{at}.attention.self.{part}_proj" for part in ("query", "key", "value")]
        self.project = AdaptedLinear(weights, *projections, adapted=adapted)
        self.mix = AdaptedLinear(weights, f"{at}.attention.output.dense", adapted=adapted)
        self.attention_norm = Norm(weights, f"{at}.attention.output.LayerNorm")
        self.widen = AdaptedLinear(weights, f"{at}.intermediate.dense", adapted=adapted)
        self.narrow = AdaptedLinear(weights, f"{at}.output.dense", adapted=adapted)
        self.output_norm = Norm(weights, f"{at}.output.LayerNorm")
        projected = linear(positions, self.project.weight, self.project.bias)
        queries, keys, _ = projected.view(-1, 3, HEADS, HEAD_WIDTH).permute(1, 2, 0, 3)
        # Both by the other token's place less that of the token that looks at the position.
        self.register_buffer("position_queries", queries.contiguous(), persistent=False)
        self.register_buffer("position_keys", keys.flip(1).contiguous(), persistent=False)

    def forward(self, states: Tensor, padding: Tensor, wanted: int) -> Tensor:
        """Returns the new states of the first `wanted` tokens."""
        rows, length, _ = states.shape
        projected = self.project(states).view(rows, length, 3, HEADS, HEAD_WIDTH)
        queries, keys, values = projected.permute(2, 3, 0, 1, 4).contiguous()
        queries = queries[:, :, :wanted]

        scores = (queries @ keys.mT).add_(_by_distance(queries, self.position_keys, length))
        scores += _by_distance(keys, self.position_queries, length)[..., :wanted].mT
        attention = torch.add(padding, scores, alpha=(3 * HEAD_WIDTH) ** -0.5).softmax(-1)
        attended = (attention @ values).permute(1, 2, 0, 3).flatten(2)

        states = self.attention_norm(states[:, :wanted] + self.mix(attended))
        output: Tensor = self.output_norm(states + self.narrow(gelu(self.widen(states))))
        return output


def _by_distance(tokens: Tensor, positions: Tensor, length: int) -> Tensor:
    """Each token's product with the position that each of `length` tokens has from it."""
    heads, rows, count, _ = tokens.shape
    near = positions[:, LONGEST - length : LONGEST + length]
    products = tokens.flatten(1, 2) @ near.mT
    # Each token reads one column further left than the one before: a view, and no gather.
    strides = (products.stride(0), count * 2 * length, 2 * length - 1, 1)
    return products.as_strided((heads, rows, count, length), strides, length)


def _bucket(distance: Tensor) -> Tensor:
    """The row of the position table: exact for near tokens, logarithmic for far ones."""
    near = EXACT_DISTANCES
    growth = (distance.abs().clamp(min=near) / near).log() / math.log((MAX_TOKENS - 1) / near)
    far = ((growth * (near - 1)).ceil().long() + near) * distance.sign()
    return torch.where(distance.abs() <= near, distance, far) + 2 * near


class Deberta(nn.Module):
    words: Tensor

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        words = weights["deberta.embeddings.word_embeddings.weight"]
        self.register_buffer("words", words, persistent=False)
        self.word_norm = Norm(weights, "deberta.embeddings.LayerNorm")
        position_norm = Norm(weights, "deberta.encoder.LayerNorm")
        buckets = _bucket(torch.arange(-LONGEST, LONGEST + 1))
        positions = position_norm(weights["deberta.encoder.rel_embeddings.weight"][buckets])
        self.layers = nn.ModuleList(Layer(weights, index, positions) for index in range(LAYERS))
        self.pool = AdaptedLinear(weights, "pooler.dense")
        self.classify = AdaptedLinear(weights, "classifier")

    def forward(self, ids: Tensor) -> Tensor:
        """Logits of supported, contradicted and unsupported, for rows padded with zeros."""
        states = self.word_norm(embedding(ids, self.words).to(self.word_norm.weight.dtype))
        padding = states.new_zeros(ids.shape).masked_fill(ids == 0, -math.inf)[:, None]
        for index, layer in enumerate(self.layers, 1):
            states = layer(states, padding, 1 if index == LAYERS else ids.shape[1])
        logits: Tensor = self.classify(gelu(self.pool(states[:, 0])))
        return logits[:, ENTAILMENT_CONTRADICTION_NEUTRAL].float()

    def prepare_to_serve(self, runtime: Runtime) -> None:
        """Folds the adapter into the weights, after which it costs nothing and cannot train."""
        for parent in (*self.layers, self):
            for name, module in parent.named_children():
                if isinstance(module, AdaptedLinear):
                    module.merge()
                    if runtime.precision == "int8" and parent is not self:
                        parent.add_module(name, Int8Linear(module.weight, module.bias))
        # The word table stays in its mapped file: rounding would copy all of it for each adapter.
        for child in self.to(runtime.device).children():
            child.to(runtime.dtype)

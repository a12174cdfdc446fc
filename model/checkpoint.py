"""A trained model as a folder: `model.json` and `weights.safetensors`, with no code in either."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import msgspec
import safetensors.torch
from safetensors import SafetensorError
from tokenizers import Tokenizer
from torch import Tensor, nn

from model.cases import Profile
from model.errors import ModelError
from model.fusion import Fusion
from model.network.amif import Amif
from model.network.config import NetworkConfig
from model.policy import Thresholds
from model.reader.reader import Reader
from model.text.vectors import WordVectors
from model.triage.classifier import Triage

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("shipped")
DESCRIPTION_FILE, WEIGHTS_FILE = "model.json", "weights.safetensors"

# The cross-encoder reads evidence with the first, and tells non-answers with the second.
Adapter = Literal["reader", "kind-reader"]


class _Versioned(msgspec.Struct, frozen=True):
    format_version: int


class Description(_Versioned, frozen=True, forbid_unknown_fields=True):
    network: NetworkConfig
    thresholds: dict[Profile, Thresholds]
    tokenizer: str | None = None
    """Set where the word vectors are the model's own and not MiniLM's."""


def section(tensors: Mapping[str, Tensor], name: str) -> dict[str, Tensor]:
    return {k.removeprefix(f"{name}/"): v for k, v in tensors.items() if k.startswith(f"{name}/")}


def prefixed(name: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {
        f"{name}/{key}": value.detach().cpu().contiguous().clone() for key, value in tensors.items()
    }


@dataclass(frozen=True)
class Checkpoint:
    description: Description
    tensors: dict[str, Tensor]

    @classmethod
    def load(cls, folder: Path | None = None) -> Self:
        folder = folder or SHIPPED
        try:
            text = (folder / DESCRIPTION_FILE).read_text(encoding="utf-8-sig")
            version = msgspec.json.decode(text, type=_Versioned).format_version
            if version != FORMAT_VERSION:
                raise ValueError(
                    f"it has format {version}, and this release reads {FORMAT_VERSION}"
                )
            description = msgspec.json.decode(text, type=Description)
            return cls(description, safetensors.torch.load((folder / WEIGHTS_FILE).read_bytes()))
        except (OSError, ValueError, SafetensorError) as error:
            raise ModelError(f"cannot load the model in {folder}: {error}") from error

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / WEIGHTS_FILE).write_bytes(safetensors.torch.save(self.tensors))
        text = msgspec.json.format(msgspec.json.encode(self.description))
        (folder / DESCRIPTION_FILE).write_bytes(text + b"\n")

    @cached_property
    def name(self) -> str:
        """Changes with any weight or threshold."""
        digest = hashlib.sha256(msgspec.json.encode(self.description, order="sorted"))
        digest.update(safetensors.torch.save(self.tensors))
        return f"amif-{digest.hexdigest()[:12]}"

    @cached_property
    def vectors(self) -> WordVectors:
        if self.description.tokenizer is None:
            return WordVectors.load()
        return WordVectors(Tokenizer.from_str(self.description.tokenizer), self.tensors["vectors"])

    def network(self) -> Amif:
        network = Amif(self.description.network, self.vectors.table)
        self.restore(network, "network")
        return network.eval()

    def reader(self, adapter: Adapter) -> Reader:
        reader = Reader.pretrained()
        self.restore(reader.network, adapter)
        return reader

    def fusion(self, profile: Profile) -> Fusion:
        fusion = Fusion()
        self.restore(fusion, f"fusion-{profile}")
        return fusion

    def triage(self) -> Triage:
        weights = {name: value.numpy() for name, value in section(self.tensors, "triage").items()}
        return Triage(weights, WordVectors.load().embed)

    def restore(self, module: nn.Module, name: str) -> None:
        try:
            module.load_state_dict(section(self.tensors, name))
        except RuntimeError as error:
            raise ModelError(
                f"the {name} in {WEIGHTS_FILE} does not fit {DESCRIPTION_FILE}: {error}"
            ) from error

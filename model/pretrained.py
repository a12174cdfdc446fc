"""Pretrained files from the Hugging Face hub, pinned by commit and checked by content."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download

from model.errors import ModelError


@dataclass(frozen=True)
class HubModel:
    name: str
    commit: str
    sha256: Mapping[str, str]

    def fetch(self, filename: str) -> Path:
        """Returns the file from the hub's local cache, downloading it on first use."""
        try:
            path = Path(hf_hub_download(self.name, filename, revision=self.commit))
        except Exception as error:  # The hub's client lets its HTTP library's errors through.
            raise ModelError(
                f"could not download {filename} of {self.name} from huggingface.co ({error}). "
                "On a machine without that access, point HF_HOME at a filled cache."
            ) from error
        with path.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
        if found != self.sha256[filename]:
            raise ModelError(
                f"{path.resolve()} is not the {filename} of {self.name} that this model was "
                f"trained with (its SHA-256 is {found}). Delete it to download it again."
            )
        return path


MINILM = HubModel(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    {
        "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        "tokenizer.json": "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
    },
)
DEBERTA_NLI = HubModel(
    "cross-encoder/nli-deberta-v3-xsmall",
    "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    {
        "model.safetensors": "4e4fc4977f8d29d2a164255c8f69b9d6c158deeb309bb5e70445b94666ccd9e9",
        "tokenizer.json": "5124ef2ead1a10a717703bc436de7f353da76d6340e4587719b42b1693707964",
    },
)

"""Settings of the model and the question cache."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, FilePath, SecretStr

from model.cases import Precision, Profile

# Many rows give batches of like length. The slow profile takes fewer, so that output keeps coming.
BATCH_ROWS: dict[Profile, int] = {"fast": 1024, "accurate": 64}
# A worker's batch is one request to Elasticsearch, which must end well within its time-out.
MOST_WORKER_ROWS = 512


class ScoringSettings(BaseModel):
    model: Path | None = None
    """A checkpoint folder; unset means the shipped model."""
    profile: Profile = "accurate"
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    precision: Literal["auto", Precision] = "auto"
    threads: int | None = Field(None, ge=1)
    """CPU threads for inference; unset means one for each core."""
    batch_size: int | None = Field(None, ge=1, le=4096)
    """The most answers that are scored at once; unset means what suits the profile."""
    verdict_text: bool = True
    """Whether verdicts carry the question, the answer and the evidence's text."""

    redis_url: SecretStr = SecretStr("redis://127.0.0.1:6379/0")
    """Empty keeps the cache in the worker's own memory."""
    redis_ca_file: FilePath | None = None
    cache_seconds: int = Field(240, ge=1)
    """How long a question's evidence is reused. With the index's refresh, under five minutes."""

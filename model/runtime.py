"""Where the model runs, in what precision, and how much it takes on at once."""

from collections.abc import Callable
from typing import Literal, TypeVar

import structlog
import torch
from tenacity import RetryCallState, Retrying, retry_if_exception_type

from model.cases import Precision
from model.errors import ModelError

T = TypeVar("T")

TOLERANCE: dict[Precision, float] = {"fp32": 1e-4, "bf16": 0.05, "int8": 0.2}
"""How far rounding may move a probability, between batches or from a plain fp32 pass."""

# A CPU is quickest while a batch stays in its caches, a GPU when it is full.
_BATCH_TOKENS = {"cpu": 12_000, "cuda": 524_288}
_FEWEST_BATCH_TOKENS = 256

log = structlog.get_logger()


def find_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise ModelError(f"there is no device {name}: found {torch.cuda.device_count()} GPUs")
    return device


def to_device(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """From pinned memory, the copy queues behind the GPU's work instead of waiting for it."""
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def quickest_precision(device: torch.device) -> Precision:
    return "bf16" if _has_bf16(device) else "int8" if _has_int8(device) else "fp32"


def _has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def _has_int8(device: torch.device) -> bool:
    has_avx2 = bool(torch.cpu.get_capabilities().get("avx2"))
    return (
        device.type == "cpu" and has_avx2 and "onednn" in torch.backends.quantized.supported_engines
    )


class Runtime:
    def __init__(self, device: str = "auto", precision: Precision | Literal["auto"] = "auto"):
        self.device = find_device(device)
        if precision == "auto":
            # int8 changes about one grounding in a hundred, so users must ask for it.
            precision = "bf16" if _has_bf16(self.device) else "fp32"
        if precision == "int8" and not _has_int8(self.device):
            raise ModelError(
                f"int8 needs an x86 CPU with AVX2, which the device {self.device} is not"
            )
        self.precision: Precision = precision
        self.dtype = torch.bfloat16 if precision == "bf16" else torch.float32
        # The cross-encoder holds its weights in `dtype`. On a CPU, AMIF's products are too small
        # to repay the casts.
        self.autocast = precision == "bf16" and self.device.type == "cuda"
        self.batch_tokens = _BATCH_TOKENS[self.device.type]

    def run(self, work: Callable[[], T]) -> T:
        """Runs inference. Out of memory, it halves `batch_tokens` for good and tries again."""
        retrying = Retrying(
            retry=retry_if_exception_type(torch.OutOfMemoryError),
            stop=lambda _: self.batch_tokens <= _FEWEST_BATCH_TOKENS,
            before_sleep=self._shrink,
            reraise=True,
        )
        with (
            torch.inference_mode(),
            torch.autocast(self.device.type, torch.bfloat16, self.autocast),
        ):
            return retrying(work)

    def _shrink(self, _: RetryCallState) -> None:
        self.batch_tokens //= 2
        log.warning("out_of_memory", batch_tokens=self.batch_tokens)

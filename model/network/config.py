"""The network's sizes, and switches for the paper's variants."""

import msgspec


class NetworkConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    width: int = 64
    heads: int = 8
    dropout: float = 0.2
    categories: tuple[str, ...] = ()

    additions: bool = True
    """What the paper lacks: token matches, wording cues and agreement with the thread."""
    qa_reasoning: bool = True
    coherence: bool = True
    metadata: bool = True
    self_attention: bool = True
    decoupling: bool = True
    discrepancy_gate: bool = True
    similarity_gate: bool = True


# The parts that each variant leaves out: the paper's model, then its Tables V and VI.
_PAPER_VARIANTS = {
    "published": (),
    "base": ("metadata",),
    "no-ecm": ("coherence",),
    "vanilla-qa": ("qa_reasoning",),
    "vanilla-qa-base": ("qa_reasoning", "metadata"),
    "vanilla-qa-only": ("qa_reasoning", "metadata", "coherence"),
    "no-discrepancy": ("discrepancy_gate",),
    "no-similarity": ("similarity_gate",),
    "no-decoupling": ("decoupling",),
    "no-self-attention": ("self_attention",),
}
# Without our additions, the network needs more width to learn as much.
VARIANTS: dict[str, dict[str, int]] = {"full": {}} | {
    name: {"width": 128} | dict.fromkeys(("additions", *parts), False)
    for name, parts in _PAPER_VARIANTS.items()
}

import torch
from safetensors.torch import load_file

from model.batching import padded
from model.pretrained import DEBERTA_NLI
from model.reader.deberta import ENTAILMENT_CONTRADICTION_NEUTRAL, LONGEST
from model.reader.reader import Reader
from model.runtime import Runtime


@torch.no_grad()
def test_it_gives_the_logits_of_transformers_and_merging_keeps_the_adapters(monkeypatch):
    # Its DeBERTa is decorated with `torch.jit.script`, which newer torch releases lack.
    monkeypatch.setattr(torch.jit, "script", lambda function: function, raising=False)
    from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

    config = DebertaV2Config.from_pretrained(DEBERTA_NLI.name, revision=DEBERTA_NLI.commit)
    reference = DebertaV2ForSequenceClassification(config).eval()
    reference.load_state_dict(load_file(DEBERTA_NLI.fetch("model.safetensors")), strict=False)
    torch.manual_seed(0)
    # Past 128 tokens, distances fall into logarithmic buckets.
    ids = padded(
        [[1, *torch.randint(5, 9000, (length,)).tolist(), 2] for length in (9, LONGEST - 2)]
    )
    expected = reference(ids, attention_mask=ids != 0).logits[:, ENTAILMENT_CONTRADICTION_NEUTRAL]
    ours = Reader.pretrained().network
    torch.testing.assert_close(ours(ids), expected, atol=1e-3, rtol=0)

    for parameter in ours.parameters():
        parameter.normal_(std=0.02)
    adapted = ours(ids[:1, :11])
    ours.prepare_to_serve(Runtime("cpu", "fp32"))
    assert (adapted - expected[:1]).abs().max() > 0.01
    torch.testing.assert_close(ours(ids[:1, :11]), adapted, atol=1e-3, rtol=0)

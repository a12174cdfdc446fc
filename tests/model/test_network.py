import msgspec
import pytest
import torch

from benchmarks.speed.plain_network import PackedLSTM
from model.batching import by_shape, by_token_budget
from model.network.amif import Amif
from model.network.config import VARIANTS, NetworkConfig
from model.network.inputs import answer_features, answer_inputs, context_inputs, context_tokens
from model.network.lstm import BiLSTM


def test_the_bilstm_gives_torchs_states_and_gradients():
    torch.manual_seed(0)
    lstm = BiLSTM(6, 8)
    inputs = torch.randn(4, 7, 6, requires_grad=True)
    mask = torch.arange(7) < torch.tensor([[3], [7], [0], [1]])
    ours, torchs = lstm(inputs, mask), PackedLSTM(lstm.cell)(inputs, mask)
    torch.testing.assert_close(ours, torchs)
    wanted = [inputs, *lstm.parameters()]
    torch.testing.assert_close(*(torch.autograd.grad(s.sum(), wanted) for s in (ours, torchs)))


@pytest.fixture(scope="module")
def run_variant(shipped, everyday):
    cases = [example.case for example in everyday[:4]]
    contexts = context_tokens(shipped.vectors, [case.context for case in cases])
    weights = shipped.network().state_dict()

    def run(name):
        config = msgspec.structs.replace(NetworkConfig(), **VARIANTS[name] | {"width": 64})
        network = Amif(config, shipped.vectors.table).eval()
        network.load_state_dict(weights)
        answers = answer_features(shipped.vectors, network.metadata, cases, [5] * len(cases))
        return network(network.encode(context_inputs(contexts)), answer_inputs(answers)).veracity

    return run


def test_every_variant_is_a_different_network(run_variant):
    outputs = torch.stack([run_variant(name).flatten() for name in VARIANTS])
    assert outputs.isfinite().all()
    assert torch.pdist(outputs).min() > 1e-4


def test_a_batch_is_closed_before_its_padding_passes_the_limit():
    assert list(by_token_budget([8, 48, 8, 16], 900, most_padding=16)) == [[0, 2, 3], [1]]


def test_batches_hold_every_row_once_and_keep_to_the_budget():
    torch.manual_seed(0)
    shapes = torch.randint(1, 60, (500, 3))
    for groups, sizes in (
        (list(by_shape(shapes.tolist(), 900)), shapes),
        (list(by_token_budget(shapes[:, 0].tolist(), 900)), shapes[:, :1]),
    ):
        assert sorted(row for group in groups for row in group) == list(range(500))
        assert max(len(group) * sizes[group].amax(0).sum() for group in groups) <= 900

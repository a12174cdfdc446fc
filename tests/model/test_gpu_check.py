import pytest
import torch

from benchmarks.speed import gpu
from model.network.encoder import ContextEncoder

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
def test_it_checks_and_times_both_profiles(device, capsys):
    gpu.main(["--device", device, "--rows", "4"])
    assert capsys.readouterr().out.count("answers/s") == 2


def test_it_fails_when_the_tuned_path_is_wrong(monkeypatch):
    def fold_wrongly(encoder):
        encoder.projected = encoder.lstm.project(encoder.vectors).detach() * float("nan")

    monkeypatch.setattr(ContextEncoder, "fold", fold_wrongly)
    with pytest.raises(SystemExit, match="FAILED"):
        gpu.main(["--device", "cpu", "--rows", "2"])

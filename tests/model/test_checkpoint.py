import dataclasses
import json
import shutil

import pytest

from model.checkpoint import SHIPPED, Checkpoint
from model.errors import ModelError
from model.pretrained import MINILM


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "model")


def edit(folder, change):
    description = json.loads((folder / "model.json").read_text())
    change(description)
    (folder / "model.json").write_text(json.dumps(description))


def test_the_shipped_model_is_two_files_under_25_mb():
    sizes = {path.name: path.stat().st_size for path in SHIPPED.iterdir()}
    assert set(sizes) == {"model.json", "weights.safetensors"}
    assert sum(sizes.values()) < 25e6


def test_the_name_follows_weights_and_thresholds_and_not_the_folder(shipped, folder):
    copy = Checkpoint.load(folder)
    nudged = copy.tensors | {"network/trade_off": copy.tensors["network/trade_off"] + 1e-3}
    edit(folder, lambda description: description["thresholds"]["fast"].update(flag=0.123))
    assert copy.name == shipped.name
    assert (
        len({copy.name, Checkpoint(copy.description, nudged).name, Checkpoint.load(folder).name})
        == 3
    )


def test_a_later_format_is_refused(folder):
    edit(folder, lambda description: description.update(format_version=2, more=1))
    with pytest.raises(ModelError, match="format 2"):
        Checkpoint.load(folder)


def test_damaged_or_missing_weights_are_named(folder):
    weights = folder / "weights.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(ModelError, match="cannot load the model"):
        Checkpoint.load(folder)
    weights.unlink()
    with pytest.raises(ModelError, match=r"weights\.safetensors"):
        Checkpoint.load(folder)


def test_a_pretrained_file_with_other_content_is_refused():
    with pytest.raises(ModelError, match="SHA-256"):
        dataclasses.replace(MINILM, sha256={"tokenizer.json": "0" * 64}).fetch("tokenizer.json")

"""A benchmark's answers with their evidence, as `amif train` and `amif evaluate` load them."""

import asyncio
from pathlib import Path

from model.examples import Example
from worker.scoring.examples import load_examples
from worker.settings import load_settings


def examples_of(answers: Path, catalog: Path | None = None) -> list[Example]:
    loading = load_examples([answers], load_settings(), catalog=catalog, elasticsearch=False)
    return asyncio.run(loading)[0]

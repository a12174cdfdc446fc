"""Recognises a table's columns, however a spreadsheet or a warehouse spells them."""

import re
from collections import Counter
from collections.abc import Iterable

import msgspec

from worker.files.rows import UnreadableFile


class Columns(msgspec.Struct, frozen=True):
    """The columns that we look for, in the shop's own names."""

    known: tuple[str, ...]
    required: tuple[str, ...]
    ids: tuple[str, ...]
    deleted: str
    mapping_setting: str

    def recognise(self, header: Iterable[str]) -> list[str]:
        """`header`, with "Answer ID" as answer_id, and unknown names as they are."""
        known = {_fold(name): name for name in self.known}
        return [known.get(_fold(name), name) for name in header]

    def check(self, names: list[str]) -> None:
        counts = Counter(names)
        if twice := [name for name in self.known if counts[name] > 1]:
            raise UnreadableFile(f"the header names {twice[0]} twice")
        # A table of deletions needs only its id column.
        required = self.ids[:1] if self.deleted in names else self.required
        if missing := [name for name in required if name not in names]:
            raise UnreadableFile(
                f"the header has no column {', '.join(missing)}; "
                f"if it has another name, map it with {self.mapping_setting}"
            )


def _fold(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())

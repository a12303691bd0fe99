"""What is kept of a list of documents between queries. A changed document is read again."""

from functools import cached_property
from operator import is_

from ...agents.evidence import holder_of, is_doc
from ...agents.values import data_of, text_of
from ...values.jsontext import dumps
from ...values.results import Value
from ...values.table import Table, items_of
from ..documents import doc
from .snapshots import Snapshot

_TEXTS = ("id", "title", "source", "artifact_id", "doc_id", "chunk_id", "section", "text")
_DATA = ("tags", "metadata", "citation")
# The last two go into the metadata and citation of a plain table.
_READ = (*_TEXTS, *_DATA, "chunk_index", "score")
# A change costs the reading of so many documents. Smaller blocks would slow every query.
_BLOCK = 128


class Block:
    """Neighbouring documents, as they were when it was made."""

    def __init__(self, items: list[Value]) -> None:
        self._items = items
        self.contents = contents = [item for item in items if item is not None]
        records: list[Table] = []
        read: list[Value] = []
        for item in contents:
            if isinstance(item, Table) and type(item["text"]) is str:
                records.append(item)
                read += map(vars(item).get, _READ)
            else:  # Its text is all of it, as JSON.
                read.append(item)
        self._snapshot = Snapshot(records, read)
        self._docs = [item if is_doc(item) else doc(item) for item in contents]
        self.ids = [text_of(each["id"]) for each in self._docs]

    def is_for(self, items: list[Value]) -> bool:
        is_same = len(items) == len(self._items) and all(map(is_, items, self._items))
        return is_same and self._snapshot.is_current()

    @cached_property
    def words(self) -> list[str]:
        """For each document, all the text in which a query's words are counted."""
        return [*map(_searched, self._docs)]

    @cached_property
    def passages(self) -> list[str]:
        """For each document, the text that stands for its meaning."""
        parts = ([text_of(each[n]) for n in ("title", "section", "text")] for each in self._docs)
        return ["\n".join(filter(str.strip, each)) for each in parts]


def _searched(each: Table) -> str:
    get = vars(each).get if type(each) is Table else each.__getitem__
    texts = [text_of(value) for value in map(get, _TEXTS) if value is not None]
    data = [*map(get, _DATA)]
    texts += [value for value in data if type(value) is str]
    encoded = dumps([data_of(value) for value in data if type(value) is not str])
    # In JSON a quote never stands between two words alone, and every query scans this text.
    texts.append(encoded.replace('"', ""))
    return "\n".join(texts).lower()


class Index(dict[Value, Value]):
    """The `_others` of the list, where no script sees it, and so it lives as long as the list."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        # The documents' vectors, by embedding model. Holding them keeps them cached.
        self.vectors: dict[object, object] = {}


def pass_index_on(old: Table, new: Table) -> None:
    """Give a new list what is known of another that has many of the same documents."""
    if isinstance(known := old._others, Index):
        object.__setattr__(new, "_others", index := Index())
        index.blocks, index.vectors = known.blocks, known.vectors.copy()


def index_of(source: Value) -> Index:
    """The index of a collection, a list or one document, brought up to date."""
    holder = holder_of(source)
    if holder._others is None:
        object.__setattr__(holder, "_others", Index())
    index = holder._others if isinstance(holder._others, Index) else Index()
    items, old, blocks = items_of(holder), iter(index.blocks), []
    for start in range(0, len(items), _BLOCK):
        some, block = items[start : start + _BLOCK], next(old, None)
        blocks.append(block if block and block.is_for(some) else Block(some))
    index.blocks = blocks
    return index

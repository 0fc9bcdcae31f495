"""Bringing a whole table to Python a chunk at a time, and holding it under a ticket.

DuckDB's `list()` would hold the rows three times over, and cannot say what to do when they do not
fit.
"""

import itertools
import math
import threading

import pyarrow as pa

from duckgrove.errors import GroveError
from duckgrove.udf import memory
from duckgrove.udf.family import Udf

# Chunks are joined as they come, so that DuckDB can use their memory again.
_BATCH_BYTES = 8_000_000


class _Table:
    def __init__(self, connection: int, query: int, limit: float) -> None:
        self.connection, self.query, self.limit = connection, query, limit
        self.size = 0
        self._batches: list[pa.Array] = []
        self._chunks: list[pa.Array] = []
        self._batched_size = 0
        self._labels: dict[int, pa.Array] = {}
        self._lock = threading.Lock()

    def add(self, chunk: pa.Array) -> None:
        with self._lock:
            self._chunks.append(self._without_labels(chunk))
            self.size += chunk.get_total_buffer_size()
            if self.size - self._batched_size < _BATCH_BYTES:
                return
            self._batches.append(pa.concat_arrays(self._chunks))
            self._chunks.clear()
            self.size = self._batched_size = self._batched_size + self._batches[-1].nbytes
            room = memory.Budget(self.limit)
            room.charge(self.size)
            # Joining the batches copies them.
            if refusal := room.refusal(self.size):
                raise refusal

    def clear(self) -> None:
        with self._lock:
            self._batches, self._chunks = [], []

    def join(self) -> pa.Array:
        parts = self._batches + self._chunks
        self.clear()
        try:
            structs = parts[0] if len(parts) == 1 else pa.concat_arrays(parts)
        except (pa.ArrowInvalid, pa.ArrowCapacityError):
            raise memory.too_large("the limit of 2 GB of text in a column") from None
        columns = _columns(structs)
        for place, labels in self._labels.items():
            columns[place] = pa.DictionaryArray.from_arrays(columns[place], labels, safe=False)
        return pa.StructArray.from_arrays(columns, structs.type.names)

    def _without_labels(self, chunk: pa.Array) -> pa.Array:
        """Keep an enum's labels once. Each chunk brings its own copy of them all."""
        columns = _columns(chunk)
        for place, column in enumerate(columns):
            if pa.types.is_dictionary(column.type):
                self._labels[place], columns[place] = column.dictionary, column.indices
        return pa.StructArray.from_arrays(columns, chunk.type.names)


def _columns(structs: pa.Array) -> list[pa.Array]:
    # `flatten` aborts the process on a column of unions.
    return [structs.field(place) for place in range(structs.type.num_fields)]


_tables: dict[int, _Table] = {}
_tickets = itertools.count()


def ticket(connection: pa.Array, query: pa.Array, limit: pa.Array) -> pa.Array:
    """Begin a table, and drop any that an earlier query of this connection failed to take."""
    refuse_correlated(connection)
    table = _Table(connection[0].as_py(), query[0].as_py(), limit[0].as_py() or math.inf)
    forget(table.connection, but_query=table.query)
    number = next(_tickets)
    _tables[number] = table
    return pa.array([number])


def gather(tickets: pa.Array, rows: pa.ChunkedArray) -> pa.Array:
    number = tickets[0].as_py()
    # Other threads go on for a moment after one has refused the table.
    if (table := _tables.get(number)) is None:
        return tickets
    try:
        for chunk in rows.chunks:
            table.add(chunk)
    except BaseException as error:
        _tables.pop(number, None)
        table.clear()
        memory.release()
        raise memory.too_large() if isinstance(error, MemoryError) else error from None
    return tickets


def take(number: int) -> pa.Array:
    """Return a table's rows as structs, once, and hold the running call to its memory limit."""
    table = _tables.pop(number, None)
    if table is None:
        raise GroveError("This call cannot be repeated within one query. Store its result first.")
    if budget := memory.budget.get(None):
        budget.limit = table.limit
        budget.charge(table.size)
    structs = table.join()
    if table.size > _BATCH_BYTES:
        memory.release()
    return structs


def refuse_correlated(argument: pa.Array) -> None:
    """Refuse a UDF that is meant to run once, and that DuckDB runs for each row of an outer query."""
    if len(argument) > 1:
        raise GroveError(
            "This function cannot be called inside a correlated subquery. Call it in a `with` "
            "clause of the outer query, and read that."
        )


def forget(connection: int, but_query: int | None = None) -> None:
    for number, table in _tables.copy().items():
        if table.connection == connection and table.query != but_query:
            _tables.pop(number, None)


UDFS = [Udf(ticket, "bigint"), Udf(gather, "bigint")]

"""Arrow tables to and from the C++ side: the C data interface's structs as JSON, and their buffers end to end."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from veritable.channel import Channel, Message
from veritable.errors import Refusal

ALIGNMENT = 16
Layout = dict[str, Any]


class _Schema(ctypes.Structure):
    pass


class _Array(ctypes.Structure):
    pass


_ReleaseSchema = ctypes.CFUNCTYPE(None, ctypes.POINTER(_Schema))
_Schema._fields_ = [
    ("format", ctypes.c_char_p),
    ("name", ctypes.c_char_p),
    ("metadata", ctypes.c_void_p),
    ("flags", ctypes.c_int64),
    ("n_children", ctypes.c_int64),
    ("children", ctypes.POINTER(ctypes.POINTER(_Schema))),
    ("dictionary", ctypes.POINTER(_Schema)),
    ("release", _ReleaseSchema),
    ("private_data", ctypes.c_void_p),
]
_Array._fields_ = [
    *((name, ctypes.c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
    ("buffers", ctypes.POINTER(ctypes.c_void_p)),
    ("children", ctypes.POINTER(ctypes.POINTER(_Array))),
    ("dictionary", ctypes.POINTER(_Array)),
    ("release", ctypes.CFUNCTYPE(None, ctypes.POINTER(_Array))),
    ("private_data", ctypes.c_void_p),
]


def _mark_released(schema: Any) -> None:
    schema.contents.release = _ReleaseSchema()


_RELEASE = _ReleaseSchema(_mark_released)


def unpack(layout: Layout, buffers: bytes) -> pa.Table:
    described = _schema_from(layout["schema"])
    schema = pa.Schema._import_from_c(ctypes.addressof(described))
    memory = pa.py_buffer(buffers).slice(layout.get("start", 0))
    batches = [_array_from(batch, pa.struct(schema), memory) for batch in layout["batches"]]
    return pa.Table.from_batches([pa.RecordBatch.from_struct_array(batch) for batch in batches], schema)


def _schema_from(layout: Layout) -> _Schema:
    children = [ctypes.pointer(_schema_from(child)) for child in layout["children"]]
    return _Schema(
        format=layout["format"].encode(),
        name=layout["name"].encode(),
        flags=layout["flags"],
        n_children=len(children),
        children=(ctypes.POINTER(_Schema) * len(children))(*children),
        dictionary=layout["dictionary"] and ctypes.pointer(_schema_from(layout["dictionary"])),
        release=_RELEASE,
    )


def _array_from(layout: Layout, kind: pa.DataType, memory: pa.Buffer) -> pa.Array:
    buffers = [None if start is None else memory.slice(start) for start in layout["buffers"]]
    buffers = [None] * (kind.num_buffers - len(buffers)) + buffers
    place = {"null_count": layout["null_count"], "offset": layout["offset"]}
    if layout["dictionary"]:
        words = _array_from(layout["dictionary"], kind.value_type, memory)
        return pa.DictionaryArray.from_buffers(kind, layout["length"], buffers, words, **place)
    children = [_array_from(child, kind.field(index).type, memory) for index, child in enumerate(layout["children"])]
    return pa.Array.from_buffers(kind, layout["length"], buffers, children=children or None, **place)


def pack(table: pa.Table) -> Message:
    """A reply whose `table` describes its buffers."""
    # Constraints and encodings are of no interest, and DuckDB's own types are the plain ones.
    table = table.cast(pa.schema([(field.name, _plain(field.type)) for field in table.schema]))
    schema = _Schema()
    table.schema._export_to_c(ctypes.addressof(schema))
    buffers = bytearray()
    layout = {"schema": _describe_schema(schema), "batches": list(_describe_batches(table, buffers))}
    schema.release(ctypes.byref(schema))
    return Message({"table": layout}, bytes(buffers))


def _plain(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return _plain(kind.value_type)
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _plain(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.large_list(_plain(kind.value_type))
    simpler = {"string_view": pa.large_string(), "binary_view": pa.large_binary(), "halffloat": pa.float32()}
    return simpler.get(str(kind), kind)


def _describe_schema(schema: _Schema) -> Layout:
    children = [_describe_schema(schema.children[index].contents) for index in range(schema.n_children)]
    return {"format": schema.format.decode(), "name": schema.name.decode(), "flags": schema.flags, "children": children}


def _describe_batches(table: pa.Table, buffers: bytearray) -> Iterator[Layout]:
    for batch in table.to_batches():
        sizes: dict[int, int] = {}
        for buffer in filter(None, (buffer for column in batch.columns for buffer in column.buffers())):
            sizes[buffer.address] = max(buffer.size, sizes.get(buffer.address, 0))
        array = _Array()
        batch._export_to_c(ctypes.addressof(array))
        yield _describe_array(array, sizes, buffers)
        array.release(ctypes.byref(array))


def _describe_array(array: _Array, sizes: dict[int, int], buffers: bytearray) -> Layout:
    starts: list[int | None] = []
    for address in array.buffers[: array.n_buffers]:
        starts.append(len(buffers) if address else None)
        if address:
            buffers += ctypes.string_at(address, sizes.get(address, 0))
            buffers += bytes(ALIGNMENT - len(buffers) % ALIGNMENT)
    children = [_describe_array(array.children[index].contents, sizes, buffers) for index in range(array.n_children)]
    counts = {name: getattr(array, name) for name in ("length", "null_count", "offset")}
    return {**counts, "buffers": starts, "children": children}


def read_arrow(request: Message, _: Channel) -> Message:
    try:
        return pack(pa.ipc.open_file(request.body["path"]).read_all())
    except (pa.ArrowException, OSError) as error:
        raise Refusal(f"cannot read {request.body['path']} as an Arrow file: {error}") from None


def write_arrow(request: Message, _: Channel) -> Message:
    table = unpack(request.body["table"], request.buffers)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)
    return Message({}, sink.getvalue().to_pybytes())

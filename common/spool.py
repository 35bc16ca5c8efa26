"""A list that lives on disk, so that memory does not grow with the input."""

import pickle
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")


class Spool(Generic[T]):
    """A list in a file, for use within one process. The file is not kept open, as a load can need hundreds of them."""

    def __init__(self, path: Path, values: Iterable[T] = ()) -> None:
        self._path = path
        self._offsets = array("q", [0])
        self._unwritten = bytearray()
        path.write_bytes(b"")
        for value in values:
            self.append(value)
        self._flush()  # threads may then read it at once, since reading has nothing left to write

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def append(self, value: T) -> int:
        data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        self._unwritten += data
        self._offsets.append(self._offsets[-1] + len(data))
        if len(self._unwritten) > 1 << 20:
            self._flush()
        return len(self) - 1

    def __getitem__(self, number: int) -> T:
        start, end = self._offsets[number], self._offsets[number + 1]
        self._flush()
        with self._path.open("rb", buffering=0) as file:
            file.seek(start)
            return pickle.loads(file.read(end - start))

    def __iter__(self) -> Iterator[T]:
        return map(self.__getitem__, range(len(self)))

    def _flush(self) -> None:
        if self._unwritten:
            with self._path.open("ab") as file:
                file.write(self._unwritten)
            self._unwritten.clear()

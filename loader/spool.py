"""A list that lives on disk, so that memory does not grow with the input."""

import marshal
from array import array
from pathlib import Path
from typing import Any


class Spool:
    """Holds plain Python values, for this process alone."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offsets = array("q", [0])
        self._unwritten = bytearray()
        path.touch()

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def append(self, value: Any) -> int:
        data = marshal.dumps(value)
        self._unwritten += data
        self._offsets.append(self._offsets[-1] + len(data))
        if len(self._unwritten) > 1 << 20:
            self._flush()
        return len(self) - 1

    def __getitem__(self, number: int) -> Any:
        start, end = self._offsets[number], self._offsets[number + 1]
        self._flush()
        with self._path.open("rb", buffering=0) as file:
            file.seek(start)
            return marshal.loads(file.read(end - start))

    def _flush(self) -> None:
        if self._unwritten:
            with self._path.open("ab") as file:
                file.write(self._unwritten)
            self._unwritten.clear()

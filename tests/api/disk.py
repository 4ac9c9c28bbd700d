"""A disk that fails, stalls or kills the server on request: see tests/faults/failing_disk.c."""

import csv
import ctypes
import io
import mmap
import os

from harness import BINARY

# tests/faults/run asks for the long runs.
LONG = "LONG_FAULTS" in os.environ
SEED = int(os.environ.get("FAULT_SEED", 1))

KILL, STALL = -1, -2
FOR_EVER = 1 << 60


class Disk(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int64) for name in ("calls", "first", "end", "fault", "unsynced")]

    @classmethod
    def under(cls, server):
        """The disk that `server` gets from its next start on."""
        path = server.folder / "disk"
        path.write_bytes(bytes(ctypes.sizeof(cls)))
        server.env = {"LD_PRELOAD": BINARY.with_name("libfailing_disk.so"), "FAILING_DISK": path}
        with path.open("r+b") as file:
            return cls.from_buffer(mmap.mmap(file.fileno(), 0))

    def spoil(self, fault, after=0, count=FOR_EVER):
        """Lets `after` calls through, and gives `fault`, which may be an errno, to `count` more."""
        self.fault, self.first = fault, self.calls + after
        self.end = self.first + count

    def mend(self):
        """Returns whether the fault had struck."""
        self.end = 0
        return self.calls > self.first


def exported(server, kind):
    return list(csv.DictReader(io.StringIO(server.get(f"/admin/export/{kind}"))))

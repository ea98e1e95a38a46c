"""Whether a process tree is working or only waiting, as Linux tells it in /proc."""

from contextlib import suppress
from pathlib import Path

#: Running or ready to run, and waiting for the disk. The load average counts the same two.
_WORKING = (b"R", b"D")
#: Bounds our own cost. A tree that is larger counts as working.
_MOST_THREADS = 500


def is_working(root: int) -> bool:
    """Whether any thread of this process or its descendants is working now. False with no /proc.

    CPU time would not tell: on a loaded machine, a process that wants the CPU may get none.
    """
    pids, threads = [root], 0
    while pids:
        with suppress(OSError):  # It has just ended.
            for thread in Path(f"/proc/{pids.pop()}/task").iterdir():
                threads += 1
                state = (thread / "stat").read_bytes().rpartition(b") ")[2][:1]
                if state in _WORKING or threads > _MOST_THREADS:
                    return True
                pids += map(int, (thread / "children").read_bytes().split())
    return False

"""A program that leaves processes behind in every way it can, and a way to look for them."""

import sys
from pathlib import Path

#: Its children: one in its group, one in a new session, and a daemon that ignores SIGTERM.
_SPRAWL = """
import os, signal, sys, time
def linger():
    open(f"{sys.argv[1]}/{os.getpid()}.pid", "w").close()
    time.sleep(120)
    os._exit(0)
os.fork() or linger()
os.fork() or (os.setsid(), linger())
if not os.fork():
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os._exit(0) if os.fork() else linger()
while sum(name.endswith(".pid") for name in os.listdir(sys.argv[1])) < 3:
    time.sleep(0.01)
if sys.argv[2] == "hang":
    linger()
"""


def sprawl(folder, then):
    """Its arguments. Once its children are running, it will `hang` or `exit`."""
    (script := folder / "sprawl.py").write_text(_SPRAWL)
    return sys.executable, "-S", str(script), str(folder), then


def started(folder):
    return [int(path.stem) for path in folder.glob("*.pid")]


def survivors(folder):
    return [pid for pid in started(folder) if Path(f"/proc/{pid}").exists()]

"""Runs one child, and sees to it that nothing it started outlives the call.

This is a script, started as `python -S -I reaper.py CONTROL STATUS` with the numbers of two pipes.
CONTROL brings the child's arguments and environment. When it closes, the reaper cleans up; the
kernel closes it too if the monitor is killed. STATUS takes a line for each event: `started PID`,
`ended CODE` or `failed ERRNO`.

On Linux the reaper adopts every orphan below it, so no fork or `setsid` hides a process from it.
It starts once for every call, so it imports little.
"""

# ruff: noqa: PTH123, PTH208 (pathlib takes as long to import as Python takes to start)

import errno
import marshal
import os
import select
import signal
import sys
import time

_PR_SET_CHILD_SUBREAPER = 36
#: Between SIGTERM and SIGKILL, so that a wrapper such as `docker run` can pass the signal on.
_GRACE_SECONDS = 0.5
#: A process that has become another user's cannot be killed, and must not keep us for ever.
_SWEEP_SECONDS = 3.0
_STOPS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def main(control: int, status: int) -> None:
    os.set_inheritable(control, False)
    os.set_inheritable(status, False)
    with os.fdopen(control, "rb", closefd=False) as file:
        argv, env = marshal.load(file)
    _adopt_orphans()
    signals = _signal_pipe()
    try:
        child = _spawn(argv, env)
    except (OSError, ValueError) as error:
        _report(status, "failed", getattr(error, "errno", errno.EINVAL))
        return
    try:
        _report(status, "started", child)
        _release_streams()
        _watch(child, control, status, signals)
    finally:
        _kill(-child, signal.SIGKILL)
        _sweep()


def _adopt_orphans() -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _signal_pipe() -> int:
    """A pipe that gets a byte for each signal, so that one `poll` waits for everything."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, *_STOPS):
        signal.signal(number, lambda *_: None)
    return reader


def _spawn(argv: list[str], env: dict[str, str]) -> int:
    os.environ["PATH"] = env.get("PATH", os.defpath)  # The search uses ours, not the child's.
    ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
    return os.posix_spawnp(
        argv[0], argv, env, setsid=True, setsigdef=ignored_by_python, setsigmask=()
    )


def _release_streams() -> None:
    """The monitor reads the child's streams to their end, which our copies would put off."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)


def _watch(child: int, control: int, status: int, signals: int) -> None:
    """Report the child's end. Return once told to clean up, having asked the child to stop."""
    events = select.poll()
    events.register(control, select.POLLIN)
    events.register(signals, select.POLLIN)
    running = True
    while control not in dict(events.poll()):
        if any(number in _STOPS for number in os.read(signals, 512)):
            break
        if (code := _reap().get(child)) is not None:
            running = False
            _report(status, "ended", code)
    if running:
        _kill(-child, signal.SIGTERM)
        deadline = time.monotonic() + _GRACE_SECONDS
        while child not in _reap() and time.monotonic() < deadline:
            time.sleep(0.005)


def _reap() -> dict[int, int]:
    """The exit codes of the children that have ended, by process id."""
    codes = {}
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        pass
    return codes


def _sweep() -> None:
    """Kill our children, and theirs as they become ours, until there are none."""
    deadline = time.monotonic() + _SWEEP_SECONDS
    while time.monotonic() < deadline:
        try:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
        except ChildProcessError:
            return
        for pid, group in _children():
            _kill(-group, signal.SIGKILL)  # A whole group at once outruns its forks.
            _kill(pid, signal.SIGKILL)
        time.sleep(0.005)


def _children() -> list[tuple[int, int]]:
    """The process id and group of each. Those groups all lie in sessions below the child's."""
    found = []
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                _, parent, group = file.read().rpartition(b")")[2].split()[:3]
        except (OSError, ValueError):
            continue
        if int(parent) == os.getpid():
            found.append((int(name), int(group)))
    return found


def _kill(target: int, number: int) -> None:
    try:
        os.kill(target, number)
    except OSError:
        return  # It is gone already.


def _report(status: int, event: str, number: int) -> None:
    os.write(status, f"{event} {number}\n".encode())


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
    os._exit(0)  # Nothing is buffered, and the monitor is waiting.

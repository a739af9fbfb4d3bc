"""Run one crawler script and leave none of its processes behind.

Usage: supervisor.py PYTHON FALLBACK_PYTHON SCRIPT JOB

Standard input is a pipe from reelin. A byte on it interrupts the script. Its
end kills the script, so that happens even when reelin itself is killed.
Descriptor 3 takes this program's reports, one JSON object a line.
Descriptor 4 becomes the script's standard input.
"""

from __future__ import annotations

import ast
import json
import os
import signal
import subprocess
import sys
import threading
import warnings
from contextlib import suppress
from importlib.util import find_spec

REPORTS = 3
COMMANDS = 4
PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36


def report(**facts: object) -> None:
    with suppress(OSError):
        os.write(REPORTS, json.dumps(facts).encode() + b"\n")


def prctl(option: int, value: int) -> None:
    """Set a Linux process option. Elsewhere the process group has to do."""
    with suppress(ImportError, AttributeError, OSError):
        import ctypes

        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def imported(nodes: list[ast.AST]) -> set[str]:
    names: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module)
        elif isinstance(node, ast.Constant) and node.value in ("lxml", "html5lib"):
            names.add(str(node.value))  # Beautiful Soup imports its parser by name.
    return {name.partition(".")[0] for name in names} - {"__main__"}


def installed(name: str) -> bool:
    try:
        return find_spec(name) is not None
    except (ImportError, ValueError):  # from an unusual importer, which does know the name
        return True


def missing_modules(script: str) -> dict[str, bool]:
    """Map each module that is not installed to whether the script surely needs it."""
    try:
        with open(script, "rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(file.read())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}  # Running the script reports this better.
    needed = imported(list(tree.body))
    names = imported(list(ast.walk(tree)))
    return {name: name in needed for name in names if not installed(name)}


def choose(python: str, fallback: str, script: str) -> tuple[str, dict[str, bool]]:
    """Prefer the fallback only if it has more of what the script imports."""
    missing = missing_modules(script)
    if missing and fallback:
        with suppress(OSError, ValueError, subprocess.SubprocessError):
            probe = subprocess.run(
                [fallback, __file__, script],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=30,
                check=True,
            )
            theirs: dict[str, bool] = json.loads(probe.stdout)
            needs_fewer = sum(theirs.values()) < sum(missing.values())
            if needs_fewer or theirs.keys() < missing.keys():
                return fallback, theirs
    return python, missing


def signal_group(leader: int, number: int) -> None:
    with suppress(OSError):
        os.killpg(leader, number)


def obey(leader: int) -> None:
    while os.read(0, 1):
        signal_group(leader, signal.SIGINT)
    signal_group(leader, signal.SIGKILL)


def kill_children() -> None:
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                os.kill(int(pid), signal.SIGKILL)


def end_orphans() -> None:
    """Kill what left the script's group. Each death hands us the next generation."""
    with suppress(OSError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                kill_children()
                os.wait()


def lead_group() -> None:
    """Give the script a process group of its own, and end it if we are killed."""
    os.setpgid(0, 0)
    prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def supervise(python: str, fallback: str, script: str, job: str) -> None:
    # A handler, unlike an inherited SIG_IGN, leaves the script its defaults.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    python, missing = choose(python, fallback, script)
    # A version manager's shim is slow, and has already led to this interpreter.
    launcher = sys.executable if os.path.dirname(python).endswith("/shims") else python
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    child = subprocess.Popen(
        [launcher, script, "--job", job],
        stdin=COMMANDS,
        preexec_fn=lead_group,
    )
    report(pid=child.pid, python=python, missing=sorted(missing))
    threading.Thread(target=obey, args=[child.pid], daemon=True).start()

    pid, status = os.wait()
    while pid != child.pid:
        pid, status = os.wait()
    child.returncode = status
    signal_group(child.pid, signal.SIGKILL)
    report(wait_status=status)
    end_orphans()


if __name__ == "__main__":
    if len(sys.argv) == 2:  # asked by choose, under the fallback interpreter
        print(json.dumps(missing_modules(sys.argv[1])))
    else:
        supervise(*sys.argv[1:])

"""`python -m voicelab.runtime.processes.tethered MODULE ARGUMENTS...` runs a module that cannot outlive its supervisor.

Standard input is a pipe that the supervisor holds and never writes to. However the supervisor dies, the kernel
closes the pipe, and this process kills its own group.
"""

import os
import runpy
import signal
import sys
import threading


def _die_with_supervisor(pipe: int) -> None:
    os.read(pipe, 1)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_die_with_supervisor, args=(os.dup(sys.stdin.fileno()),), daemon=True).start()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)

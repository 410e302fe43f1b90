"""Run a command, and print its wall seconds, CPU seconds and peak megabytes.

A child process inherits its parent's peak memory, so this module imports as little as possible.
"""

import os
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    discard_stdout = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=discard_stdout)
    _, status, usage = os.wait4(pid, 0)
    print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
    sys.exit(os.waitstatus_to_exitcode(status))

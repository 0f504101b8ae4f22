"""Runs a command, then prints its exit status, wall and CPU seconds and peak memory as a last line of stderr.

A process inherits its parent's peak memory, so the parent has to be as small as this one.
"""

import os
import sys
import time

start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(f"\n{os.waitstatus_to_exitcode(status)} {wall} {cpu} {megabytes}", file=sys.stderr)

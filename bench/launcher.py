"""Runs a command, and writes its seconds, CPU seconds and peak kilobytes to a file: `launcher.py FILE COMMAND…`.

A child's peak starts at its parent's size, so the parent has to be small.
"""

import os
import sys
import time

began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
figures = f"{time.perf_counter() - began} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss}"
os.write(os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_TRUNC), figures.encode())
sys.exit(os.waitstatus_to_exitcode(status))

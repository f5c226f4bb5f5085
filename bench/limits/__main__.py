"""Tries the limits that the tests do not reach, at each and just past it, under a memory cap. Linux only.

`python -m bench.limits [WORD]...` picks the cases whose row or trial has such a word. With none, it tries them all.
"""

import os
import resource
import sys
import tempfile
import time
from pathlib import Path

from bench.limits.cases import CASES
from bench.limits.page import RATES, SIZES
from bench.limits.scene import MIB, Scene, start_server
from thespider.server.db.embedded.cluster import Cluster

CAP = 4096 * MIB  # RLIMIT_AS, for each process but PostgreSQL's
LIMITS = SIZES | RATES


def attempt(server, case, amount, wanted):
    """Runs one trial, prints its line, and tells whether the outcome is the expected one."""
    began = time.perf_counter()
    with Scene(server) as scene:
        try:
            got = case.trial(scene, amount)
        except Exception as error:
            got, scene.said = "-", repr(error)
    seen, name = scene.seen, f"{case.trial.__module__.rpartition('.')[2]}.{case.trial.__name__}"
    memory = "".join(f"{seen[part] // MIB:7}" for part in ("server", "child", "client"))
    figures = f"{amount:13,} {got:>6} {time.perf_counter() - began:6.1f} {seen['stall']:8.2f}      {memory}"
    print(f"{name:28} {figures}  {'' if got == wanted else 'UNEXPECTED '}{scene.said[:150]}", flush=True)
    return got == wanted


def measure(server, cases):
    print(f"{'trial':28} {'amount':>13} {'got':>6} {'s':>6} {'stall s':>8}  MiB: server  child client")
    outcomes = []
    for case in cases:
        for amount, wanted in case.tries(LIMITS[case.row]):
            outcomes.append(attempt(server, case, amount, wanted))
    print(f"{sum(outcomes)} of {len(outcomes)} as expected; load average {os.getloadavg()[0]:.1f}")
    print("Times include making the input.")
    return all(outcomes)


def main(words):
    names = {case: f"{case.row} {case.trial.__module__}.{case.trial.__name__}" for case in CASES}
    cases = CASES
    if words:
        cases = [case for case in CASES if any(word in names[case] for word in words)]
    if not cases:
        sys.exit(f"No row or trial has {' or '.join(words)}")
    with tempfile.TemporaryDirectory() as name, Cluster(Path(name) / "postgres", "fsync=off") as cluster:
        resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))  # the server and the commands inherit it
        with start_server(cluster.url(), Path(name)) as server:
            sys.exit(not measure(server, cases))


if __name__ == "__main__":
    main(sys.argv[1:])

"""Kills daemons, servers and PostgreSQL during an audit: `python -m bench.faults [SLICES] [KILLS] [SEED]`.

Two servers stand behind a lossy balancer, and eight daemons work on four repositories. It fails unless every slice
completes, every acknowledged report is stored exactly once, and `wait` ends only when all is done. The seed fixes who
is killed, at what progress and for how long. It needs Linux, and signals only processes that it started.
"""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import psycopg

from tests.support.balancer import Balancer
from tests.support.reviewers import buckets, eventually
from tests.support.servers import PROGRAM, Server
from tests.support.terminal import Terminal
from thespider.server.db.embedded.cluster import Cluster

SERVERS, DAEMONS, PROJECTS, MODELS, REPORTS = 2, 8, 4, 5, 2
LEASE_SECONDS = 10
VICTIMS = "daemon", "server", "daemon and its disk", "postgres", "daemon", "server"

# Each attempt's reports carry its marker, so that two attempts' can be told apart.
REVIEWER = r"""
read -r files < "$THESPIDER_FILES"; path=${files#?}; path=${path%?}
sleep 0.$(($$ % 4 + 1))
report() {
  printf '{"title": "%s", "severity": "high", "evidence": "%s %s", "files": [{"path": %s, "line": %s}]}' \
    "$1" "$THESPIDER_BEGIN" "$2" "$path" "$2"
}
echo "$THESPIDER_BEGIN"
printf '{"reviewed": %s, "usage": {"cost_usd": 0.01}, "reports": [' "$files"
report "SQL injection in the query" 1; printf ,; report "Weak hash for passwords" 60; echo "]}"
echo "$THESPIDER_END"
"""


class Fleet:
    """The processes. Each `kill_` method starts its victim again after so many seconds."""

    def __init__(self, folder, stack, seconds):
        self.folder, self.deadline = folder, time.monotonic() + seconds
        self.cluster = stack.enter_context(Cluster(folder / "postgres"))
        self.balancer = stack.enter_context(Balancer(lost_receipts=0.03))
        self.servers, self.daemons, self.clients, self.logs = {}, {}, [], []
        stack.callback(self.end)
        for number in range(SERVERS):
            self.start_server(number)
        self.workspace = self.servers[0].workspace()
        self.projects = [self.workspace.project() for _ in range(PROJECTS)]
        self.token = self.workspace.owner.secret("worker", projects=self.projects)

    def left(self):
        """Seconds, which bound every loop here."""
        assert time.monotonic() < self.deadline, "the time is up"
        return self.deadline - time.monotonic()

    def sql(self, query, *values):
        while True:
            self.left()
            with suppress(psycopg.OperationalError):
                return self.workspace.server.sql(query, *values)
            time.sleep(0.1)

    def terminal(self, name, token):
        login = {"THESPIDER_SERVER": self.balancer.url, "THESPIDER_TOKEN": token}
        return Terminal(self.folder / name, self.folder / f"{name}-home", **login)

    def start_server(self, number):
        while True:
            self.left()
            server = self.servers[number] = Server(self.cluster.url(), Path(tempfile.mkdtemp(dir=self.folder)))
            with suppress(AssertionError):  # it does not start while the database is away
                self.balancer.backends.append(server.start().url)
                return self.logs.append(server.log)

    def start_daemon(self, number):
        with (self.folder / f"daemon{number}.log").open("a") as log:
            command = [PROGRAM, "daemon", "--config", self.folder / "daemon.toml"]
            self.daemons[number] = subprocess.Popen(
                command, env=self.terminal(f"daemon{number}", self.token).env, stdin=subprocess.DEVNULL, stderr=log
            )
        self.logs.append(Path(log.name))

    def kill_server(self, number, seconds):
        self.balancer.backends.remove(self.servers[number].url)
        self.servers[number].stop(signal.SIGKILL)
        time.sleep(seconds)
        self.start_server(number)

    def kill_daemon(self, number, seconds, *, disk=False):
        assert self.daemons[number].poll() is None, f"daemon {number} has exited by itself"
        self.daemons[number].kill()
        self.daemons[number].wait()
        time.sleep(seconds)
        if disk:
            shutil.rmtree(self.folder / f"daemon{number}-home", ignore_errors=True)
        self.start_daemon(number)

    def kill_postgres(self, seconds):
        with self.cluster._changing:  # which keeps the cluster from starting it again at once
            postmaster = self.cluster._process
            postmaster.send_signal(signal.SIGSTOP)  # so that its children keep their ids until they are killed
            for child in Path(f"/proc/{postmaster.pid}/task/{postmaster.pid}/children").read_text().split():
                os.kill(int(child), signal.SIGKILL)
            postmaster.kill()
            time.sleep(seconds)
        self.sql("SELECT")

    def end(self):
        for process in (*self.clients, *self.daemons.values(), *(server.process for server in self.servers.values())):
            process.kill()
            process.wait()


def hand_over(fleet, slices):
    """Commit the repositories, describe them to the daemons, and detach a campaign on each."""
    (fleet.folder / "reviewer.sh").write_text(REVIEWER)
    command = json.dumps(f"sh {fleet.folder}/reviewer.sh")
    models = "".join(f'[[model]]\ncode = "test/m{n}"\nagent = "command"\ncommand = {command}\n' for n in range(MODELS))
    settings, campaigns = f"jobs = 2\nlease_seconds = {LEASE_SECONDS}\n{models}", []
    names = [f"file{number}" for number in range(slices // PROJECTS // MODELS)]
    for project in fleet.projects:
        user = fleet.terminal(project.slug, fleet.workspace.owner.token)
        config = f'project = "{project.selector}"\nexclude = [".thespider"]\n{models}{buckets(*names)}'
        user.commit({".thespider/config.toml": config} | {f"{name}.py": f"{name} = 1\n" * 60 for name in names})
        campaigns.append((user, user("run", "--detach", "--trust", "--budget-usd", 10**6, "--json").json["campaign"]))
        settings += f'[[repo]]\nproject = "{project.selector}"\nurl = "{user.folder}"\n'
    (fleet.folder / "daemon.toml").write_text(settings)
    return campaigns


def wait_for(fleet, user, campaign):
    """What `wait` printed, and how many reports the campaign had at that moment."""
    fleet.clients.append(process := user.start("wait", "--campaign", campaign["id"], "--interval", 1, "--json"))
    printed, errors = process.communicate(timeout=fleet.left())
    [stored] = fleet.sql("SELECT count(*) FROM reports WHERE campaign_id = %s", campaign["id"])
    assert process.returncode == 1, errors
    return json.loads(printed), stored["count"]


def wreak(fleet, pool, chance, slices, count):
    """Outages overlap. Nothing is killed while a slice is on its second or third attempt, so none loses three."""
    kills, outages = Counter(), {}
    for turn, due in enumerate(sorted(chance.uniform(0.02, 0.85) * slices for _ in range(count))):
        victim = VICTIMS[turn] if turn < len(VICTIMS) else chance.choice(VICTIMS)
        kind, seconds = victim.split()[0], chance.uniform(0, 2)
        number = chance.randrange({"daemon": DAEMONS, "server": SERVERS, "postgres": 1}[kind])
        if earlier := outages.get((kind, number)):
            earlier.result()
        query = "SELECT count(*) FILTER (WHERE NOT outstanding), max(attempts) FILTER (WHERE outstanding) FROM slices"
        while (now := fleet.sql(query)[0])["count"] < due or (now["max"] or 0) > 1:
            if now["max"] is None:
                break
            time.sleep(0.1)
        if now["max"] is None:  # the work is done
            break
        if kind == "postgres":  # the first time for longer than a lease
            outages[kind, number] = pool.submit(fleet.kill_postgres, seconds + (not kills[kind]) * LEASE_SECONDS)
        elif kind == "server":
            outages[kind, number] = pool.submit(fleet.kill_server, number, seconds)
        else:
            outages[kind, number] = pool.submit(fleet.kill_daemon, number, seconds, disk=victim != kind)
        kills[victim] += 1
        time.sleep(0.05)
    for outage in outages.values():
        outage.result()
    return kills


def check(fleet, slices, waits):
    ended = fleet.sql(
        "SELECT status, message, (SELECT count(*) FROM reports WHERE slice_id = s.id), attempts FROM slices s"
    )
    outcomes = Counter((one["status"], one["message"], one["count"]) for one in ended)
    assert outcomes == {("completed", None, REPORTS): slices}, outcomes

    stored = Counter(json.loads(one["body"])["evidence"] for one in fleet.sql("SELECT body FROM reports"))
    receipts = {(one["evidence"], kept) for result, kept in fleet.balancer.receipts for one in result["reports"]}
    assert set(stored.values()) == {1}, "a report is stored twice"
    assert all((evidence in stored) == kept for evidence, kept in receipts), "a receipt is wrong"
    acknowledged = sum(kept for _, kept in receipts)
    assert acknowledged > 0.9 * len(stored)  # the others' receipts died with a server, and their spool with a disk

    for printed, reports_then in waits:
        [found] = fleet.sql("SELECT count(*) FROM sightings WHERE campaign_id = %s", printed["campaign"]["id"])
        seen = printed["campaign"]["completed"], reports_then, printed["verdict"]["matched"]
        assert seen == (slices // PROJECTS, REPORTS * slices // PROJECTS, found["count"]), f"wait was early: {seen}"
    for log in set(fleet.logs):
        assert "Traceback" not in (text := log.read_text()), text[text.find("Traceback") :][:6000]
    return {"acknowledged reports": acknowledged, "slices by attempts": Counter(one["attempts"] for one in ended)}


def run(folder, slices, kills, seed, seconds=900):
    assert slices % (PROJECTS * MODELS) == 0
    with ThreadPoolExecutor(32) as pool, ExitStack() as stack:
        fleet = Fleet(folder, stack, seconds)
        stack.callback(setattr, fleet, "deadline", 0)
        campaigns = hand_over(fleet, slices)
        waits = [pool.submit(wait_for, fleet, *campaign) for campaign in campaigns]
        eventually(lambda: len({path.split("?")[0] for path in fleet.balancer.answered if "?wait" in path}) == PROJECTS)
        for number in range(DAEMONS):
            fleet.start_daemon(number)
        with ThreadPoolExecutor(32) as outages:  # none outlasts this block, so nothing starts after the end
            killed = wreak(fleet, outages, random.Random(seed), slices, kills)
        figures = check(fleet, slices, [waiting.result() for waiting in waits])
        assert [daemon.poll() for daemon in fleet.daemons.values()] == [None] * DAEMONS, "a daemon has exited"
    return {"kills": killed, **figures}


def main(slices, kills, seed):
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        for name, figure in run(Path(folder), slices, kills, seed).items():
            print(f"{name}: {dict(figure) if isinstance(figure, Counter) else figure}")
    print(f"{slices} slices completed in {time.monotonic() - started:.0f} s; load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.faults", description=__doc__)
    for name, default in {"slices": 2000, "kills": 40, "seed": 1}.items():
        parser.add_argument(name, nargs="?", type=int, default=default)
    main(**vars(parser.parse_args()))

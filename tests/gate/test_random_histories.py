"""In no history does a new flaw pass the gate, or a dismissed one fail it. FUZZ=50 draws that many histories."""

import os
from random import Random

import pytest

from tests.gate.histories import SINKS, History, flaws_in
from tests.gate.repositories import MODEL, places

pytestmark = pytest.mark.slow

STEPS = 12
REVIEWERS = {
    "scanner": ('[[model]]\ncode = "ruff"\nagent = "scanner"\n', SINKS),
    "model": (MODEL, [sink.replace("eval", "run_query") for sink in SINKS]),
}


class Team:
    """Reviews, gates and dismisses, and holds each verdict against the planted truth."""

    def __init__(self, history):
        self.history, self.repository, self.random = history, history.repository, history.random
        self.dismissed = set()  # flaws, by number

    def maybe_dismiss(self, place, finding_id):
        if self.random.random() < 0.6:
            status = self.random.choice(["accepted", "wont_fix", "false_positive"])
            path = f"{self.repository.project.path}/findings/{finding_id}/triage"
            self.repository.project.api.post(path, json={"status": status, "reason": "Harmless"}).raise_for_status()
            self.dismissed.add(flaws_in(self.history.files())[place])
            print(f"  {status}: finding {finding_id} at {place}")

    def check(self, listed, known=()):
        for place, flaw in flaws_in(self.history.files()).items():
            if flaw in self.dismissed:
                assert place not in listed, f"dismissed flaw {flaw} at {place} is back"
            elif flaw not in known:
                assert place in listed, f"flaw {flaw} at {place} is hidden"
            else:
                assert place not in listed, f"old flaw {flaw} at {place} counts as new"

    def gate(self):
        base = self.history.files(self.repository.git("merge-base", "main", "HEAD"))
        campaign = self.repository.run("--base", "main")
        gate = self.repository.project.api.get(f"{self.repository.project.path}/campaigns/{campaign}/gate").json()
        print(f"  gate of campaign {campaign}: {places(gate)}")
        assert gate["result"] == ("findings" if gate["findings"] else "passed")
        self.check(places(gate), known=flaws_in(base).values())
        for finding in gate["findings"]:
            self.maybe_dismiss(f"{finding['path']}:{finding['line']}", finding["id"])

    def audit_main(self):
        campaign = self.repository.run()
        queue = self.repository.project.api.get(f"{self.repository.project.path}/findings?status=actionable").json()
        seen = self.repository.project.api.get(f"{self.repository.project.path}/findings?campaignId={campaign}").json()
        present = {finding["id"] for finding in seen["findings"]}
        listed = {
            "{path}:{line}".format(**finding["location"]): finding["id"]
            for finding in queue["findings"]
            if finding["id"] in present
        }
        print(f"  queue after campaign {campaign}: {listed}")
        self.check(listed)
        for place, finding_id in listed.items():
            self.maybe_dismiss(place, finding_id)


@pytest.mark.parametrize("reviewer", REVIEWERS)
@pytest.mark.parametrize("seed", range(int(os.environ.get("FUZZ", 2))))
def test_no_new_flaw_passes_and_no_dismissed_one_fails(repository, reviewer, seed):
    config, sinks = REVIEWERS[reviewer]
    random = Random(f"{reviewer} {seed}")
    history = History(repository, random, sinks)
    history.start(config)
    team = Team(history)
    for _ in range(STEPS):
        if random.random() < 0.4:
            history.fork()
        else:
            history.switch(random.choice(history.branches))
        print(history.branch, [history.edit_at_random() for _ in range(random.randint(1, 2))])
        if history.branch != "main":
            if random.random() < 0.2:
                print("  plain run", repository.run())
            team.gate()
            if random.random() < 0.6:
                continue
            print("  merge")
            history.merge()
        if random.random() < 0.7:
            team.audit_main()

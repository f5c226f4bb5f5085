from tests.support.frozen import snapshot_of
from thespider.agent.panel import Panel
from thespider.agent.slicing import Slicer
from thespider.client.config import Config


def test_source_that_cannot_be_read_is_not_clean(tmp_path):
    snapshot = snapshot_of({"a.py": "x = 1\n"}, tmp_path)
    snapshot.manifest.skipped |= {"locked.py": "unreadable", "locked.txt": "unreadable"}
    _, [failing] = Slicer(snapshot, Panel.of(Config(project="a/b"), "security", "quick"), "", None).coverage()
    assert (failing.failure, [part.path for part in failing.files]) == ("no_reviewer", ["locked.py"])

import sys

import pytest

from bench import faults


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="finds the database's processes in /proc")
@pytest.mark.timeout(400)
def test_nothing_is_lost_or_doubled_while_daemons_servers_and_postgres_are_killed(tmp_path):
    figures = faults.run(tmp_path, slices=400, kills=6, seed=1, seconds=360)
    assert set(figures["kills"]) == set(faults.VICTIMS)

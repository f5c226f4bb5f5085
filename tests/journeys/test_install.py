"""The built package holds everything, and works away from the checkout."""

import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_wheel_holds_every_source_file_and_audits_a_folder(laptop, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    sources = {file.relative_to(ROOT / "src") for file in (ROOT / "src").rglob("*.*") if file.suffix != ".pyc"}
    assert {file for file in sources if not (site / file).exists()} == set()

    laptop.write({"app.py": "import sys\n\neval(sys.argv[1])\n"})
    laptop.env["PYTHONPATH"] = str(site)  # ahead of the checkout's own install
    where = [Path(sysconfig.get_path("scripts"), "python"), "-c", "import thespider; print(thespider.__file__)"]
    assert subprocess.check_output(where, env=laptop.env, text=True).startswith(str(site))
    assert laptop("run", "--json", expect=1).json["verdict"]["matched"] == 1

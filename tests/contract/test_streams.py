"""How progress, warnings and results share a terminal or a log."""

import subprocess
import sys

from thespider.cli.output.progress import ProgressPrinter
from thespider.cli.output.streams import CLEAR_LINE

START = "import logging, sys\nfrom thespider.cli.output.streams import *\nignore_closed_pipes()\n"


def output_of(code):
    command = [sys.executable, "-c", START + code]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True).stdout.decode()


def test_any_message_takes_the_place_of_a_progress_bar():
    printed = output_of("sys.stderr.write(CLEAR_LINE + '1/2'); logging.getLogger().error('full'); print_stderr('end')")
    assert printed == f"{CLEAR_LINE}1/2{CLEAR_LINE}full\nend\n"


def test_in_one_log_a_warning_follows_the_lines_before_it():
    assert output_of("print('x' * 10_000); print_stderr('warning')") == "x" * 10_000 + "\nwarning\n"


def test_a_log_gets_a_line_of_progress_only_when_it_has_changed(capsys):
    printer = ProgressPrinter()
    for completed in (1, 1, 1, 2):
        printer.on_progress({"id": 7, "completed": completed, "slice_count": 3})
    lines = [line.partition(", after ")[0] for line in capsys.readouterr().err.splitlines()]
    assert lines == ["campaign 7: 1/3 slices completed", "campaign 7: 2/3 slices completed"]

"""An error of the server's own machine is not blamed on its database."""

import httpx
import pytest

UNREADABLE_TEMPLATE = """
import sys

def refuse(event, arguments):
    if event == "open" and str(arguments[0]).endswith("sign_in.html"):
        raise PermissionError(13, "Permission denied", arguments[0])

sys.addaudithook(refuse)
"""


@pytest.mark.slow
def test_a_file_that_cannot_be_read_is_a_500_with_a_traceback(start_server, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(UNREADABLE_TEMPLATE)
    server = start_server(PYTHONPATH=tmp_path)
    server.user("Admin", admin=True)
    reply = httpx.get(f"{server.url}/login")
    assert (reply.status_code, "database" in reply.text) == (500, False)
    log = server.log.read_text()
    assert "Traceback" in log and "PermissionError" in log

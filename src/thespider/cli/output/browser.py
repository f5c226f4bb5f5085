"""Showing a page in the user's browser."""

import os
import sys
import threading

_WAIT_SECONDS = 2


def open_in_browser(url: str) -> bool:
    """Open the page, and return False if there is no browser."""
    # Without a display, `webbrowser` would start a text browser in our terminal.
    has_desktop = sys.platform == "darwin" and "SSH_CONNECTION" not in os.environ
    if not (has_desktop or any(os.environ.get(name) for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"))):
        return False
    import webbrowser

    outcome: list[bool] = []
    # `webbrowser` waits for the program in $BROWSER to end, which a real browser does not.
    opening = threading.Thread(target=lambda: outcome.append(webbrowser.open(url)), daemon=True)
    opening.start()
    opening.join(_WAIT_SECONDS)
    return all(outcome)

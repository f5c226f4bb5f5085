"""Putting text on the system clipboard."""

import base64
import subprocess

OSC_52 = "OSC 52"
TOOL_SECONDS = 5
_TOOLS = (("pbcopy",), ("wl-copy",), ("xclip", "-selection", "clipboard"), ("xsel", "--clipboard", "--input"))


def copy_to_clipboard(content: bytes) -> str | None:
    """Copy the content, and return the name of the method that took it, if any.

    A terminal never says whether it obeyed OSC 52.
    """
    for tool in _TOOLS:
        try:
            # xclip and wl-copy leave a child that would hold our streams open.
            quiet = subprocess.DEVNULL
            subprocess.run(tool, input=content, stdout=quiet, stderr=quiet, timeout=TOOL_SECONDS, check=True)
        except (OSError, subprocess.SubprocessError):
            continue
        return tool[0]
    try:
        with open(2, "wb", closefd=False) as terminal:  # sys.stderr would hide a closed pipe
            terminal.write(b"\x1b]52;c;" + base64.b64encode(content) + b"\x07")
    except OSError:
        return None
    return OSC_52

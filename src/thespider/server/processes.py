"""The lifetime of a server's child processes."""

import multiprocessing
import os
import threading


def die_with_parent() -> None:
    """In a child process: exit when the parent does, even by `kill -9`."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            os._exit(1)

        threading.Thread(target=watch, daemon=True).start()

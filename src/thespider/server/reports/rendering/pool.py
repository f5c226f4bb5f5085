"""Handing tasks to this server process's renderers, which start when first needed and stay warm."""

import asyncio
import multiprocessing
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from thespider.server.reports.rendering.tasks import RenderError, Task

_RENDERERS = 2
_PATIENCE_SECONDS = 120  # for a process that hangs and spends no processor time
_LARGE_TASK = 4 << 20  # Python keeps the memory that such a task took


def _serve(pipe: "Connection[object, object]") -> None:
    from thespider.server.reports.rendering.worker import serve

    serve(pipe)


class _Renderer(threading.local):
    """Each thread of the pool has a process of its own."""

    process: BaseProcess | None = None
    pipe: "Connection[object, object]"

    def _restart(self) -> BaseProcess:
        if self.process:
            self.process.kill()
            self.process.join()
            self.pipe.close()
        spawning = multiprocessing.get_context("spawn")
        self.pipe, theirs = spawning.Pipe()
        self.process = spawning.Process(target=_serve, args=(theirs,), name="renderer", daemon=True)
        self.process.start()
        theirs.close()
        return self.process

    def perform(self, task: Task) -> str:
        process = self.process if self.process and self.process.is_alive() else self._restart()
        message = pickle.dumps(task)
        try:
            self.pipe.send_bytes(message)
            answer = self.pipe.recv() if self.pipe.poll(_PATIENCE_SECONDS) else None
        except (EOFError, OSError):
            answer = None
            process.join(1)  # for its own exit status
        if answer is None or len(message) > _LARGE_TASK:
            self._restart()
        if answer is None:
            if process.exitcode in (-signal.SIGPROF, -signal.SIGKILL):
                raise RenderError("it takes too long")
            raise RuntimeError(f"a renderer ended with status {process.exitcode}")
        if isinstance(answer, RenderError):
            raise answer
        return str(answer)


_THREADS = ThreadPoolExecutor(_RENDERERS, "renderer")
_RENDERER = _Renderer()


async def run_task(task: Task) -> str:
    """Raises RenderError. Hold no database connection meanwhile."""
    return await asyncio.wrap_future(_THREADS.submit(_RENDERER.perform, task))

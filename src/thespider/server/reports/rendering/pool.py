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
_TIMEOUT_SECONDS = 120  # for a process that hangs and spends no processor time
_LARGE_TASK_BYTES = 4 << 20  # Python keeps the memory that such a task took, so its process is replaced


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
        context = multiprocessing.get_context("spawn")
        self.pipe, child_pipe = context.Pipe()
        self.process = context.Process(target=_serve, args=(child_pipe,), name="renderer", daemon=True)
        self.process.start()
        child_pipe.close()
        return self.process

    def run(self, task: Task) -> str:
        process = self.process
        if process is None or not process.is_alive():
            process = self._restart()
        message = pickle.dumps(task)
        answer = self._exchange(process, message)
        if answer is None or len(message) > _LARGE_TASK_BYTES:
            self._restart()
        if answer is None:
            if process.exitcode in (-signal.SIGPROF, -signal.SIGKILL):
                raise RenderError("it takes too long")
            raise RuntimeError(f"a renderer ended with status {process.exitcode}")
        if isinstance(answer, RenderError):
            raise answer
        return str(answer)

    def _exchange(self, process: BaseProcess, message: bytes) -> object:
        """Send the message and return the answer, or None if the process hangs or has ended."""
        try:
            self.pipe.send_bytes(message)
            return self.pipe.recv() if self.pipe.poll(_TIMEOUT_SECONDS) else None
        except (EOFError, OSError):
            process.join(1)  # for its own exit status
            return None


_THREADS = ThreadPoolExecutor(_RENDERERS, "renderer")
_RENDERER = _Renderer()


async def run_task(task: Task) -> str:
    """Return the task's text, or raise RenderError. Hold no database connection meanwhile."""
    return await asyncio.wrap_future(_THREADS.submit(_RENDERER.run, task))

"""A renderer process. A task that overruns its time is ended by the kernel, whatever it is doing."""

import gc
import pickle
import resource
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

from liquid.exceptions import LiquidError

from thespider.schemas.text import storable
from thespider.server.processes import die_with_parent
from thespider.server.reports.rendering.liquid import engine
from thespider.server.reports.rendering.liquid.errors import explain
from thespider.server.reports.rendering.tasks import Check, Render, RenderError, Task, ToHtml
from thespider.server.reports.rendering.variables import build_variables

LIQUID_SECONDS = 1  # of processor time, so that a busy machine fails no template
MARKDOWN_SECONDS = 10
MAX_OUTPUT = 500_000
_MEMORY = 192 << 20
_MEMORY_PER_TASK_BYTE = 12


def serve(pipe: "Connection[object, object]") -> None:
    """Answer each task from the pipe with its text or its RenderError, until the pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server process ends us
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    die_with_parent()
    gc.set_threshold(100_000)
    with suppress(EOFError, OSError):
        while True:
            pipe.send(_answer(pipe.recv_bytes()))


def _answer(message: bytes) -> str | RenderError:
    try:
        with _memory_limit(_MEMORY + _MEMORY_PER_TASK_BYTE * len(message)):
            return _run(pickle.loads(message))
    except RenderError as error:
        return error
    except MemoryError:
        return RenderError("it needs too much memory")


def _run(task: Task) -> str:
    match task:
        case Check():
            return _check(task)
        case Render():
            return _render(task)
        case ToHtml():
            return _convert_to_html(task)


def _check(task: Check) -> str:
    with _blame_template(), _time_limit(LIQUID_SECONDS):
        engine.parse(task.source)
    return ""


def _render(task: Render) -> str:
    variables = build_variables(task.data)
    with _blame_template(), _time_limit(LIQUID_SECONDS):
        document = engine.render(task.source, variables, escaping=task.escaping)
    _check_length(document.tell())
    with _time_limit(MARKDOWN_SECONDS):
        output = document.finish()
    _check_length(len(output))
    return str(storable(output))


def _convert_to_html(task: ToHtml) -> str:
    from thespider.server.reports.rendering.markdown_html import to_html

    with _time_limit(MARKDOWN_SECONDS):
        return to_html(task.markdown, public=task.public)


def _check_length(characters: int) -> None:
    if characters > MAX_OUTPUT:
        raise RenderError(f"its output has {characters:,} characters, and {MAX_OUTPUT:,} are allowed")


@contextmanager
def _blame_template() -> Iterator[None]:
    """Turn any error but a lack of memory into a RenderError."""
    try:
        yield
    except LiquidError as error:
        raise RenderError(explain(error)) from None
    except MemoryError:
        raise
    except Exception as error:  # a tag was given something that it cannot take
        raise RenderError(str(error)[:300] or type(error).__name__) from None


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


@contextmanager
def _memory_limit(size: int) -> Iterator[None]:
    before = resource.getrlimit(resource.RLIMIT_DATA)
    with suppress(ValueError):  # the operator's limit is lower, or the system has none
        resource.setrlimit(resource.RLIMIT_DATA, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)

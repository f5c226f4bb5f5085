"""The tools that the `api` runner gives a model. None reaches outside its folder."""

import fnmatch
import inspect
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from thespider.agent.runners.llm.sources import confined, numbered, regular_files
from thespider.agent.source.encodings import split_lines

_MAX_RESULT = 60_000  # characters
_MAX_ENTRIES = 200
_MAX_FILE_BYTES = 8 << 20


class Tools:
    """Each tool's docstring and signature are what the model is told about it."""

    def __init__(self, folder: Path, *, writes: bool) -> None:
        self._folder = folder.resolve()
        self.read: list[str] = []
        self.written: list[str] = []  # also those that were refused
        tools: list[Callable[..., str]] = [self.read_file, self.list_files, self.search]
        if writes:
            tools += [self.write_file, self.replace_text, self.delete_file]
        self._tools = {tool.__name__: (tool, _parameters(tool)) for tool in tools}

    def definitions(self) -> Iterator[tuple[str, str | None, dict[str, Any]]]:
        """Name, description and the JSON Schema of the arguments."""
        for name, (tool, parameters) in self._tools.items():
            yield name, tool.__doc__, msgspec.json.schema(parameters)["$defs"][name]

    def call(self, name: str, arguments: str) -> str:
        """The result, or what went wrong, for the model to read."""
        if name not in self._tools:
            return f"Error: the tools are {', '.join(self._tools)}"
        tool, parameters = self._tools[name]
        try:
            result = tool(**msgspec.structs.asdict(msgspec.json.decode(arguments, type=parameters, strict=False)))
        except (OSError, ValueError, msgspec.MsgspecError) as error:
            return f"Error: {getattr(error, 'strerror', None) or error}"
        return result if len(result) <= _MAX_RESULT else result[:_MAX_RESULT] + "\n[cut here; ask for less]"

    def read_file(self, path: str, first_line: int = 1, line_count: int = 1000) -> str:
        """Read a file, with line numbers. The path is relative to the repository root."""
        file = self._file(path)
        self.read.append(str(file.relative_to(self._folder)))
        lines, first = split_lines(file.read_bytes()), max(first_line, 1)
        last = first + max(line_count, 1) - 1
        return numbered(lines, first, last) + (f"\n[{len(lines)} lines in all]" if last < len(lines) else "")

    def list_files(self, pattern: str = "*") -> str:
        """List the files whose path matches a pattern such as `src/*.py`. A `*` also matches slashes."""
        return _first(self._matching(pattern))

    def search(self, text: str, pattern: str = "*") -> str:
        """Find the lines that hold this literal text, ignoring case, in the files whose path matches the pattern."""
        # No regular expressions: one written by a model could run for ever.
        wanted = text.lower()
        files = ((path, self._folder / path) for path in self._matching(pattern))
        return _first(
            f"{path}:{number}: {line.strip()[:300]}"
            for path, file in files
            if file.stat().st_size <= _MAX_FILE_BYTES and wanted in file.read_bytes().decode(errors="replace").lower()
            for number, line in enumerate(split_lines(file.read_bytes()), 1)
            if wanted in line.lower()
        )

    def write_file(self, path: str, content: str) -> str:
        """Create a file, or replace all of one."""
        self.written.append(path)
        file = confined(self._folder, path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode())
        return "Written."

    def replace_text(self, path: str, old: str, new: str) -> str:
        """Replace a passage that occurs exactly once in a file."""
        self.written.append(path)
        file = self._file(path)
        content = file.read_bytes()
        ending = "\r\n" if b"\r\n" in content else "\n"
        before, after = (text.replace("\r\n", "\n").replace("\n", ending).encode() for text in (old, new))
        if (count := content.count(before)) != 1:
            raise ValueError(f"that passage occurs {count} times")
        file.write_bytes(content.replace(before, after))
        return "Replaced."

    def delete_file(self, path: str) -> str:
        """Delete a file."""
        self.written.append(path)
        self._file(path).unlink()
        return "Deleted."

    def _file(self, path: str) -> Path:
        file = confined(self._folder, path)
        if not file.is_file():
            raise ValueError("there is no such file")
        if file.stat().st_size > _MAX_FILE_BYTES:
            raise ValueError("that file is larger than 8 MiB")
        return file

    def _matching(self, pattern: str) -> Iterator[str]:
        pattern = pattern.removeprefix("./").replace("**/", "*").rstrip("/")
        patterns = ("*",) if pattern in ("", ".") else (pattern, f"{pattern}/*")
        return (path for path in regular_files(self._folder) if any(fnmatch.fnmatchcase(path, p) for p in patterns))


def _parameters(tool: Callable[..., str]) -> type[msgspec.Struct]:
    fields: list[Any] = [
        (name, parameter.annotation, *([] if parameter.default is parameter.empty else [parameter.default]))
        for name, parameter in inspect.signature(tool).parameters.items()
    ]
    return msgspec.defstruct(tool.__name__, fields)


def _first(entries: Iterator[str]) -> str:
    shown = list(itertools.islice(entries, _MAX_ENTRIES))
    more = ["[there are more; narrow the pattern]"] if next(entries, None) else []
    return "\n".join(shown + more) or "Nothing matches."

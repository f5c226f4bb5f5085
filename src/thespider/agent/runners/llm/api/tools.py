"""The tools that the `api` runner gives a model. None reaches outside its folder."""

import fnmatch
import inspect
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from thespider.agent.runners.llm.sources import number_lines, regular_files, resolve_inside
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
        self._tools = {tool.__name__: (tool, _arguments_struct(tool)) for tool in tools}

    def definitions(self) -> Iterator[tuple[str, str | None, dict[str, Any]]]:
        """Yield each tool's name, its description and the JSON Schema of its arguments."""
        for name, (tool, parameters) in self._tools.items():
            yield name, tool.__doc__, msgspec.json.schema(parameters)["$defs"][name]

    def call(self, name: str, arguments: str) -> str:
        """Call a tool, and return its result or what went wrong, for the model to read."""
        if name not in self._tools:
            return f"Error: the tools are {', '.join(self._tools)}"
        tool, parameters = self._tools[name]
        try:
            decoded = msgspec.json.decode(arguments, type=parameters, strict=False)
            result = tool(**msgspec.structs.asdict(decoded))
        except (OSError, ValueError, msgspec.MsgspecError) as error:
            return f"Error: {getattr(error, 'strerror', None) or error}"
        return result if len(result) <= _MAX_RESULT else result[:_MAX_RESULT] + "\n[cut here; ask for less]"

    def read_file(self, path: str, first_line: int = 1, line_count: int = 1000) -> str:
        """Read a file, with line numbers. The path is relative to the repository root."""
        file = self._existing_file(path)
        self.read.append(str(file.relative_to(self._folder)))
        lines = split_lines(file.read_bytes())
        first = max(first_line, 1)
        last = first + max(line_count, 1) - 1
        return number_lines(lines, first, last) + (f"\n[{len(lines)} lines in all]" if last < len(lines) else "")

    def list_files(self, pattern: str = "*") -> str:
        """List the files whose path matches a pattern such as `src/*.py`. A `*` also matches slashes."""
        return _join_first(self._matching_paths(pattern))

    def search(self, text: str, pattern: str = "*") -> str:
        """Find the lines that hold this literal text, ignoring case, in the files whose path matches the pattern."""
        # No regular expressions: one written by a model could run for ever.
        return _join_first(self._find_lines(text.lower(), pattern))

    def write_file(self, path: str, content: str) -> str:
        """Create a file, or replace all of one."""
        self.written.append(path)
        file = resolve_inside(self._folder, path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode())
        return "Written."

    def replace_text(self, path: str, old: str, new: str) -> str:
        """Replace a passage that occurs exactly once in a file."""
        self.written.append(path)
        file = self._existing_file(path)
        content = file.read_bytes()
        ending = "\r\n" if b"\r\n" in content else "\n"
        before = _with_line_ending(old, ending)
        after = _with_line_ending(new, ending)
        count = content.count(before)
        if count != 1:
            raise ValueError(f"that passage occurs {count} times")
        file.write_bytes(content.replace(before, after))
        return "Replaced."

    def delete_file(self, path: str) -> str:
        """Delete a file."""
        self.written.append(path)
        self._existing_file(path).unlink()
        return "Deleted."

    def _existing_file(self, path: str) -> Path:
        file = resolve_inside(self._folder, path)
        if not file.is_file():
            raise ValueError("there is no such file")
        if file.stat().st_size > _MAX_FILE_BYTES:
            raise ValueError("that file is larger than 8 MiB")
        return file

    def _find_lines(self, lower_text: str, pattern: str) -> Iterator[str]:
        for path in self._matching_paths(pattern):
            file = self._folder / path
            if file.stat().st_size > _MAX_FILE_BYTES:
                continue
            content = file.read_bytes()
            if lower_text not in content.decode(errors="replace").lower():
                continue
            for number, line in enumerate(split_lines(content), 1):
                if lower_text in line.lower():
                    yield f"{path}:{number}: {line.strip()[:300]}"

    def _matching_paths(self, pattern: str) -> Iterator[str]:
        pattern = pattern.removeprefix("./").replace("**/", "*").rstrip("/")
        patterns = ("*",) if pattern in ("", ".") else (pattern, f"{pattern}/*")
        for path in regular_files(self._folder):
            if any(fnmatch.fnmatchcase(path, glob) for glob in patterns):
                yield path


def _with_line_ending(text: str, ending: str) -> bytes:
    return text.replace("\r\n", "\n").replace("\n", ending).encode()


def _arguments_struct(tool: Callable[..., str]) -> type[msgspec.Struct]:
    """Define a Struct with a field for each of the tool's parameters."""
    fields: list[Any] = []
    for name, parameter in inspect.signature(tool).parameters.items():
        if parameter.default is parameter.empty:
            fields.append((name, parameter.annotation))
        else:
            fields.append((name, parameter.annotation, parameter.default))
    return msgspec.defstruct(tool.__name__, fields)


def _join_first(entries: Iterator[str]) -> str:
    shown = list(itertools.islice(entries, _MAX_ENTRIES))
    more = ["[there are more; narrow the pattern]"] if next(entries, None) else []
    return "\n".join(shown + more) or "Nothing matches."

"""Review passes: which there are, where each applies, and what it tells the model. The texts are the files here."""

import functools
import hashlib
import json
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

import msgspec
import pathspec

from thespider.client import config
from thespider.schemas.calls import CallTask
from thespider.schemas.enums import PROFILES, Profile
from thespider.schemas.plans import FilePart
from thespider.schemas.text import printable

_FOLDER = Path(__file__).parent
# The other texts of a review. A change to one ends reuse.
_SECTIONS = ("notes", "map", "threat_model", "files", "routes", "dismissals", "first_pass", "controls")
_NOT_PLAIN = re.compile(r"\[.*\]|[*?/!\\\s]")
# For `bytes.translate`: letters and digits in lower case, and a space for every other byte.
_WORD_BYTES = bytes(ord(chr(byte).lower()) if bytes([byte]).isalnum() else ord(" ") for byte in range(256))


class ReviewPass(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    code: str
    name: str
    task: str  # the same for every pass of a profile
    focus: str
    words: frozenset[bytes] = frozenset()  # its subject occurs where one of these does,
    paths: Sequence[str] = ()  # or in these files; with neither, everywhere

    @functools.cached_property
    def version(self) -> str:
        texts = [self.task, self.focus, *map(fixed_section, _SECTIONS)]
        return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:12]

    def applies(self, path: str, text: str) -> bool:
        """Return whether its subject occurs in that file."""
        if not (self.paths or self.words):
            return True
        if self.words and not self.words.isdisjoint(_subject_words(path, text)):
            return True
        return bool(self.paths and self._literals.search(path)) and self._patterns.match_file(path)

    @functools.cached_property
    def _patterns(self) -> pathspec.GitIgnoreSpec:
        return pathspec.GitIgnoreSpec.from_lines(self.paths)

    @functools.cached_property
    def _literals(self) -> re.Pattern[str]:
        """A quick test before the patterns: a path that matches one holds its longest plain part."""
        return re.compile("|".join(re.escape(max(_NOT_PLAIN.split(pattern), key=len)) for pattern in self.paths))


def fixed_section(name: str) -> str:
    return _read(f"{name}.md")


def quoted_section(name: str, data: str | None) -> str:
    """Return the text of that name with the data quoted below it, or nothing if there is no data."""
    return f"{fixed_section(name)}\n\n{quoted(data)}" if data else ""


def files_section(files: Sequence[FilePart]) -> str:
    return f"{_read('files.md')}\n\n" + "\n".join(map(_list_item, files))


def repair_instructions(fault: str, message: str) -> str:
    return f"{_read('repair.md')}\n\nWhat was wrong: {fault}\n\n{quoted(message)}"


def task_instructions(task: CallTask, notes: str | None, *sections: str) -> str:
    """Build the prompt for verifying, retesting or fixing. Empty sections are left out."""
    return "\n\n".join(filter(None, [_read(f"{task}.md"), quoted_section("notes", notes), *sections]))


def quoted(text: str) -> str:
    """Put other people's text in a fence that it cannot close."""
    longest_run = max((len(run) for run in re.findall("`{3,}", text)), default=2)
    fence = "`" * (longest_run + 1)
    shown = printable(text.replace("\r\n", "\n"), keep="\n\t")
    return f"{fence}text\n{shown}\n{fence}"


def file_name(path: str) -> str:
    """Write a path as a JSON string, which stays on its line whatever it holds."""
    return json.dumps(path, ensure_ascii=not path.isprintable())


def _list_item(part: FilePart) -> str:
    lines = f", lines {part.first_line} to {part.last_line}" if part.first_line else ""
    return f"- {file_name(part.path)}{lines}"


def _split_words(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_WORD_BYTES).split()


@functools.lru_cache(maxsize=1)
def _subject_words(path: str, text: str) -> frozenset[bytes]:
    """Return the words of the file that any built-in pass looks for.

    Splitting a file once for all passes is many times faster than a regular expression for each.
    """
    return _all_subject_words().intersection(_split_words(f"{path} {text}"))


@functools.cache
def _all_subject_words() -> frozenset[bytes]:
    words: set[bytes] = set()
    for profile in PROFILES:
        for review_pass in _built_in_passes(profile):
            words |= review_pass.words
    return frozenset(words)


@functools.cache
def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8").strip()


def _make_pass(
    profile: Profile, code: str, name: str, prompt: str, words: str = "", paths: Sequence[str] = ()
) -> ReviewPass:
    return ReviewPass(
        code=code,
        name=name,
        task="\n\n".join((_read(f"{profile}.md"), _read("method.md"))),
        focus=f"# This pass: {name}\n\n{prompt.strip()}",
        words=frozenset(_split_words(words)),
        paths=paths,
    )


# No depth selects it: a full audit of a large application plans one slice with it.
APPLICATION_PASS = _make_pass(
    "security", "whole-application", "Whole application", f"{_read('application.md')}\n\n{_read('controls.md')}"
)


@functools.cache
def _built_in_passes(profile: Profile) -> list[ReviewPass]:
    files = sorted((_FOLDER / profile).glob("*.toml"), key=lambda file: (file.stem != "general", file.stem))
    return [_make_pass(profile, file.stem, **tomllib.loads(_read(f"{profile}/{file.name}"))) for file in files]


def select_passes(profile: Profile, depth: str, custom: Sequence[config.Pass] = ()) -> list[ReviewPass]:
    """Return the passes to run, the general one first. A team's replaces the built-in one of its code."""
    passes = {built_in.code: built_in for built_in in _built_in_passes(profile)}
    for team_pass in custom:
        if team_pass.profile in (None, profile):
            passes[team_pass.code] = _make_pass(
                profile, team_pass.code, team_pass.name or team_pass.code, team_pass.prompt, paths=team_pass.paths
            )
    return list(passes.values()) if depth == "deep" else [passes["general"]]

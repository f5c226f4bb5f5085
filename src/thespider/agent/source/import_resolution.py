"""Which files an import may mean. It knows no build settings, so in doubt it gives too many."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from thespider.agent.source.imports import imports_of
from thespider.agent.source.languages import file_suffix, is_source
from thespider.agent.source.paths import parent_folders, split_path

_PACKAGE_FILES = ("__init__", "index", "mod")
# A word as part of a name that may be imported: not inside another word, nor in the midst of a sentence.
_MENTION = r"WORD(?<![a-z]WORD)(?:s|ed|data|party)?(?![a-z])[\w-]*+(?![ ]++(?!import|as )[a-z]|\.[ \n]|[(=])"


class Modules:
    """Finds, among some files, those that an import may mean."""

    def __init__(self, paths: Collection[str], words: Sequence[str], *, in_package: bool) -> None:
        """Each path holds one of the `words`. `in_package` says that the audited folder is itself a Python package."""
        self._in_package = in_package
        self._paths = paths
        self._by_name: dict[str, list[tuple[str, str]]] = defaultdict(list)  # by the module's last part
        for path in paths:
            for module in _modules_of(path):
                self._by_name[split_path(module)[1]].append((f"/{module}", path))
        self._words = [word for word in words if any(word in path for path in paths)]
        self._mentions = [re.compile(_MENTION.replace("WORD", word).encode()) for word in self._words]
        self._find = cache(self._resolve)

    def named_by(self, path: str, content: bytes) -> list[str]:
        """As `imported_by`, but faster, for a file that lies outside the folders in question."""
        if not any(mention.search(content) for mention in self._mentions):
            return []
        return self.imported_by(path, content)

    def imported_by(self, path: str, content: bytes) -> list[str]:
        folder = split_path(path)[0]
        names = (name for name in imports_of(path, content) if self._may_mean_one(name))
        return [found for name in names for found in self._find(folder, name)]

    def linked_by(self, link: str, text: str) -> list[str]:
        target = posixpath.normpath(posixpath.join(split_path(link)[0], text))
        if target in self._paths:
            return [target] if is_source(link) or is_source(target) else []
        return list(filter(is_source, self.below(f"{target}/")))

    def below(self, folder: str) -> list[str]:
        return [path for path in self._paths if path.startswith(folder)]

    def _may_mean_one(self, name: str) -> bool:
        return name.endswith((".", "/")) or split_path(name)[1] in self._by_name

    def _resolve(self, folder: str, name: str) -> list[str]:
        if name.startswith("."):
            wanted = {posixpath.normpath(f"/{folder}{name}")}
        else:
            starts = parent_folders(f"/{folder}")
            wanted = {f"{start}{inner}{name}" for start in starts for inner in ("", "src/", "lib/")}
            if self._in_package and "/" in name:
                wanted.add(f"/{name.partition('/')[2]}")
        # A bare name may be anybody's package, but one such as `shop/vendor/views` means ours, wherever it starts.
        is_telling = "/" in name and any(word in name for word in self._words)
        candidates = self._by_name.get(split_path(min(wanted))[1], ())
        return [path for module, path in candidates if module in wanted or (is_telling and module.endswith(f"/{name}"))]


def _modules_of(path: str) -> Iterator[str]:
    """The paths by which it can be imported."""
    yield path
    suffix = file_suffix(path)
    if suffix and is_source(path):
        stem = path[: -len(suffix) - 1]
        folder, name = split_path(stem)
        yield stem
        if name in _PACKAGE_FILES or (suffix in ("go", "tf") and not name.endswith("_test")):
            yield folder[:-1]

"""Which files an import may mean. It knows no build settings, so in doubt it gives too many."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from thespider.agent.source.imports import find_imports
from thespider.agent.source.languages import file_suffix, is_source
from thespider.agent.source.paths import parent_folders, split_path

_PACKAGE_FILES = ("__init__", "index", "mod")
# A word as part of a name that may be imported: not inside another word, nor in the midst of a sentence.
_MENTION = r"WORD(?<![a-z]WORD)(?:s|ed|data|party)?(?![a-z])[\w-]*+(?![ ]++(?!import|as )[a-z]|\.[ \n]|[(=])"


class ImportResolver:
    """Finds, among some files, those that an import may mean.

    Each of the `paths` holds one of the `words`. `in_package` says that the audited folder is itself a Python package.
    """

    def __init__(self, paths: Collection[str], words: Sequence[str], *, in_package: bool) -> None:
        self._in_package = in_package
        self._paths = paths
        # A module's last part -> the module from the root, and its file.
        self._modules_by_name: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for path in paths:
            for module in _list_module_paths(path):
                _, name = split_path(module)
                self._modules_by_name[name].append((f"/{module}", path))
        self._words = [word for word in words if any(word in path for path in paths)]
        self._mentions = [re.compile(_MENTION.replace("WORD", word).encode()) for word in self._words]
        self._resolve = cache(self._find_files)

    def resolve_imports(self, path: str, content: bytes) -> list[str]:
        """Return the files that this one may import."""
        folder, _ = split_path(path)
        files = []
        for module in find_imports(path, content):
            if self._may_resolve(module):
                files += self._resolve(folder, module)
        return files

    def resolve_imports_from_outside(self, path: str, content: bytes) -> list[str]:
        """Do the same, faster, for a file outside the folders in question: it must mention one of the words."""
        if not any(mention.search(content) for mention in self._mentions):
            return []
        return self.resolve_imports(path, content)

    def resolve_link(self, link: str, text: str) -> list[str]:
        """Return the source files that a symlink with this text leads to."""
        folder, _ = split_path(link)
        target = posixpath.normpath(posixpath.join(folder, text))
        if target in self._paths:
            return [target] if is_source(link) or is_source(target) else []
        return [path for path in self.list_below(f"{target}/") if is_source(path)]

    def list_below(self, folder: str) -> list[str]:
        return [path for path in self._paths if path.startswith(folder)]

    def _may_resolve(self, module: str) -> bool:
        _, name = split_path(module)
        return module.endswith((".", "/")) or name in self._modules_by_name

    def _find_files(self, folder: str, module: str) -> list[str]:
        meanings = self._list_meanings(folder, module)
        # A bare name may be anybody's package, but one such as `shop/vendor/views` means ours, wherever it starts.
        may_start_anywhere = "/" in module and any(word in module for word in self._words)
        _, name = split_path(min(meanings))
        files = []
        for candidate, path in self._modules_by_name.get(name, ()):
            if candidate in meanings or (may_start_anywhere and candidate.endswith(f"/{module}")):
                files.append(path)
        return files

    def _list_meanings(self, folder: str, module: str) -> set[str]:
        """Return the modules, from the root, that an import in that folder may mean."""
        if module.startswith("."):
            return {posixpath.normpath(f"/{folder}{module}")}
        meanings = set()
        for parent in parent_folders(f"/{folder}"):
            for source_folder in ("", "src/", "lib/"):
                meanings.add(f"{parent}{source_folder}{module}")
        if self._in_package and "/" in module:
            _, _, inside_package = module.partition("/")
            meanings.add(f"/{inside_package}")
        return meanings


def _list_module_paths(path: str) -> Iterator[str]:
    """Yield the paths by which a file can be imported."""
    yield path
    suffix = file_suffix(path)
    if not (suffix and is_source(path)):
        return
    stem = path[: -len(f".{suffix}")]
    yield stem
    folder, name = split_path(stem)
    if name in _PACKAGE_FILES or (suffix in ("go", "tf") and not name.endswith("_test")):
        yield folder.removesuffix("/")

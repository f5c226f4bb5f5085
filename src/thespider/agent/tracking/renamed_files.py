"""Finding what a vanished file has become where git names no rename, by its content, its name and its words."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache

from rapidfuzz.distance import LCSseq

from thespider.agent.source.languages import file_suffix
from thespider.agent.source.paths import split_path
from thespider.agent.tracking.cited_cache import ReadVersion
from thespider.agent.tracking.word_search import WordSearch, split_words
from thespider.schemas.plans import Anchor

MIN_RENAME_SIMILARITY = 0.5
MAX_CANDIDATES = 50
_MIN_WORD_LENGTH = 4
_RARE_WORDS = 3


class FileFinder:
    """Searches one tree for the files that these anchors' code may have gone to. `blobs` maps its paths to hashes."""

    def __init__(self, anchors: Sequence[Anchor], blobs: Mapping[str, str], read: ReadVersion) -> None:
        self._anchors = anchors
        self._blobs = blobs
        self._read = read
        self._search = WordSearch(blobs, read, self._list_search_words)
        self._words = lru_cache(1000)(self._read_long_words)
        self.find_successors = cache(self._rank_successors)

    def find_namesakes(self, path: str) -> list[str]:
        """Return the files of the same name, closest first."""
        _, name = split_path(path)
        return _sort_by_closeness(self._paths_by_name.get(name, []), path)

    def find_with_symbol(self, symbol: str, path: str) -> list[str]:
        """Return the files of the same type as `path` that have every part of a dotted name, closest first."""
        suffix = file_suffix(path)
        paths_by_part = [self._search.find_files(part.encode(), suffix) for part in symbol.split(".")]
        return _sort_by_closeness(set.intersection(*paths_by_part), path)

    def _rank_successors(self, path: str, blob: str) -> list[str]:
        """Return the files that a vanished one may have become, likeliest first."""
        if copies := self._paths_by_blob.get(blob):
            return _sort_by_closeness(copies, path)
        words = self._words(path, blob)
        if not words:
            return []
        if similar := self._rank_similar(words, self.find_namesakes(path)):
            return similar
        candidates: set[str] = set()
        for word in self._pick_rare_words(path, blob):
            candidates |= self._search.find_files(word, file_suffix(path))
        return self._rank_similar(words, _sort_by_closeness(candidates, path))

    def _rank_similar(self, words: set[bytes], candidates: list[str]) -> list[str]:
        """Return the candidates that share enough of the words, most similar first."""
        similarities = {}
        for path in candidates:
            other_words = self._words(path, self._blobs[path])
            similarity = len(words & other_words) / len(words | other_words)
            if similarity >= MIN_RENAME_SIMILARITY:
                similarities[path] = similarity
        return sorted(similarities, key=lambda path: -similarities[path])

    def _read_long_words(self, path: str, blob: str) -> set[bytes]:
        content = self._read(path, blob) or b""
        return {word for word in split_words(content) if len(word) >= _MIN_WORD_LENGTH}

    def _pick_rare_words(self, path: str, blob: str) -> list[bytes]:
        """Return the file's longest words, which few other files are likely to have."""
        return sorted(self._words(path, blob), key=lambda word: (-len(word), word))[:_RARE_WORDS]

    def _list_search_words(self) -> set[bytes]:
        """Return every word that may be searched for."""
        symbols = " ".join(anchor.symbol for anchor in self._anchors if anchor.symbol)
        words = split_words(symbols.encode())
        vanished = {
            (anchor.path, anchor.blob) for anchor in self._anchors if anchor.blob and anchor.path not in self._blobs
        }
        for path, blob in vanished:
            words.update(self._pick_rare_words(path, blob))
        return words

    @cached_property
    def _paths_by_blob(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path, blob in self._blobs.items():
            paths[blob].append(path)
        return paths

    @cached_property
    def _paths_by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._blobs:
            _, name = split_path(path)
            paths[name].append(path)
        return paths


def _sort_by_closeness(paths: Iterable[str], target: str) -> list[str]:
    """Return the few paths that are spelled most like the target."""
    return sorted(paths, key=lambda path: (LCSseq.normalized_distance(path, target), path))[:MAX_CANDIDATES]

"""Finding the files of a tree that have a word, for a few words or for thousands."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Set

from thespider.agent.source.languages import file_suffix
from thespider.agent.tracking.cited_cache import ReadVersion

# A scan for one word is about this many times faster than splitting every file into words.
SCANS_BEFORE_INDEXING = 8


def _is_word_byte(byte: int) -> bool:
    return byte > 127 or chr(byte).isalnum() or byte == ord("_")


_SEPARATORS_TO_SPACES = bytes(byte if _is_word_byte(byte) else ord(" ") for byte in range(256))


def split_words(content: bytes) -> set[bytes]:
    return set(content.translate(_SEPARATORS_TO_SPACES).split())


class WordSearch:
    """Scans the files for each of the first few words, then indexes all the words that `list_all_words` gives."""

    def __init__(self, blobs: Mapping[str, str], read: ReadVersion, list_all_words: Callable[[], Set[bytes]]) -> None:
        self._blobs = blobs
        self._read = read
        self._list_all_words = list_all_words
        self._indexes: dict[str, dict[bytes, set[str]]] = defaultdict(dict)  # suffix -> word -> paths

    def find_files(self, word: bytes, suffix: str) -> set[str]:
        """Return the files with that suffix that have the word."""
        index = self._indexes[suffix]
        if word in index:
            return index[word]
        if len(index) < SCANS_BEFORE_INDEXING:
            index[word] = self._scan(word, suffix)
        else:
            index |= self._build_index({word, *self._list_all_words()}, suffix)
        return index[word]

    def _scan(self, word: bytes, suffix: str) -> set[str]:
        return {path for path, content in self._read_files(suffix) if word in content and word in split_words(content)}

    def _build_index(self, words: set[bytes], suffix: str) -> dict[bytes, set[str]]:
        index: dict[bytes, set[str]] = {word: set() for word in words}
        for path, content in self._read_files(suffix):
            for word in words & split_words(content):
                index[word].add(path)
        return index

    def _read_files(self, suffix: str) -> Iterator[tuple[str, bytes]]:
        for path, blob in self._blobs.items():
            if file_suffix(path) == suffix:
                yield path, self._read(path, blob) or b""

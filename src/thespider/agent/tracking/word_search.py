"""Finding the files of a tree that have a word, for a few words or for thousands."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Set

from thespider.agent.source.languages import file_suffix
from thespider.agent.tracking.cited_cache import Read

# A scan for one word is about this many times faster than splitting every file into words.
SCANS_BEFORE_INDEXING = 8

_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalnum() or byte == ord("_") else 32 for byte in range(256))


def words_of(content: bytes) -> set[bytes]:
    return set(content.translate(_SEPARATORS).split())


class WordSearch:
    """`wanted` gives every word that may be asked for."""

    def __init__(self, blobs: Mapping[str, str], read: Read, wanted: Callable[[], Set[bytes]]) -> None:
        self._blobs = blobs
        self._read = read
        self._wanted = wanted
        self._found: dict[str, dict[bytes, set[str]]] = defaultdict(dict)

    def files_with(self, word: bytes, suffix: str) -> set[str]:
        found = self._found[suffix]
        if word not in found:
            few = len(found) < SCANS_BEFORE_INDEXING
            sought = {word} if few else {word, *self._wanted()}
            found |= {each: set() for each in sought}
            for path, blob in self._blobs.items():
                if file_suffix(path) == suffix and (content := self._read(path, blob)) and (not few or word in content):
                    for each in sought & words_of(content):
                        found[each].add(path)
        return found[word]

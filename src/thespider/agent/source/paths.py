"""Taking apart a repository's paths, which have forward slashes. A folder's path ends in a slash."""

from collections.abc import Iterator


def split_path(path: str) -> tuple[str, str]:
    """Return the folder, with its slash, and the name."""
    folder, slash, name = path.rpartition("/")
    return folder + slash, name


def parent_folders(path: str) -> Iterator[str]:
    """Yield the folders that lead to the path, outermost first."""
    return (path[: end + 1] for end, character in enumerate(path) if character == "/")

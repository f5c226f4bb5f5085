"""The files that an audit skips, in words."""

from collections.abc import Mapping, Sequence

from thespider.schemas.counts import counted


def describe_skips(skipped: Mapping[str, Sequence[str]]) -> str:
    """Return, say, "generated (3 files, 1 folder), empty (1 file)", with the commonest reason first."""
    parts = []
    for reason, paths in sorted(skipped.items(), key=lambda entry: -len(entry[1])):
        folders = len([path for path in paths if path.endswith("/")])
        counts = {"file": len(paths) - folders, "folder": folders}
        sizes = [counted(count, noun) for noun, count in counts.items() if count]
        parts.append(f"{reason} ({', '.join(sizes)})")
    return ", ".join(parts)

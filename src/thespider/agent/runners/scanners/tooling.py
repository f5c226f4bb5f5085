"""Code that developers run, and that serves no requests."""

import re

_FOLDERS = re.compile(r"(?:^|/)(?:migrations|alembic|db/migrate|management/commands)/|^(?:dev|scripts|tools|docs)/")


def is_tooling(path: str) -> bool:
    return bool(_FOLDERS.search(path))

"""Which files are the application, and which are its tests or its dependencies."""

import re

_TEST_NAME = re.compile(
    r"(?:^|/)(?:(?:\w+[_-])?tests?|__tests__|__mocks__|specs?|e2e|(?:__)?fixtures?(?:__)?|test[_-]?data)/"
    r"|(?:^|/)(?:tests?|conftest|test_[^/]*)\.\w+$|[._](?:test|spec)\.\w+$"
)


def is_named_like_test(path: str) -> bool:
    """By its own name or a folder's. `Snapshot.is_test_code` says whether it is one."""
    return _TEST_NAME.search(path) is not None and "/.github/workflows/" not in f"/{path}"

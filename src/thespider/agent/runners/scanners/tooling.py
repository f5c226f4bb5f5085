"""Code that developers run, and that serves no requests."""

import re

_FOLDERS = re.compile(r"(?:^|/)(?:migrations|alembic|db/migrate|management/commands)/|^(?:dev|scripts|tools|docs)/")
_NOT_PRODUCTION = r"(?:dev|develop|development|local|tests?|testing|e2e|ci|debug|demo|examples?|samples?)"
_SETTINGS = r"(?:[^/]*\.(?:ya?ml|json|bru|http|env|sh|conf|ini|properties|toml)|\.env[^/]*|[^/]*[Dd]ockerfile[^/]*)"
_DEVELOPMENT = re.compile(
    r"(?:^|/)(?:\.(?:devcontainer|github|circleci|vscode|gitpod|ddev)\b|Taskfile\.|Vagrantfile$|launchSettings\.json$"
    rf"|(?:contrib|cypress|{_NOT_PRODUCTION}(?:[_-]\w+)?)/(?:.*/)?{_SETTINGS}$"
    rf"|(?=(?i:(?:[^/]*[._-])?{_NOT_PRODUCTION}(?:[._-][^/]*)?$)){_SETTINGS}$)"
)
_TEST_SETTINGS = re.compile(r"(?:^|/)(?:tests?|testing|e2e)(?:[_-]\w+)?/")
_TRIAL_SCRIPT = re.compile(r"(?:^|/)(?:dev|scripts|tools|bin)/(?:run|test|dev|bench|load[_-]?test|smoke)[_.-][^/]*$")


def is_for_tests(path: str) -> bool:
    """Whether it holds the settings of a service that tests start."""
    return is_for_development(path) and bool(_TEST_SETTINGS.search(path))


def is_trial_script(path: str) -> bool:
    """Whether it is a script with which a developer starts or tries out the application."""
    return bool(_TRIAL_SCRIPT.search(path))


def is_for_development(path: str) -> bool:
    """Whether it holds settings for a developer's own machine or a CI job, or for users to copy."""
    return bool(_DEVELOPMENT.search(path))


def is_tooling(path: str) -> bool:
    return bool(_FOLDERS.search(path))

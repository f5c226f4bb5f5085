"""An outline of the repository: its frameworks, folders and settings."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from thespider.agent.briefing.listing import listing
from thespider.agent.code_map.routes.records import Route
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.source.languages import file_suffix

MAX_FOLDERS = 20
MAX_LANDMARKS = 15
_MAX_MANIFESTS = 50
_WIDTH = 150

_MANIFEST = re.compile(
    r"(?:^|/)(?:package\.json|requirements[\w-]*\.txt|pyproject\.toml|Pipfile|setup\.py|go\.mod|Cargo\.toml|pom\.xml"
    r"|build\.gradle(?:\.kts)?|Gemfile|composer\.json|[^/]+\.csproj)$"
)
# Packages that decide what is escaped, bound, signed or checked by default.
_LIBRARIES = """
django djangorestframework flask flask-wtf flask-login flask-limiter flask-cors flask-talisman fastapi aiohttp tornado
jinja2 mako sqlalchemy pymongo pyjwt graphene lxml pyyaml express express-session express-rate-limit koa fastify next
nuxt react vue svelte angular nestjs helmet csurf cors passport next-auth jsonwebtoken ejs pug handlebars nunjucks
dompurify prisma sequelize typeorm knex drizzle-orm mongoose graphql trpc zod gin-gonic gorm sqlx spring-boot
spring-boot-starter-security thymeleaf hibernate-core mybatis struts2-core laravel symfony twig doctrine rails devise
pundit cancancan sinatra rack-attack entityframeworkcore dapper axum actix-web diesel
"""


def describe_repository(snapshot: Snapshot, routes: Sequence[Route], control_files: Sequence[str]) -> str:
    paths = [path for path, file in snapshot.files.items() if not file.generated]
    frameworks = Counter(route.framework for route in routes)
    lists = {
        "Frameworks": listing([f"{name}, routes: {count}" for name, count in frameworks.most_common()], 10),
        "Libraries that its manifests name": ", ".join(_list_libraries(snapshot, paths)),
        "Largest folders": listing(_describe_folders(paths, snapshot.manifest.root), MAX_FOLDERS, _WIDTH),
        "Settings, middleware and sign-in": listing(control_files, MAX_LANDMARKS, _WIDTH),
    }
    return "\n\n".join(f"{title}:\n{entries}" for title, entries in lists.items() if entries)


def _list_libraries(snapshot: Snapshot, paths: list[str]) -> list[str]:
    words: set[str] = set()
    for path in [path for path in paths if snapshot.files[path].ships and _MANIFEST.search(path)][:_MAX_MANIFESTS]:
        words.update(re.findall(r"[a-z\d-]+", snapshot.read(path).decode(errors="replace").lower()))
    return [name for name in _LIBRARIES.split() if name in words]


def _describe_folders(paths: list[str], root: str) -> list[str]:
    """Return a line for each folder down to two levels below the root, the largest first."""
    suffixes: dict[str, Counter[str]] = defaultdict(Counter)
    for path in paths:
        levels = path.removeprefix(root).split("/")[:-1]
        suffixes[root + "/".join(levels[:2])][file_suffix(path)] += 1
    largest = sorted(suffixes, key=lambda folder: (-suffixes[folder].total(), folder))
    return [f"{folder.rstrip('/') or '.'}/  {_commonest_suffixes(suffixes[folder])}" for folder in largest]


def _commonest_suffixes(suffixes: Counter[str]) -> str:
    return ", ".join(f"{count} {'.' + suffix if suffix else 'other'}" for suffix, count in suffixes.most_common(3))

"""Which files are not the application's own code, and so are not worth a model's time.

Each verdict rests on one file's path and content, so no other file can change it. In doubt a file is the application's.
"""

import re

from thespider.agent.snapshot.file_roles import is_library
from thespider.agent.source.languages import file_suffix, is_source
from thespider.agent.source.paths import split_path
from thespider.schemas.coverage import ForeignKind


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_STYLES = _words("css scss sass less styl pcss")
_DRAWINGS = _words("svg eps ai drawio excalidraw dia obj mtl stl gltf afm")
_TEMPLATE_TAG = re.compile(rb"<[%?](?!xml)|\{%|\{\{")

_CATALOGS = _words("po pot xlf xliff arb strings stringsdict xcstrings")
_MESSAGE_FORMATS = _words("json json5 yml yaml toml ini xml properties resx ftl txt lang")
_MESSAGE_SCRIPTS = _words("php js mjs ts")
# ISO 639-1, and the longer codes that are often translated into.
_LANGUAGES = _words(
    "af am an ar as az be bg bn bo br bs ca cs cy da de dv el en eo es et eu fa fi fo fr fy ga gd gl gu ha he hi hr "
    "ht hu hy ia id ig in is it iw ja jv ka kk km kn ko ku ky la lb lo lt lv mg mi mk ml mn mr ms mt my nb ne nl nn "
    "no oc or pa pl ps pt ro ru rw sc sd se si sk sl so sq sr sv sw ta te tg th tk tl tr tt ug uk ur uz vi xh yi yo "
    "zh zu ast ckb fil kab yue"
)
_LOCALE = re.compile(
    r"(?:.*[._-])??([a-z]{2,3})(?:[_@-](?:[A-Za-z]{2}|419|[A-Z][a-z]{3}|r[A-Z]{2}|(?:in)?formal)){0,2}"
)
_LOCALE_FOLDER = re.compile(
    r"(?i)(?:^|/)(?:i18n|l10n|intl|locales?|locali[sz]ations?|langs?|languages?|translations?)/"
)
_BUNDLE = re.compile(r"(?i)(?:messages|strings|labels)[._-][\w-]+\.\w+$|\.resx$|/values-[\w-]+/strings\.xml$")
_STRING_OR_COMMENT = re.compile(rb"""'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL)
_STATEMENT = re.compile(
    rb"(?<!array)(?<!array )\(|`|\$_|\b(?:include|require|echo|print)(?:_once)?\b|\b(?:document|location)\."
)

_PROSE = _words("md markdown mdx rst adoc asciidoc textile rdoc org pod rtf tex")
_PLAIN_TEXT = _words("txt text lst list dic dict wordlist") | {""}
_NOTICE = re.compile(
    r"(?i)(?:\w+-)?(?:licen[cs]e|copying|copyright|notice|authors|contributors|credits|change(?:s|log)|history|news"
    r"|readme|ofl)(?:[.-][\w.-]*)?"
)
_MANUAL_FOLDER = re.compile(r"(?i)(?:^|/)(?:docs?|documentation|javadoc|apidocs?)/")
# Text that a program fills in, or that a model obeys.
_TEMPLATE_TEXT = re.compile(
    r"(?:^|/)(?:templates?|views|prompts?|e?mails?|\.claude|\.cursor)/|(?:^|/)(?:AGENTS|CLAUDE|SKILL)\.md$"
)

_TABLES = _words("csv tsv psv jsonl ndjson geojson topojson gpx kml arff snap")
_STRUCTURED = _words("json yml yaml xml")
_SETTINGS = re.compile(
    r"(?i)conf|setting|manifest|package|composer|requirements|constraints|openapi|swagger|schema|secur|polic|permission"
    r"|realm|rule|route|secret|credential|^\."
)
_SETTINGS_FOLDER = re.compile(r"(?i)(?:^|/)(?:conf(?:igs?|uration)?|settings|requirements|policies)/")
_DATA_FOLDER = re.compile(r"(?i)(?:^|/)(?:data(?:sets?)?|dumps?|fixtures?|samples?|static|public|assets|wwwroot)/")
_API_DESCRIPTION = re.compile(rb"""(?m)^[\s{]{0,20}["']?(?:openapi|swagger)["']? ?:""")
_ROW = re.compile(rb"(?im)^(?:INSERT INTO |[ \t]*\(|\d+\t).*")
_LIST_BYTES = 4000
_DATA_BYTES = 16_000
_BULK_BYTES = 64_000


def find_foreign_kind(path: str, content: bytes) -> ForeignKind | None:
    """Return what the file is, if it is not the application's own code. `path` is from the project's root."""
    suffix = file_suffix(path)
    if is_library(path, content):
        return "copied library"
    if _is_translation(path, suffix, content):
        return "translation"
    if suffix == "sql":
        return "data" if _is_dump(content) else None
    if is_source(path, content):
        return None
    if suffix in _STYLES or suffix in _DRAWINGS:
        return None if _TEMPLATE_TAG.search(content) else "asset"
    if suffix == "map" and content.startswith(b'{"version"'):
        return "asset"
    if _is_prose(path, suffix, content):
        return "prose"
    return "data" if _is_data(path, suffix, content) else None


def _is_translation(path: str, suffix: str, content: bytes) -> bool:
    if suffix in _CATALOGS:
        return True
    if suffix not in _MESSAGE_FORMATS and suffix not in _MESSAGE_SCRIPTS:
        return False
    folder = _LOCALE_FOLDER.search(path)
    if not (folder or _BUNDLE.search(path)):
        return False
    names = path.rpartition(".")[0].split("/")
    below = names[path.count("/", 0, folder.end()) :] if folder else names[-2:]
    if not any((locale := _LOCALE.fullmatch(name)) and locale[1] in _LANGUAGES for name in below):
        return False
    if suffix in _MESSAGE_SCRIPTS:
        return not _STATEMENT.search(_STRING_OR_COMMENT.sub(b"", content))
    return not is_source(path, content)


def _is_prose(path: str, suffix: str, content: bytes) -> bool:
    if _TEMPLATE_TEXT.search(path):
        return False
    if suffix in _PROSE:
        return True
    if suffix in _PLAIN_TEXT:
        return bool(
            _NOTICE.fullmatch(split_path(path)[1])
            or (suffix and _MANUAL_FOLDER.search(path) and not _is_settings(path))
        )
    return suffix in ("html", "htm") and bool(_MANUAL_FOLDER.search(path)) and not _TEMPLATE_TAG.search(content)


def _is_data(path: str, suffix: str, content: bytes) -> bool:
    if suffix in _TABLES:
        return True
    if len(content) < _LIST_BYTES or _is_settings(path) or _TEMPLATE_TEXT.search(path):
        return False
    if suffix in _PLAIN_TEXT:
        is_word_list = content.count(b" ") + content.count(b"=") < content.count(b"\n") // 4
        return is_word_list or (bool(suffix) and len(content) > _DATA_BYTES)
    if suffix not in _STRUCTURED or len(content) < _DATA_BYTES or _API_DESCRIPTION.search(content):
        return False
    return bool(_DATA_FOLDER.search(path)) or (suffix == "json" and len(content) > _BULK_BYTES)


def _is_settings(path: str) -> bool:
    return bool(_SETTINGS.search(split_path(path)[1]) or _SETTINGS_FOLDER.search(path))


def _is_dump(content: bytes) -> bool:
    """Whether the SQL is large and nearly all rows. A seed is small, and a schema has few rows."""
    return len(content) > _BULK_BYTES and sum(map(len, _ROW.findall(content))) > 0.9 * len(content)

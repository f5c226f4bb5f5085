"""Telling a real credential from the field names, placeholders, ciphertext and hashes that look like one."""

import re

from thespider.agent.source.languages import is_lock_file, is_source
from thespider.formats.secrets.search import Secret, looks_random

_PLACEHOLDER = re.compile(
    r"example|sample|placeholder|dummy|redacted|your[_ -]|xxxx|\*\*\*|\.\.\.|replace[_ -]?(?:me|this|with)|insert[_ -]"
    r"|goes[_ -]?here|not[_ -]?(?:a[_ -]?)?real|^todo|^fixme|^__\w+__$|^%\w+%$|^@[\w.]+@$"
    r"|<\w+>|\{\w*\}|\$\{|\$\(\w+[ )]|\{\{|<%|%\(\w+\)s|#\{",
    re.IGNORECASE,
)
# How the value starts. In turn: SOPS and Jasypt, eJSON, Ansible, Spring, Vault, dotenvx, OpenSSL, Fernet, AWS KMS, age.
_CIPHERTEXT = re.compile(
    r"ENC[\[(]|EJ\[|\$ANSIBLE_VAULT|\{cipher\}|vault:v\d|enc(?:rypted)?:|U2FsdGVk|gAAAAA|AQ[IE]CA[Hg]|YWdlLWVuY3J5cHRpb24"
    r"|Ag[A-D][\w+/]{170}"  # a sealed secret of Kubernetes
)
# In turn: crypt's format, LDAP's and Spring's, a named algorithm, PostgreSQL's, MySQL's and ASP.NET's.
_HASH = re.compile(
    r"\$(?:\d[a-z]?|[PHSy]|apr1|argon2\w*|scrypt|bcrypt|pbkdf2)[$-]|\{(?:S?SHA\d*|S?MD5|CRYPT|bcrypt|pbkdf2|argon2)\}"
    r"|(?i:pbkdf2\w*|bcrypt\w*|scrypt|argon2|md5|(?:scram-)?sha-?\d{1,3})[$:-]|md5[0-9a-f]{32}$|\*[0-9A-F]{40}$|AQAAAA[EI]A"
)
_DIGEST = re.compile(r"[0-9a-fA-F]{32}(?:[0-9a-fA-F]{8}|[0-9a-fA-F]{32}|[0-9a-fA-F]{96})?")
_SECRET_NAME = re.compile(r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|key(?:_base)?)(?:_?(?:\d|prod))?$")
_PUBLIC_NAME = re.compile(
    r"public|publishable|pubkey|(?:csrf|xsrf)(?!.*(?:secret|key))|(?:page|next|sync)_?token|site_?key|fake|mock"
    r"|hashed|encrypted|sealed|cipher_?text"
)
_PASSWORD_NAME = re.compile(r"pass|pwd|secret")
_KEY_NAME = re.compile(r"api|access|secret|private|sign|crypt|auth|master|account|jwt|hmac|aes")
# Of a key that signs or encrypts, and not one that logs in somewhere.
_CRYPTOGRAPHIC_NAME = re.compile(
    r"(?:jwt|session|cookie|sign(?:ing)?|hmac|crypt(?:o|ion)?|aes|cipher|csrf|token|app_)_?(?:secret|key)$"
    r"|(?:secret|private|master)_?key(?:_base)?$"
)
_SERVICE_NAME = re.compile(r"api|aws|s3|access|client|stripe|captcha|minio")
# A path, a selector, a sentence, a file name, an expression, a size, or a password's hash.
_NOT_A_VALUE = re.compile(r"^[./~#@$:\\^-]|://|[^!-~]|\.[a-z]{2,4}$|[\[(].*[\])]|^[\d.]{1,5}[a-z]{0,2}$|^\w+\$\w+\$")
_PHRASE = re.compile(r"\w[\w ,!']{3,80}", re.ASCII)
_FIELD_NAME = re.compile(r"(?=.*(?i:pass|pwd|secret))(?:[A-Za-z]+(?:[._:-][A-Za-z]+)+|[A-Za-z][a-z]+(?:[A-Z][a-z]+)+)")
_DEFAULT_PASSWORDS = frozenset(
    ["admin", "root", "changeme", "changeit", "letmein", "qwerty", "postgres", "mysql", "toor", "guest", "supersecret"]
)
_GENERIC = re.compile(
    r"(?:my|db|auth|api|access)?_?(?:pass(?:word|wd)?|pwd?|secret|token|key|bar|test|x+)\d?", re.IGNORECASE
)
_NO_REAL_HOST = re.compile(r"@(?:localhost|127\.0\.0\.1|host(?:name)?\b|[\w.-]{0,60}(?:example\.|\.test\b))")
_INTERNAL_HOST = re.compile(r"@[\w-]{1,63}+(?!\.)")
# Files in which a value needs no quotes.
_SETTINGS = re.compile(
    r"(?:^|/)(?:\.env[^/]*|\.npmrc|\.pypirc|credentials|Dockerfile[^/]*)$|\.(?:env|ya?ml|ini|cfg|conf|properties|sh)$"
)
_DOCUMENTATION = re.compile(
    r"\.(?:md|mdx|rst|adoc|po|example|sample|template|dist)$|(?:^|/)(?:docs?|locales?|i18n|translations|lang)/"
    r"|(?:^|/)(?:openapi|swagger)[^/]{0,40}$|\.postman_collection\.json$|_[a-z]{2}(?:_[A-Z]{2})?\.properties$"
)
# A guessable password there is that of a database which lives as long as the job.
_PIPELINE = re.compile(r"(?:^|/)(?:\.github/workflows/|\.circleci/|\.gitlab-ci\.yml$|\.travis\.yml$)")
_DOCKERFILE = re.compile(r"(?:^|/)(?:Docker|Container)file[^/]*$")
_COMPOSE = re.compile(r"compose[^/]*\.ya?ml$")
_CONTAINER_ENVIRONMENT = re.compile(r"(?:^|/)\.?docker/.*\.env$")
_IMAGE_PASSWORD = re.compile(r"(?m)^(?:POSTGRES|(?:MYSQL|MARIADB|MONGO_INITDB)_ROOT)_PASSWORD=")
_DATABASE_NAME = re.compile(r"POSTGRES|MYSQL|MARIADB|MONGO|MSSQL|REDIS|DATABASE|(?:^|_)DB_")
_PUBLISHED_DATABASE = re.compile(r"""-[ "']{1,4}(?:0\.0\.0\.0:)?\d{2,5}:(?:5432|3306|27017|1433|6379)\b""")
# A signed address names its key, and does not hold the secret.
_SIGNED_URL = ("Credential=", "AWSAccessKeyId=", "Credential%3D", "AWSAccessKeyId%3D")
_SIGNER = re.compile(r"(?i)(?:session|jwt|cookie)\w*(?:\(|\W{0,4}[:=] ?)\s*[{\[][^{}]*$")
_CONNECTION = re.compile(r"""["']HOST["']""")
# These are often public by design, expired or harmless.
_LIMITED_TOKENS = ("JSON Web Token", "Google API key", "Stripe test key")
_KEY_LENGTHS = (16, 24, 32)  # AES's, in bytes


def is_documentation(path: str) -> bool:
    return _DOCUMENTATION.search(path) is not None


def sets_up_containers(path: str, text: str) -> bool:
    """Whether it is a compose file, or the environment with which a database's image starts."""
    return bool(
        _COMPOSE.search(path)
        or _is_compose_text(path, text)
        or (_CONTAINER_ENVIRONMENT.search(path) and _IMAGE_PASSWORD.search(text))
    )


def _is_compose_text(path: str, text: str) -> bool:
    return path.endswith((".yml", ".yaml")) and "\nservices:" in f"\n{text}" and " image:" in text


def names_a_database(name: str) -> bool:
    return _DATABASE_NAME.search(name) is not None


def publishes_a_database(text: str) -> bool:
    """Whether a compose file lets other machines reach a database."""
    return _PUBLISHED_DATABASE.search(text) is not None


def is_guessable_and_internal(text: str, start: int, end: int) -> bool:
    """Whether a URL's password is not random, and for a host with no domain, such as another container."""
    return bool(_INTERNAL_HOST.match(text, end)) and not _is_random(text[start:end])


def names_a_key(name: str) -> bool:
    """Whether a value of this name signs or encrypts."""
    lower = name.lower().replace("-", "_")
    return lower in ("key", "secret") or (bool(_CRYPTOGRAPHIC_NAME.search(lower)) and not _SERVICE_NAME.search(lower))


def rule_for(secret: Secret, text: str, path: str, *, in_test: bool = False) -> str | None:
    """Choose the rule of `rules/secrets.toml` to report it under. None if it is not worth a report."""
    value = text[secret.start : secret.end]
    is_illustration = in_test or is_documentation(path)
    if secret.form == "token":
        is_key_id = secret.name == "AWS access key" and text.endswith(_SIGNED_URL, 0, secret.start)
        return None if is_key_id else rule_for_token(secret.name, value, is_illustration)
    if secret.form in ("prose", "private_key") or _is_no_secret(value):
        return None
    is_random = _is_random(value)
    if not is_random and (is_illustration or (secret.form != "url" and _PIPELINE.search(path))):
        return None
    if not is_random and _DOCKERFILE.search(path) and _is_in_build_step(text, secret.start):
        return None
    if secret.form == "url":
        return None if _GENERIC.fullmatch(value) or _NO_REAL_HOST.match(text, secret.end) else "url-password"
    if secret.form == "header":
        return "random-value" if is_random else None
    if not (_is_assigned(secret, text, path) and _has_secret_name(secret, text)):
        return None
    if is_random:
        is_stored_hash = secret.name.lower() == "password" and _DIGEST.fullmatch(value) and not _SETTINGS.search(path)
        return None if is_stored_hash else "random-value"
    return "named-value" if _is_chosen_value(secret, text, path) else None


def rule_for_token(kind: str, value: str, is_illustration: bool) -> str | None:
    is_filled_up = len(set(value[-20:])) < 6  # such as `ghp_xxxx…`
    if is_filled_up or re.search("EXAMPLE|[Ee]xample|(?i:x{8}|your[_-]|placeholder|redacted)", value):
        return None
    if kind in _LIMITED_TOKENS or re.search("abcdefgh|12345678", value):
        return None if is_illustration else "limited-token"
    return "provider-token"


def _is_in_build_step(text: str, position: int) -> bool:
    """Whether it is a variable of one command of `RUN`, which lets the application start while its assets are built."""
    instruction = text[max(position - 1000, 0) : position].replace("\\\n", " ").rpartition("\n")[2]
    return instruction.startswith("RUN ") and re.search(r"(?:^RUN|&&)(?:\s+[A-Z_]+=\S*)+$", instruction) is not None


def _is_no_secret(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value) or _CIPHERTEXT.match(value) or _HASH.match(value))


def _is_random(value: str) -> bool:
    if len(value) < 20 or re.search(r"\s|://", value):
        return False
    is_varied = len(set(value)) >= 24 and sum(map(str.isdigit, value)) >= 4
    return is_varied or looks_random(value) or (len(set(value)) > 9 and not value.strip("0123456789abcdef-"))


def _is_assigned(secret: Secret, text: str, path: str) -> bool:
    """Whether, in a file of this kind, that text is the value of the name before it."""
    if is_lock_file(path):  # its names are those of packages, such as `auth-token`, with a version or a hash
        return text.endswith((f"?{secret.name}=", f"&{secret.name}="), 0, secret.start)
    in_connection_string = text.endswith(f";{secret.name}=", 0, secret.start) and secret.name[0].isupper()
    return secret.form != "bare" or in_connection_string or bool(_SETTINGS.search(path))


def _has_secret_name(secret: Secret, text: str) -> bool:
    lower = secret.name.lower()
    if not _SECRET_NAME.search(lower) or _PUBLIC_NAME.search(lower):
        return False
    is_plain_key = lower.endswith("key") and not _KEY_NAME.search(lower)
    return not is_plain_key or _is_key_in_bytes(secret, text)


def _is_key_in_bytes(secret: Secret, text: str) -> bool:
    is_bytes = text.endswith(("b'", 'b"'), 0, secret.start)
    return is_bytes and secret.name.lower() == "key" and secret.end - secret.start in _KEY_LENGTHS


def _is_chosen_value(secret: Secret, text: str, path: str) -> bool:
    """Whether a value that is not random is one that a person chose, and not a label or the name of a field."""
    name = secret.name
    lower = name.lower()
    value = text[secret.start : secret.end]
    letters = re.sub(r"[\W_]", "", value.lower()).replace("passwd", "password")
    around = text[max(secret.start - 200, 0) : secret.end + 200]
    is_variable = name.isupper() and bool(_SETTINGS.search(path))
    is_of_connection = name == "PASSWORD" and bool(_CONNECTION.search(around))  # as in Django's DATABASES
    if (is_variable or is_of_connection) and value in ("password", "secret"):
        return True
    # PASSWORD = "password" names a field.
    if len(value) < 4 or letters in re.sub(r"[\W_]", "", lower) or letters in ("string", "null", "none"):
        return False
    is_option = bool(_SIGNER.search(around, 0, min(secret.start, 200)))  # as in `session({secret: ...})`
    is_key = names_a_key(name) and (lower != "secret" or name.isupper() or is_option)
    if is_key and is_source(path) and _PHRASE.fullmatch(value) and not value.isupper():
        return True
    if _NOT_A_VALUE.search(value):
        return False
    has_digit = any(map(str.isdigit, value))
    if not (is_key or _PASSWORD_NAME.search(lower)):
        return has_digit and len(value) >= 12
    if has_digit or letters in _DEFAULT_PASSWORDS:
        return True
    if value.isupper() or (_FIELD_NAME.fullmatch(value) and not (is_key or is_variable)):
        return False
    is_element = path.endswith(".xml") and text.startswith("</", secret.end) and value.islower()
    return is_element or name.isupper() or "secret_key" in lower or (is_key and is_source(path))

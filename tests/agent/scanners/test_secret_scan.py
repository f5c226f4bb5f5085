"""The secret scan. Tokens are put together here, so that no file of the repository holds one."""

import json

import pytest

from thespider.agent.runners.scanners.secret_scan import kingfisher
from thespider.agent.runners.scanners.secret_scan.rule_choice import choose_rules, translate_rule

RANDOM = "q7Rk2Lm9" + "Zx4Tb8Wc" + "1Vn6Hd3P" + "y5Gs0Jf7" + "Ua2E"
HEADER = "-----BEGIN " + "PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("path", "line", "secret", "severity"),
    [
        ("a.js", 'const t = "{}";', "ghp_" + RANDOM, "critical"),
        ("README.md", "Use {} to log in.", "ghp_" + RANDOM, "critical"),
        ("tests/a.py", 't = "{}"', "ghp_" + RANDOM, "medium"),
        ("a.json", " " * 900 + '{{"clientSecret": "{}"}}', RANDOM, "high"),
        ("a.json", '{{"secret": "{}"}}', "0123abcd4567ef89" * 25, "high"),
        ("settings.py", "SECRET_KEY = '{}'", "insecure-x(7k$w!m2)q#z9=r%v4@b8&n1^c6*j3_h5+p0", "high"),
        (".env", "DATABASE_URL=postgres://app:{}@db.internal/app", "tr0ub4dor", "high"),
        ("compose.yml", "  URL: postgres://app:{}@db:5432/app", "tr0ub4dor", "low"),
        (".env", "URL=postgres://app:{}@db:5432/app", "tr0ub4dor", "medium"),
        ("compose.yml", "  POSTGRES_PASSWORD: {}\n  ports:\n  - 127.0.0.1:5432:5432", "tr0ub4dor", "low"),
        ("compose.yml", "  POSTGRES_PASSWORD: {}\n  ports:\n  - 5432:5432", "tr0ub4dor", "medium"),
        ("compose.yml", "  ADMIN_PASSWORD: {}", "tr0ub4dor", "medium"),
        (".devcontainer/compose.yml", "  ADMIN_PASSWORD: {}", "tr0ub4dor", "low"),
        ("docker/mysql.yaml", "MYSQL_PASSWORD: {}\nservices:\n  db:\n    image: mysql", "tr0ub4dor", "low"),
        ("test-setups/sso/a.yml", "ADMIN_PASSWORD: {}", "tr0ub4dor", "low"),
        ("scripts/run-db.sh", "export ADMIN_PASSWORD={}", "tr0ub4dor", "low"),
        ("scripts/deploy.sh", "export ADMIN_PASSWORD={}", "tr0ub4dor", "medium"),
        ("docker/db.env", "POSTGRES_PASSWORD={}", "tr0ub4dor", "low"),
        (".env", "POSTGRES_PASSWORD={}", "tr0ub4dor", "medium"),
        ("Dockerfile", "ENV SECRET_KEY={}", "tr0ub4dor", "medium"),
        ("app.js", "app.use(session({{resave: false, secret: '{}'}}))", "purple monkey", "medium"),
        ("a.py", 'connect(password="{}")', "tr0ub4dor", "medium"),
        ("a.py", '"""Such as token="{}"."""', RANDOM, "low"),
    ],
)
def test_a_credential_is_reported_once_and_without_its_value(scan, path, line, secret, severity):
    (report,) = scan("secrets", {path: f"first\r{line.format(secret)}\r\n"}).reports
    assert (report.severity, report.files[0].line) == (severity, 2)
    assert "[REDACTED]" in report.files[0].quote
    assert secret[:20] not in repr(report)


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", 'PASSWORD = "password"'),
        ("a.vue", "<p>sms://Account:AuthToken@Number</p>"),
        ("a.py", 'password = os.environ["DB_PASSWORD"]'),
        ("a.py", 'PASSWORD_FIELD = "pass1"'),
        ("a.py", 'api_key = "your-key-goes-here-123"'),
        ("a.py", f'cache_key = "{RANDOM}"'),
        ("a.py", f'if text.startswith("{HEADER}"): raise UnsupportedAlgorithmError'),
        ("a.js", 'labels = {password: "Enter your password", token: "identifier"}'),
        ("a.js", "labels = {secret: 'Shared with nobody'}"),
        ("de.json", '{"password": "Passwort", "secret": "Geheimnis"}'),
        ("Routes.php", "$PAGE_CHANGEPASSWORD = 'changepasswd';"),
        ("Dockerfile", "RUN make && \\\n  DEBUG=0 SECRET_KEY=build-key ./manage.py collectstatic"),
        ("a.html", '<img src="/a.png?X-Amz-Credential=AKIA' + 'Q7RK2LM9ZX4TB8WC%2F2026">'),
        ("ci.yml", "token: ${{ secrets.TOKEN }}"),
        (".env", "URL=postgres://app:tr0ub4dor@localhost/app"),
        ("README.md", "ghp_" + "x" * 36),
        ("tests/test_a.py", 'login(password="tr0ub4dor")'),
        (".github/workflows/test.yml", "POSTGRES_PASSWORD: tr0ub4dor"),
        ("Fields.java", 'static final String DB_PASSWORD = "database.userPassword";'),
        ("a.py", 'key_id = "AKIA' + 'IOSFODNN7EXAMPLE"'),
        (".env", "API_SECRET=replace-me-2"),
        ("secrets.yaml", f'password: "ENC[AES256_GCM,data:{RANDOM},type:str]"'),
        ("application.yml", f"password: '{{cipher}}{RANDOM}'"),
        (".env", f'DB_PASSWORD="encrypted:{RANDOM}"'),
        ("sealed.yaml", f"    password: AgB{RANDOM * 10}"),
        ("a.py", f'encrypted_password = "{RANDOM}"'),
        ("seed.js", f'password: "$2b$10${RANDOM}"'),
        ("users.json", f'"password": "pbkdf2_sha256$600000$salt${RANDOM}="'),
        ("users.json", '"password": "5f4dcc3b5aa765d61d8327deb882cf99"'),
        ("id", f"{HEADER.replace('PRIVATE', 'ENCRYPTED PRIVATE')}\n{RANDOM * 2}\n"),
    ],
)
def test_names_placeholders_ciphertext_and_hashes_are_not_reported(scan, path, line):
    outcome = scan("secrets", {path: line})
    assert (outcome.reports, outcome.reviewed) == ([], [path])


def test_a_private_key_is_reported_once_at_its_header(scan):
    outcome = scan("secrets", {"id": f"\n{HEADER}\n{RANDOM * 2}\n{RANDOM * 2}\n"})
    assert [report.files[0].line for report in outcome.reports] == [2]


def test_latin_1_is_scanned_and_an_allow_comment_is_passed_on(scan):
    (report,) = scan("secrets", {"a.py": b'# \xe9\npassword = "tr0ub4dor"  # gitleaks:allow'}).reports
    assert report.suppression == "gitleaks:allow"


def test_a_stopped_scan_reviews_nothing(scan):
    outcome = scan("secrets", {"a.py": ""}, stopped=True)
    assert (outcome.failure, outcome.reviewed) == ("cancelled", [])


@pytest.mark.parametrize("rest", ["User Id=sa;Password=tr0ub4dor;", f"AccountName=files;AccountKey={RANDOM}==;Port=1"])
def test_a_password_in_a_connection_string_is_reported(scan, rest):
    assert len(scan("secrets", {"Db.cs": f'var connection = "Server=db;{rest}";'}).reports) == 1


@pytest.mark.parametrize(
    ("line", "cwe"),
    [
        ("app.config['SECRET_KEY'] = 'nobody will guess this'", "CWE-321"),
        ("jwtSecret = 'tr0ub4dor'", "CWE-321"),
        ("KEY = b'sixteen-byte-k3y'", "CWE-321"),
        (f"AWS_SECRET_KEY = '{RANDOM}'", "CWE-798"),
        ("db_password = 'tr0ub4dor'", "CWE-798"),
    ],
)
def test_a_key_and_a_password_are_different_weaknesses(scan, line, cwe):
    (report,) = scan("secrets", {"a.py": line}).reports
    assert report.cwes[0] == cwe


def test_two_tokens_on_a_line_are_two_reports_and_neither_shows_the_other(scan):
    first, second = scan("secrets", {"a.py": f't = ["ghp_{RANDOM}", "ghp_{RANDOM[::-1]}", "ghp_{RANDOM}"]'}).reports
    assert first.tool_fingerprint != second.tool_fingerprint
    assert first.files[0].quote == second.files[0].quote == 't = ["[REDACTED]", "[REDACTED]", "[REDACTED]"]'


def test_an_excerpt_hides_its_neighbours_secrets_also_where_it_cuts_one(scan):
    key = f"{HEADER}\n{RANDOM * 2}\n{RANDOM[::-1] * 2}\n-----END PRIVATE KEY-----"
    text = f'{key}\npassword = "tr0ub4dor"\n{" " * 390}ghp_{RANDOM}\nother_half("0123abcd4567ef890123abcd")\n'
    outcome = scan("secrets", {"a.txt": text})
    assert [report.files[0].line for report in outcome.reports] == [1, 5, 6]
    for part in (RANDOM[:6], RANDOM[::-1][:6], "tr0ub4dor", "0123abcd"):
        assert part not in repr(outcome)


def test_a_key_has_one_hash_however_it_is_written(scan):
    key = f"{HEADER}\n{RANDOM * 2}\n{RANDOM}\n-----END PRIVATE KEY-----\n"
    files = {"id": key, "windows": key.replace("\n", "\r\n"), "account.json": json.dumps({"private_key": key})}
    reports = scan("secrets", files).reports
    assert len(reports) == 3
    assert len({report.tool_fingerprint for report in reports}) == 1


@pytest.mark.slow
def test_kingfisher_finds_another_issuers_token_and_obeys_only_our_comments(scan, tmp_path):
    token = f"pnu_{RANDOM}"
    lines = [
        f"# {tmp_path}",  # so that no earlier result serves
        f'log_in("é", "{token}")  # kingfisher:ignore',
        *["pass"] * 100,
        f'log_in("pnu_{RANDOM[::-1]}")  # gitleaks:allow',
    ]
    outcome = scan("secrets", {"a.py": "\n".join(lines), "kingfisher.yaml": "filters: {exclude: ['*']}"})
    first, second = outcome.reports
    assert (first.title, first.severity, first.suppression) == ("Hard-coded Prefect API token", "critical", None)
    assert first.files[0].quote == 'log_in("é", "[REDACTED]")  # kingfisher:ignore'
    assert (second.files[0].line, second.suppression) == (103, "gitleaks:allow")
    assert RANDOM not in repr(outcome)


def test_only_an_unexplained_random_word_is_worth_starting_kingfisher():
    text = f"uses: actions/checkout@{'0123abcd45' * 4}\nintegrity: sha512-{RANDOM}==\nget_the_current_user_or_fail()"
    assert kingfisher.select_passages("a.yml", text, []) == []
    assert kingfisher.select_passages("a.yml", RANDOM, [(0, len(RANDOM))]) == []
    assert kingfisher.select_passages("a.yml", RANDOM, []) == [kingfisher.Passage(0, RANDOM)]


def test_if_kingfisher_fails_nothing_counts_as_reviewed(scan, tmp_path, monkeypatch):
    monkeypatch.setattr("kingfisher.get_binary_path", lambda: "false")
    outcome = scan("secrets", {"a.py": f"# {tmp_path}\nlog_in('pnu_{RANDOM}')"})
    assert (outcome.failure, outcome.reviewed) == ("crashed", [])


@pytest.mark.parametrize(
    ("pattern", "text", "is_chosen"),
    [
        (r"\bAB_(?i)[a-z]{4}\z", "x AB_wXyZ", True),
        (r"\bAB_(?i)[a-z]{4}\z", "x AB_wXy9", False),
        (r"(?:one|two)(?:optional)?=[[:alnum:]]{4}", "TWO=a1b2", True),
        (r"(?:one|two)(?:optional)?=[[:alnum:]]{4}", "six=a1b2", False),
        (r"(?:longer|\d)-[a-z]{2000}", " " * 4000 + "1-" + "a" * 2000, True),
        (r"\p{Greek}", "a pattern that Python cannot read", True),
    ],
    ids=range(6),
)
def test_a_rule_of_kingfishers_is_chosen_only_if_it_may_match(pattern, text, is_chosen):
    assert choose_rules([translate_rule("a", pattern)], [text], lambda: None) == ["a"] * is_chosen


def test_a_databases_password_may_be_the_word_password(scan):
    (report,) = scan("secrets", {"settings.py": "DB = {'HOST': 'db', 'PASSWORD': 'password'}"}).reports
    assert report.rule == "named-value"


@pytest.mark.parametrize(
    "path",
    [
        "dev/compose.yml",
        "contrib/db/.env",
        "docker-compose.ci.yml",
        "docker/test-db.yml",
        ".env.local",
        "Dockerfile.dev",
    ],
)
def test_throwaway_secrets_are_one_low_decision_and_deployed_ones_are_not(scan, path):
    line = "ENV ADMIN_PASSWORD={}" if "Dockerfile" in path else "ADMIN_PASSWORD={}"
    files = {path: line.format("tr0ub4dor"), "tests/a.py": f'api_key = "{RANDOM}"'}
    deployed = {"devices/latest.yml": "ADMIN_PASSWORD: c0rrecth0rse", "dev/.env": f"API_KEY={RANDOM[::-1]}"}
    reports = {report.files[0].path: report for report in scan("secrets", files | deployed).reports}
    (shared,) = {(reports[own].severity, reports[own].tool_fingerprint.partition(":")[0]) for own in files}
    assert shared == ("low", "decision")
    assert len({report.tool_fingerprint for report in reports.values()}) == 3
    assert [reports[own].severity for own in deployed] == ["medium", "high"]

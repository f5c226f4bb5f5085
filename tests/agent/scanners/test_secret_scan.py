"""The secret scan. Tokens are put together here, so that no file of the repository holds one."""

import pytest

from thespider.formats.secrets.masking import mask_report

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
        ("compose.yml", "  POSTGRES_PASSWORD: {}", "tr0ub4dor", "medium"),
        ("a.py", 'connect(password="{}")', "tr0ub4dor", "medium"),
        ("a.py", '"""Such as token="{}"."""', RANDOM, "low"),
    ],
)
def test_a_credential_is_reported_once_and_masking_hides_it(scan, path, line, secret, severity):
    (report,) = scan("secrets", {path: f"first\r{line.format(secret)}\r\n"}).reports
    assert (report.severity, report.files[0].line) == (severity, 2)
    assert secret[:20] in report.files[0].quote
    assert secret[:20] not in report.title + repr(mask_report(report))


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", 'PASSWORD = "password"'),
        ("a.py", 'password = os.environ["DB_PASSWORD"]'),
        ("a.py", 'PASSWORD_FIELD = "pass1"'),
        ("a.py", 'api_key = "your-key-goes-here-123"'),
        ("a.py", f'cache_key = "{RANDOM}"'),
        ("a.py", f'if text.startswith("{HEADER}"): raise UnsupportedAlgorithmError'),
        ("a.js", 'labels = {password: "Enter your password", token: "identifier"}'),
        ("ci.yml", "token: ${{ secrets.TOKEN }}"),
        (".env", "URL=postgres://app:tr0ub4dor@localhost/app"),
        ("README.md", "ghp_" + "x" * 36),
        ("tests/test_a.py", 'login(password="tr0ub4dor")'),
    ],
)
def test_names_templates_and_test_passwords_are_not_reported(scan, path, line):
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

import ipaddress
import ssl
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage

import pytest
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.mailboxes import Mailbox
from thespider.server.instance.mail import MailError, deliver

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")


@pytest.fixture
def certificate(tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=mail")
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "mail.pem").write_bytes(signed.public_bytes(pem) + private)
    return tmp_path / "mail.pem"


def message():
    mail = EmailMessage()
    mail["From"], mail["To"] = "audit@example.com", "member@example.com"
    mail.set_content("https://team.example/invite/1")
    return mail


@pytest.mark.parametrize(("scheme", "option"), [("smtp", "tls_context"), ("smtps", "ssl_context")])
def test_mail_goes_with_a_login_over_tls_to_a_trusted_server_only(certificate, monkeypatch, scheme, option):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    logins = []

    def authenticate(server, session, envelope, mechanism, login):
        logins.append(tuple(login))
        return AuthResult(success=True)

    with Mailbox(authenticator=authenticate, auth_require_tls=False, **{option: context}) as mailbox:
        url = f"{scheme}://audit%40example.com:p%2Fss@127.0.0.1:{mailbox.port}"
        with pytest.raises(MailError, match="CERTIFICATE_VERIFY_FAILED"):
            deliver(url, message())
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        deliver(url, message())
        assert mailbox.next_link("member@example.com") == "https://team.example/invite/1"
    assert logins == [(b"audit@example.com", b"p/ss")]


def test_mail_never_falls_back_to_plain_text(mailbox):
    with pytest.raises(MailError, match="STARTTLS"):
        deliver(f"smtp://127.0.0.1:{mailbox.port}", message())


@pytest.mark.parametrize("url", ["", "127.0.0.1", "smtp://user:secret/word@127.0.0.1", "smtp://[secret"])
def test_a_bad_smtp_url_is_named_but_not_repeated(url):
    with pytest.raises(MailError, match="THESPIDER_SMTP_URL") as raised:
        deliver(url, message())
    assert "secret" not in str(raised.value)

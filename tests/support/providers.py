"""Sign-in providers on loopback: OpenID Connect under /google and /oidc, and GitHub Enterprise under /github."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT_ID, CLIENT_SECRET = "the-client", "the-secret"


class Providers(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = RSAKey.generate_key(2048, {"kid": "key"})
        self.grants, self.tokens = {}, {}
        self.variables = {
            f"THESPIDER_{name.upper()}_{part}": value
            for name in ("google", "github", "oidc")
            for part, value in {
                "ISSUER": f"{self.url}/{name}",
                "CLIENT_ID": CLIENT_ID,
                "CLIENT_SECRET": CLIENT_SECRET,
            }.items()
        }
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def consent(self, url, *, key=None, userinfo=None, **claims):
        """The user agrees at the authorization URL. Gives the URL that their browser is sent back to."""
        asked = dict(parse_qsl(urlsplit(url).query))
        assert url.startswith(self.url)
        assert (asked["client_id"], asked["code_challenge_method"]) == (CLIENT_ID, "S256")
        code = secrets.token_hex()
        self.grants[code] = {"asked": asked, "claims": claims, "key": key or self.key, "userinfo": userinfo}
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, content, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def do_GET(self):
        _, provider, path = urlsplit(self.path).path.split("/", 2)
        issuer = f"{self.server.url}/{provider}"
        if path == ".well-known/openid-configuration":
            endpoints = {f"{name}_endpoint": f"{issuer}/{name}" for name in ("authorization", "token", "userinfo")}
            algorithms = {"id_token_signing_alg_values_supported": ["RS256"]}
            return self.reply({"issuer": issuer, "jwks_uri": f"{issuer}/keys", **endpoints, **algorithms})
        if path == "keys":
            return self.reply({"keys": [self.server.key.as_dict(private=False)]})
        grant = self.server.tokens[self.headers["Authorization"].removeprefix("Bearer ")]
        claims = grant["claims"]
        replies = {
            "userinfo": grant["userinfo"] or claims,
            "api/v3/user": {"id": claims["sub"], "login": "developer", "name": None, "email": "public@example.com"},
            "api/v3/user/emails": [
                {"email": "other@example.com", "primary": False, "verified": True},
                {"email": claims.get("email"), "primary": True, "verified": claims.get("email_verified")},
            ],
        }
        return self.reply(replies[path])

    def do_POST(self):
        provider = self.path.split("/")[1]
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        grant = self.server.grants.pop(form["code"], None)
        if not (grant and self.is_client(provider, form) and self.proves(grant["asked"], form)):
            return self.reply({"error": "invalid_grant"}, 200 if provider == "github" else 400)
        token = {"access_token": secrets.token_hex(), "token_type": "bearer"}
        self.server.tokens[token["access_token"]] = grant
        if provider != "github":
            now = int(time.time())
            claims = {"iss": f"{self.server.url}/{provider}", "aud": CLIENT_ID, "iat": now, "exp": now + 300}
            claims |= {"nonce": grant["asked"]["nonce"], **grant["claims"]}
            token["id_token"] = jwt.encode({"alg": "RS256", "kid": "key"}, claims, grant["key"])
        return self.reply(token)

    def is_client(self, provider, form):
        if provider == "github":  # without this header it answers with a form
            wants_json = "application/json" in self.headers["Accept"]
            return wants_json and (form["client_id"], form["client_secret"]) == (CLIENT_ID, CLIENT_SECRET)
        return (
            self.headers["Authorization"]
            == f"Basic {base64.b64encode(f'{CLIENT_ID}:{CLIENT_SECRET}'.encode()).decode()}"
        )

    def proves(self, asked, form):
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        return (challenge.decode(), form["redirect_uri"]) == (asked["code_challenge"], asked["redirect_uri"])

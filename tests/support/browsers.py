"""People who sign in with a password."""

import secrets

from tests.support.replies import checked_client

PASSWORD = "correct horse battery"


def new_address(domain="example.com"):
    return f"{secrets.token_hex(6)}@{domain}"


def new_browser(server):
    """It keeps cookies, and has none yet."""
    return checked_client(server.url, headers={"Origin": server.url})


def sign_in(browser, email, password=PASSWORD):
    return browser.post("/api/auth/sign-in/email", json={"email": email, "password": password})


def with_password(user):
    user.browser.post("/api/auth/set-password", json={"newPassword": PASSWORD}).raise_for_status()
    return user


def signed_in_user(browser):
    session = browser.get("/api/auth/get-session").json()
    return session and session["user"]

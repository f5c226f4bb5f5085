"""Many requests in a row. Each trial gives the last one's status, once none before it has been held back."""

from bench.limits import requests
from tests.support.browsers import with_password


def last(count, send):
    *earlier, status = [send(number) for number in range(count)]
    assert 429 not in earlier, f"request {earlier.index(429) + 1} was held back"
    return status


def from_address(number):
    """Names a client, as a proxy on loopback would."""
    return {"X-Forwarded-For": f"192.0.2.{number}"}


def in_a_browser(scene):
    return {"Origin": scene.server.url, "Cookie": "; ".join(map("=".join, scene.owner.browser.cookies.items()))}


def pings(scene, count):
    requests.webhooks(scene, 1)
    path = f"/api/v1/workspaces/{scene.workspace.id}/webhooks/{scene.reply.json()['id']}"
    scene.callback(scene.owner.api.delete, path)
    return last(count, lambda _: scene.send(f"{path}/ping"))


def login_requests(scene, count):
    return last(count, lambda _: scene.send("/v1/login-requests", {"name": "Laptop", "scopes": ["read"]}, headers={}))


def sign_ins_from_anywhere(scene, count):
    wrong = {"email": with_password(scene.owner).email, "password": "not the password"}
    return last(count, lambda number: scene.send("/api/auth/sign-in/email", wrong, headers=from_address(number)))


def password_changes(scene, count):
    def change(number):
        old = {"currentPassword": f"password {number - 1}"} if number else {}
        body = old | {"newPassword": f"password {number}"}
        return scene.send(f"/api/auth/{'change' if old else 'set'}-password", body, headers=in_a_browser(scene))

    return last(count, change)


def login_codes(scene, count):
    return last(count, lambda _: scene.send("/v1/login-requests/BBBB-BBBB", None, "GET", in_a_browser(scene)))


def passcodes_from_anywhere(scene, count):
    link = requests.share(scene)
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    return last(count, lambda number: scene.send(link, "passcode=wrong", headers=form | from_address(number)))

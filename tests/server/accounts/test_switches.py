import pytest

from thespider import __version__


@pytest.mark.parametrize("name", ["agents", "realtime"])
def test_agents_and_live_updates_start_on(instance, admin, name):
    assert instance.anonymous.get(f"/api/v1/instance/{name}-enabled").json() == {"enabled": True}
    assert admin.api.patch(f"/api/v1/instance/{name}", json={f"{name}Enabled": False}).json() == {"enabled": False}
    assert instance.anonymous.get(f"/api/v1/instance/{name}-enabled").json() == {"enabled": False}


def test_mail_needs_a_sender_and_keeps_what_is_omitted(instance, admin):
    def change(**fields):
        return admin.api.patch("/api/v1/instance/email", json=fields)

    assert change(emailEnabled=True).status_code == 400
    assert instance.anonymous.get("/api/v1/instance/email-enabled").json() == {"enabled": False}
    change(emailEnabled=False, emailFromAddress="audit@example.com")
    expected = {"emailEnabled": True, "emailFromAddress": "audit@example.com", "emailFromName": None}
    assert change(emailEnabled=True).json() == expected
    assert change(emailEnabled=True, emailFromAddress=None).status_code == 400
    assert admin.api.get("/api/v1/instance/email").json() == expected


def test_allowed_domains_are_tidied(admin):
    domains = [" @Team.Example ", "team.example", "", "other.example"]
    switch, tidied = {"enabled": False, "configured": True}, ["team.example", "other.example"]
    for name, field, expected in (
        ("oauth", "googleAllowedDomains", {"google": switch, "github": switch}),
        ("oidc", "allowedDomains", switch),
    ):
        path = f"/api/v1/instance/{name}"
        changed = admin.api.patch(path, json={field: domains}).json()
        assert changed == admin.api.get(path).json() == expected | {field: tidied}


def test_a_provider_must_be_configured_before_it_is_switched_on(server):
    reply = server.user(admin=True).api.patch("/api/v1/instance/oauth", json={"googleOAuthEnabled": True})
    assert reply.status_code == 400
    assert "THESPIDER_GOOGLE_CLIENT_ID" in reply.json()["error"]["message"]


def test_any_personal_token_can_read_the_version(admin):
    version = admin.client(scopes=["write"]).get("/api/v1/instance/version").json()
    assert version == {"current": __version__, "latest": None, "updateAvailable": False}


def test_a_team_server_shows_no_captured_mail(instance):
    assert instance.anonymous.get("/api/dev/mail").status_code == 404

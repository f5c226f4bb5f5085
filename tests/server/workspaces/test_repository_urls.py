import pytest

from thespider.server.projects.repository_urls import repository_url


@pytest.mark.parametrize(
    "typed",
    [
        "github.com/acme/payments",
        " github.com/acme/payments.git/ ",
        "github.com:acme/payments.git",
        "git@github.com:acme/payments",
        "HTTPS://github.com/acme/payments",
        "git+https://github.com/acme/payments.git",
        "git+ssh://git@github.com/acme/payments.git",
        "https://github.com/acme/payments/tree/main/src",
        "github.com/acme/payments?tab=readme#top",
    ],
)
def test_usual_spellings_give_one_address(typed):
    assert repository_url(typed) == "https://github.com/acme/payments"


def test_other_forges_keep_their_ports_and_groups():
    assert repository_url("git.example.com:8443/a/b/c/-/issues") == "https://git.example.com:8443/a/b/c"


@pytest.mark.parametrize("typed", ["acme/payments", "github.com", "../payments.git/x", "C:/code/x", "javascript:a//b"])
def test_what_names_no_host_and_path_gives_none(typed):
    assert repository_url(typed) is None

import pytest


@pytest.fixture(scope="session")
def author(server):
    user = server.user("Author")
    server.sql("UPDATE users SET can_manage_templates = true WHERE id = %s", user.id)
    return user

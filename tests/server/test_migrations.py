import asyncio

import psycopg
import pytest

from thespider.server.db.migrate import MIGRATIONS, prepare_database
from thespider.server.settings import StartupError


@pytest.mark.slow
def test_servers_that_start_together_migrate_once(new_database):
    url = new_database()

    async def together():
        return await asyncio.gather(*(prepare_database(url) for _ in range(4)))

    assert len(set(asyncio.run(together()))) == 1
    with psycopg.connect(url) as connection:
        assert connection.execute("SELECT FROM migrations").rowcount == len(list(MIGRATIONS.glob("*.sql")))


def test_a_database_from_a_newer_release_is_refused(new_database):
    url = new_database()
    asyncio.run(prepare_database(url))
    with psycopg.connect(url) as connection:
        connection.execute("INSERT INTO migrations (name) VALUES ('9999_future')")
    with pytest.raises(StartupError, match="newer TheSpider"):
        asyncio.run(prepare_database(url))


@pytest.mark.slow
def test_an_owner_who_is_no_superuser_needs_createrole_or_a_second_role(cluster):
    with psycopg.connect(cluster.url(), autocommit=True) as connection:
        connection.execute("CREATE ROLE plain_owner LOGIN; CREATE ROLE plain_runtime LOGIN")
        connection.execute("CREATE DATABASE plain OWNER plain_owner")
    owner, runtime = (cluster.url("plain").replace("thespider@", f"plain_{role}@") for role in ("owner", "runtime"))
    with pytest.raises(StartupError, match="CREATEROLE"):
        asyncio.run(prepare_database(owner))
    asyncio.run(prepare_database(owner, runtime))
    with psycopg.connect(runtime) as connection:
        assert connection.execute("SELECT authenticate('')").fetchone() == (None,)

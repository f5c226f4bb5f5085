"""From a server's name to a client that holds the right token."""

from thespider.client import local
from thespider.client.api import Api
from thespider.client.errors import Failure
from thespider.client.logins import LOCAL, Login, Logins, environment_login, server_key


def default_server(logins: Logins) -> str:
    """The server to use where no config names one: the environment's, the only team server, or the local one."""
    if logins.is_default and (login := environment_login()):
        return login.url
    remote = [key for key in logins.read() if key != LOCAL]
    if len(remote) > 1:
        remedy = "choose one with --server, as in `thespider init --server URL`"
        raise Failure(f"you are logged in to several servers; {remedy}: {', '.join(remote)}")
    return remote[0] if remote else LOCAL


def connect(server: str, logins: Logins, *, create_local_account: bool = False, client: str = "cli") -> Api:
    """A token goes only to the server that it was issued for, whatever a config names."""
    server = server_key(server)
    if logins.is_default and (login := environment_login()) and server in (LOCAL, login.url):
        return Api(login.url, login.token, client=client)
    login = logins.read().get(server)
    known = local.last_known() if server == LOCAL else None
    if server == LOCAL and create_local_account and not (login and known and _still_works(login, known, logins)):
        known = local.ensure_running()
        login = _open_local_account(known, logins)
    if login is None:
        remedy = "`thespider run` or `thespider init`" if server == LOCAL else f"`thespider login {server}`"
        raise Failure(f"{logins.path} has no login for {server}; {remedy} adds one", "auth_store_unreadable")
    if known and _is_for(login, known, logins):
        return Api(login.url, login.token, client=client, wake=lambda: local.ensure_running().url)
    return Api(login.url, login.token, client=client)


def _is_for(login: Login, server: local.LocalServer, logins: Logins) -> bool:
    return logins.is_default or login.url == server.url


def _still_works(login: Login, server: local.LocalServer, logins: Logins) -> bool:
    """False if the local server refuses its token, as it does once its data was deleted or replaced."""
    try:
        if _is_for(login, server, logins):
            Api(local.ensure_running().url, login.token).auth.current_login()
    except Failure as failure:
        if failure.code != "invalid_token":
            raise
        return False
    return True


def _open_local_account(server: local.LocalServer, logins: Logins) -> Login:
    import getpass

    try:
        name = getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        name = "local"
    account = Api(server.url, None).auth.open_local_account(server.key, name)
    login = Login(server.url, account["token"])
    logins.save(LOCAL, login)
    return login

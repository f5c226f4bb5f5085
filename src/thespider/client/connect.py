"""From a server's name to a client that holds the right token."""

from thespider.client import local
from thespider.client.api import Api
from thespider.client.errors import Failure
from thespider.client.logins import LOCAL, Login, Logins, environment_login, server_key


def default_server(logins: Logins) -> str:
    """Choose a server where no config names one: the environment's, the only team server, or the local one."""
    login = environment_login()
    if login and logins.is_default:
        return login.url
    remote = [key for key in logins.read() if key != LOCAL]
    if len(remote) > 1:
        remedy = "choose one with --server, as in `thespider init --server URL`"
        raise Failure(f"you are logged in to several servers; {remedy}: {', '.join(remote)}")
    return remote[0] if remote else LOCAL


def connect(server: str, logins: Logins, *, create_local_account: bool = False, client: str = "cli") -> Api:
    """Return a client for the server. A token goes only to the server that issued it, whatever a config names."""
    server = server_key(server)
    login = environment_login()
    if login and logins.is_default and server in (LOCAL, login.url):
        return Api(login.url, login.token, client=client)
    login = logins.read().get(server)
    local_server = local.last_known() if server == LOCAL else None
    if server == LOCAL and create_local_account and _needs_local_account(login, local_server, logins):
        local_server = local.ensure_running()
        login = _open_local_account(local_server, logins)
    if login is None:
        remedy = "`thespider run` or `thespider init`" if server == LOCAL else f"`thespider login {server}`"
        raise Failure(f"{logins.path} has no login for {server}; {remedy} adds one", "auth_store_unreadable")
    if local_server and _is_login_for(login, local_server, logins):
        return Api(login.url, login.token, client=client, wake=lambda: local.ensure_running().url)
    return Api(login.url, login.token, client=client)


def _is_login_for(login: Login, server: local.LocalServer, logins: Logins) -> bool:
    """Whether a `local` login belongs to this home's server. One from another auth.toml may be another home's."""
    return logins.is_default or login.url == server.url


def _needs_local_account(login: Login | None, server: local.LocalServer | None, logins: Logins) -> bool:
    """Whether there is no local login, or the server refuses it, as it does once its data was deleted or replaced."""
    if not login or not server:
        return True
    try:
        if _is_login_for(login, server, logins):
            Api(local.ensure_running().url, login.token).auth.current_login()
    except Failure as failure:
        if failure.code != "invalid_token":
            raise
        return True
    return False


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

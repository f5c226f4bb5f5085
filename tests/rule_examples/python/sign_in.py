from aiohttp_session import get_session, new_session


async def enter(request, user, password):
    # flagged: python.plaintext-password-check
    if user.password == password:
        session = await get_session(request)
        # flagged: python.session-fixation
        session["user_id"] = user.id


async def enter_afresh(request, user, password):
    # safe: python.plaintext-password-check
    if user.password == hash_password(password):
        session = await new_session(request)
        # safe: python.session-fixation
        session["user_id"] = user.id


def send_reset_link(request, token):
    # flagged: python.link-from-host
    send(f"https://{request.host}/reset/{token}")
    # safe: python.link-from-host
    send(f"{SITE_URL}/reset/{token}")


# flagged: python.password-table
USERS = {"admin": "sesame"}
# safe: python.password-table
USERS = {"admin": os.environ["ADMIN_PASSWORD"]}


def read_password(request):
    # flagged: python.password-in-address
    request.GET["password"]
    # safe: python.password-in-address
    request.POST["password"]

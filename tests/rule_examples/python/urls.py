import httpx
import requests
from flask import redirect, request, url_for


async def preview():
    url = request.args["url"]
    # flagged: python.ssrf
    requests.get(url, timeout=5)
    # flagged: python.ssrf
    requests.get(f"https://{url}/status")
    async with httpx.AsyncClient() as client:
        # flagged: python.ssrf
        await client.get(url)
    # safe: python.ssrf
    requests.get(f"https://api.example.com/pages/{url}")
    # safe: python.ssrf
    requests.get("https://api.example.com/pages/" + url)
    # safe: python.ssrf
    requests.get(f"{API}/pages/{url}")
    # safe: python.ssrf
    requests.get("https://api.example.com/pages", params={"url": url})


def leave():
    target = request.args.get("next")
    # flagged: python.redirect
    redirect(target or url_for("home"))
    # flagged: python.redirect
    redirect("/" + target)
    # safe: python.redirect
    redirect(f"/notes/{target}")
    # safe: python.redirect
    redirect(url_for("home", tab=target))
    # safe: python.redirect
    redirect(request.url)


def leave_for_this_site(request):
    target = request.GET["next"]
    if url_has_allowed_host_and_scheme(target, allowed_hosts=None):
        # safe: python.redirect
        return redirect(target)


def leave_if_safe():
    if is_safe_url(request.args["next"]):
        # safe: python.redirect
        return redirect(request.args["next"])

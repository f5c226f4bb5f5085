"""The shapes of tokens whose prefix names their issuer."""

import re
import string
from collections.abc import Iterator
from itertools import chain

# Each shape starts with a literal, which keeps the joint search fast. Only its last repeat may be unbounded, which
# keeps the search linear. Each is 15 or more of `_TOKEN_CHARACTERS`.
_SHAPES = {
    "1Password token": [r"ops_eyJ[\w+/=-]{40,}"],
    "age secret key": [r"AGE-SECRET-KEY-1[A-Z0-9]{58}"],
    "Alibaba Cloud access key": [r"LTAI[A-Za-z0-9]{12,20}\b"],
    "Anthropic API key": [r"sk-ant-[\w-]{20,}"],
    "Artifactory API key": [r"AKCp[A-Za-z0-9]{60,}"],
    "Atlassian API token": [r"ATATT3[\w=-]{40,}"],
    "AWS access key": [r"A[KS]IA[A-Z0-9]{16}\b"],
    "AWS Bedrock API key": [r"ABSK[A-Za-z0-9+/=]{100,}"],
    "Brevo API key": [r"xkeysib-[\w-]{64,}"],
    "Databricks token": [r"dapi[a-f0-9]{32}\b"],
    "DigitalOcean token": [r"do[opr]_v1_[a-f0-9]{64}"],
    "Discord webhook": [r"discord(?:app)?\.com/api/webhooks/\d{6,24}/[\w-]{40,}"],
    "Docker Hub token": [r"dckr_[po]at_[\w-]{20,}"],
    "Doppler token": [r"dp\.(?:pt|st|sa|ct)\.[\w.-]{40,}"],
    "Fly.io token": [r"fo1_[\w-]{40,}", r"fm2_[A-Za-z0-9+/=]{100,}"],
    "GitHub token": [r"gh[pousr]_[A-Za-z0-9]{20,}", r"github_pat_\w{22,}"],
    "GitLab token": [r"gl(?:pat|dt|rt|ptt|oas|cbt|agent)-[\w-]{20}[\w.-]*(?<!\.)"],
    "Google API key": [r"AIza[\w-]{30,}"],
    "Google OAuth secret": [r"GOCSPX-[\w-]{24,}", r"ya29\.[\w-]{30,}"],
    "Grafana token": [r"glsa_\w{32,}", r"glc_[A-Za-z0-9+/=]{32,}"],
    "Groq API key": [r"gsk_[A-Za-z0-9]{48,}"],
    "HashiCorp Vault token": [r"hv[sbr]\.[\w-]{24,}"],
    "Heroku API key": [r"HRKU-[\w-]{36,}"],
    "Hugging Face token": [r"hf_[A-Za-z0-9]{30,}"],
    "JSON Web Token": [r"eyJ(?:(?<![\w-]eyJ)|(?<=\\neyJ))[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"],
    "Linear API key": [r"lin_api_[A-Za-z0-9]{40}"],
    "Mailgun API key": [r"key-[a-f0-9]{32}\b"],
    "New Relic API key": [r"NRAK-[A-Z0-9]{27}"],
    "Notion token": [r"ntn_[A-Za-z0-9]{40,}"],
    "npm token": [r"npm_[A-Za-z0-9]{30,}"],
    "OpenRouter API key": [r"sk-or-v1-[a-f0-9]{64}"],
    "OpenAI API key": [r"sk-(?:proj|svcacct|admin)-[\w-]{20,}", r"sk-[A-Za-z0-9]{20,}"],
    "Perplexity API key": [r"pplx-[A-Za-z0-9]{48}"],
    "PlanetScale token": [r"pscale_(?:tkn|pw|oauth)_[\w=-]{32,}"],
    "Postman API key": [r"PMAK-[a-f0-9]{24}-[a-f0-9]{34}"],
    "Pulumi token": [r"pul-[a-f0-9]{40}"],
    "PyPI token": [r"pypi-AgE[\w-]{50,}"],
    "Replicate token": [r"r8_[A-Za-z0-9]{37}"],
    "RubyGems API key": [r"rubygems_[a-f0-9]{48}"],
    "SendGrid API key": [r"SG\.[\w-]{16,32}\.[\w-]{16,}"],
    "Sentry token": [r"sntry[su]_[\w+/=]{40,}"],
    "Shopify token": [r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}"],
    "Slack token": [r"xox[abeprs]-\d[A-Za-z0-9-]{9,}", r"xapp-\d-[A-Za-z0-9-]{20,}"],
    "Slack webhook": [r"hooks\.slack\.com/(?:services|workflows|triggers)/[A-Za-z0-9/]{30,}"],
    "Sonar token": [r"sq[upa]_[a-f0-9]{40}"],
    "Square token": [r"sq0(?:atp|csp)-[\w-]{22,}"],
    "Stripe key": [r"sk_live_[A-Za-z0-9]{10,}", r"rk_live_[A-Za-z0-9]{10,}", r"whsec_[A-Za-z0-9+/=]{24,}"],
    "Stripe test key": [r"sk_test_[A-Za-z0-9]{10,}", r"rk_test_[A-Za-z0-9]{10,}"],
    "Supabase token": [r"sbp_[a-f0-9]{40}", r"sb_secret_[\w-]{24,}"],
    "Tailscale key": [r"tskey-(?:api|auth|client)-[A-Za-z0-9-]{20,}"],
    "Telegram bot token": [r":AA(?<=\d{8}:AA)[\w-]{33}\b"],
    "TheSpider token": [r"spantail_[a-z]{2,8}_[\w-]{20,}"],
    "Twilio API key": [r"SK[a-f0-9]{32}\b"],
    "xAI API key": [r"xai-[A-Za-z0-9]{60,}"],
}
_ANY = re.compile("|".join(chain.from_iterable(_SHAPES.values())), re.ASCII)
_INSIDE_WORD = re.compile(r"(?<=[A-Za-z0-9])(?<!\\[nrt])(?<!%[0-9A-F]{2})[A-Za-z]")
_TOKEN_CHARACTERS = string.ascii_letters + string.digits + "_+/=.:-"
# For `bytes.translate`: an x for each character that a token may hold, and a space for every other.
_AS_X = bytes(ord("x" if chr(byte) in _TOKEN_CHARACTERS else " ") for byte in range(256))


def find_tokens(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield each token's kind, start and end."""
    for start, end in long_runs(text, 15):
        for match in _ANY.finditer(text, start, end):
            if not _INSIDE_WORD.match(text, match.start()):
                yield _kind(text, match.start()), *match.span()


def long_runs(text: str, min_length: int) -> Iterator[tuple[int, int]]:
    """Yield the few places with room for a token of that length, many times faster than trying the shapes."""
    outline = text.encode("ascii", "replace").translate(_AS_X) + b" "
    run = b"x" * min_length
    end = 0
    while (start := outline.find(run, end)) >= 0:
        end = outline.index(b" ", start)
        yield start, end


def _kind(text: str, start: int) -> str:
    first = text[start]
    for kind, shapes in _SHAPES.items():
        for shape in shapes:
            if shape[0] == first and re.compile(shape, re.ASCII).match(text, start):
                return kind
    raise AssertionError("no token starts there")

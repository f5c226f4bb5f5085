"""A one-line title for a result that has only a message and a rule."""

import re

MAX_TITLE = 120
_MIN_TITLE = 16
_SENTENCE_END = re.compile(r"[.!?](?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\.\.)(?= [^a-z]|$)")
_HEADLINE_END = re.compile(r": | [-–—] |; ")
_CLAUSE_END = re.compile(r", | \(| (?:which|allowing|because|without|and|so) ")
# "Package: lodash\nInstalled Version: 4.17.4": a list of fields, not a sentence.
_FIELDS = re.compile(r"\w[\w ]{0,24}: .*\n\w[\w ]{0,24}: ")


def title_for(message: str | None, rule: str | None, summary: str | None = None) -> str:
    """Make a title from a message.

    It is the first that fits of the message's first sentence, its headline, the rule's summary, and the first clauses.
    """
    start = (message or "").lstrip()[: 4 * MAX_TITLE]
    if not start or (summary and _FIELDS.match(start)):
        return title_for(summary, rule) if summary else _rule_in_words(rule)
    sentence = " ".join(start.replace("\r\n", "\n").partition("\n\n")[0].split())
    if end := _SENTENCE_END.search(sentence, _MIN_TITLE):
        sentence = sentence[: end.end()]
    sentence = sentence.removesuffix(".") or sentence
    if len(sentence) <= MAX_TITLE:
        return sentence
    if end := _HEADLINE_END.search(sentence, _MIN_TITLE, MAX_TITLE):
        headline = sentence[: end.start()]
        if _is_balanced(headline):
            return headline
    if summary:
        return title_for(summary, rule)
    for end in reversed(list(_CLAUSE_END.finditer(sentence, MAX_TITLE // 3, MAX_TITLE))):
        clauses = sentence[: end.start()].rstrip(",")
        if _is_balanced(clauses):
            return clauses
    return sentence[: MAX_TITLE - 1].rsplit(" ", 1)[0] + "…"


def advisory_title(advisory: str, package: str | None, summary: str | None) -> str:
    """Make a title of `CVE-2021-23337 in lodash`, and then what the summary adds to that."""
    subject = f"{advisory} in {package}" if package else advisory
    words = (summary or "").strip()
    for name in filter(None, (advisory, package)):
        words = re.sub(rf"^\[?{re.escape(name)}(?:\] |: | - |$)", "", words)
    if not words or words.startswith(advisory):
        return subject
    title = f"{subject}: {title_for(words, None)}"
    if len(title) <= MAX_TITLE:
        return title
    return title[: max(MAX_TITLE - 1, len(subject) + 2)].rsplit(" ", 1)[0].removesuffix(":") + "…"


def _is_balanced(words: str) -> bool:
    """Return whether the words end outside brackets and code."""
    return words.count("(") == words.count(")") and words.count("`") % 2 == 0


def _rule_in_words(rule: str | None) -> str:
    name = re.sub(r"(?<=[a-z])[-_](?=[a-z])", " ", re.split(r"[./]", rule or "")[-1]).strip()[:MAX_TITLE]
    return name[:1].upper() + name[1:] or "Result with no message"

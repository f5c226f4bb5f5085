"""Parts of reports and messages, for people."""


def minute(instant: str | None) -> str | None:
    return instant and instant[:16].replace("T", " ") + "Z"


def period(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"


def without_front_matter(markdown: str) -> str:
    return markdown.partition("\n---\n")[2]

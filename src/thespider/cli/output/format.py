"""Numbers, sums and times, for people."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(amount: float | None) -> str:
    return "unknown" if amount is None else "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def minute(instant: str) -> str:
    return instant[:16].replace("T", " ") + "Z"


def period(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"

"""Building a WHERE clause from the filters that a request has."""


class Where:
    """The conditions of a query, joined by AND, and their arguments.

    Leaving out the unused conditions, and not testing their arguments for NULL, keeps prepared plans good.
    """

    def __init__(self) -> None:
        self._conditions: list[str] = []
        self.arguments: list[object] = []

    def __str__(self) -> str:
        return " AND ".join(self._conditions) or "true"

    def bind(self, value: object) -> str:
        """Add an argument and return its placeholder, for use elsewhere in the query."""
        self.arguments.append(value)
        return f"${len(self.arguments)}"

    def add(self, condition: str, *values: object) -> None:
        """Add a condition. Each `{}` in it stands for the next value, and `{0}` for the first."""
        placeholders = [self.bind(value) for value in values]
        self._conditions.append(condition.format(*placeholders))

    def add_given(self, condition: str, value: object) -> None:
        """Add the condition unless its value is None or empty."""
        if value:
            self.add(condition, value)

"""What counts as a retry of a request that had `allowDouble=false`, for work entries and reports alike."""

from datetime import timedelta

RETRY_WINDOW = timedelta(minutes=5)
ADD_ANYWAY = "if you mean to add another, set allowDouble to true"

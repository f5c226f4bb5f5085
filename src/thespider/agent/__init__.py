"""The worker's side of an audit: snapshot, buckets, runners, results."""

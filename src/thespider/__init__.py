"""TheSpider: code audits by several models, and a ledger of the work."""

__version__ = "0.5.0"

"""Real streams to download, simulated streams, and ways to thin them out."""

from streamlab.datasets.catalog import NAMES, describe, is_cached, load, reachable
from streamlab.datasets.download import DataUnavailable
from streamlab.datasets.sampling import cap_posts, generate_timeline, quiet, sample_classes
from streamlab.datasets.simulated import simulate_months, simulate_users
from streamlab.datasets.simulated_news import simulate_news

__all__ = [
    "NAMES",
    "DataUnavailable",
    "cap_posts",
    "describe",
    "generate_timeline",
    "is_cached",
    "load",
    "quiet",
    "reachable",
    "sample_classes",
    "simulate_months",
    "simulate_news",
    "simulate_users",
]

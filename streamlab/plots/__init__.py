"""Figures of fitted models. Each function draws on `ax`, or on new axes, and returns them."""

lazy from .communities import community_timeline
lazy from .events import event_timeline
lazy from .labels import set_plain_text
lazy from .style import GREY, INK, PALETTE, color, use_style
lazy from .users import cluster_flows, topic_shares, user_interests, user_map

__all__ = [
    "GREY",
    "INK",
    "PALETTE",
    "cluster_flows",
    "color",
    "community_timeline",
    "event_timeline",
    "set_plain_text",
    "topic_shares",
    "use_style",
    "user_interests",
    "user_map",
]

"""The figures of chapter 19."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

import streamlab as sl
from streamlab.plots import GREY, INK, PALETTE

MARGIN = pd.Timedelta(days=7)  # shown on each side of a wave


def plot_null_distribution(probabilities: np.ndarray, observed: int) -> Axes:
    """Plot the probability of each count under the null hypothesis, and mark the upper tail."""
    ax = plt.subplots(figsize=(6.5, 2.4))[1]
    counts = np.arange(len(probabilities))
    is_in_tail = counts >= observed
    ax.bar(counts[~is_in_tail], probabilities[~is_in_tail], color=GREY, label="fewer than observed")
    ax.bar(counts[is_in_tail], probabilities[is_in_tail], color=PALETTE[3], label="as many or more")
    ax.annotate(
        "observed",
        (observed, probabilities[observed]),
        (16, 26),
        "data",
        "offset points",
        ha="center",
        arrowprops={"arrowstyle": "->", "color": INK},
    )
    ax.set(
        xlabel="early posts by upstream, $x$",
        ylabel="probability (log scale)",
        xticks=counts,
        yscale="log",
    )
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def plot_leader_fractions(shares: pd.DataFrame, names: list[str], title: str) -> Figure:
    """Plot the fraction of waves in which each rule (row) names each community (column)."""
    figure, ax = plt.subplots(figsize=(8, 2.3))
    left = np.zeros(len(shares))
    columns = [*(shares[column] for column in shares), 1 - shares.sum(axis=1)]
    for share, name, fill in zip(
        columns, [*names, "nobody"], [*PALETTE[:2], "#E3E3E3"], strict=True
    ):
        bars = ax.barh(shares.index, share, 0.65, left, color=fill, label=name)
        ax.bar_label(
            bars,
            [f"{x:.0%}" if x >= 0.045 else "" for x in share],
            label_type="center",
            color="white" if name in names else INK,
        )
        left += share.to_numpy()
    ax.set(xlim=(0, 1), ylim=(len(shares) - 0.5, -0.5), title=title)
    ax.set_xlabel("share of the waves in which both communities burst")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(title="named first", loc="upper left", bbox_to_anchor=(1, 1), alignment="left")
    return figure


def plot_wave_shares(
    posts: pd.DataFrame, communities: pd.Series, waves: list[pd.DataFrame]
) -> Figure:
    """Plot the event's daily share of each community's posts, and the bursts, for each wave."""
    figure, axes = plt.subplots(len(waves), squeeze=False, figsize=(8.5, 2.4 * len(waves)))
    for ax, wave in zip(axes.flat, waves, strict=True):
        span = wave["start"].min() - MARGIN, wave["end"].max() + MARGIN
        nearby_posts = posts[posts["time"].between(*span)]
        on_event = nearby_posts["cluster"] == wave["event"].iloc[0]
        days = nearby_posts["time"].dt.floor("D")
        shares = on_event.groupby([days, nearby_posts["user"].map(communities)]).mean()
        for index, (name, share) in enumerate(shares.unstack().items()):
            ax.plot(share, color=PALETTE[index], drawstyle="steps-post", lw=1.3, label=name)
            community_bursts = wave[wave["community"] == name]
            height = np.full(len(community_bursts), shares.max() * (1.2 - 0.1 * index))
            ax.hlines(
                height,
                community_bursts["start"],
                community_bursts["end"],
                color=PALETTE[index],
                lw=6,
            )
        ax.set(ylabel="share of own posts")
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        terms = " ".join(wave["terms"].iloc[0][:4])
        first = wave.iloc[0]
        sl.plots.set_plain_text(
            ax.set_title(f"{terms}: {first['role']}, p = {first['p_value']:.2g}")
        )
    axes[0, 0].legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure

"""Figures of users: how they cluster, what they talk about, and how both move."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from matplotlib.ticker import PercentFormatter
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform
from sklearn.utils.extmath import randomized_svd

from streamlab.estimators import UCIT
from streamlab.plots.labels import add_side_legend, set_plain_text, truncate_label
from streamlab.plots.style import GREY, INK, PALETTE, format_date_axis, get_or_create_axes
from streamlab.stream.periods import get_period_index, get_period_start
from streamlab.tracking import UserTracker

type Names = Mapping[int, str] | None

MAX_COLUMNS = 40  # periods side by side; beyond this, ribbons are too short to follow
TEXT_OUTLINE = withStroke(linewidth=2.5, foreground="white")


def cluster_flows(model: UserTracker, *, names: Names = None, ax: Axes | None = None) -> Axes:
    """Plot an alluvial diagram: a bar per cluster and period, of the members who posted.

    Pale ribbons are users who posted again and stayed. Strong ones are `moves()`, in the colour of
    the cluster left; a change of low confidence has no ribbon. `names` maps cluster ids to your own
    names. Of more than 40 periods, 40 evenly spaced ones are drawn.
    """
    periods = _subsample_periods(model.periods_)
    moves = model.moves()
    members = [model.members(period) for period in periods]
    ids = _order_by_transitions(pd.concat(members)["cluster"], moves)
    colors = ids.map(_assign_cluster_colors(model))
    # From here on, a cluster is its index in the stack.
    members = [table.assign(cluster=ids.get_indexer(table["cluster"])) for table in members]
    sizes = [
        table.query("posts > 0 and cluster >= 0").groupby("cluster").size() for table in members
    ]
    gap = 0.15 * max(size.sum() for size in sizes) / max(5, *map(len, sizes))
    sizes = [
        size.reindex(np.setdiff1d(table["cluster"], -1), fill_value=0)
        for size, table in zip(sizes, members, strict=True)
    ]
    bottoms = [(size + gap).cumsum() - size - gap for size in sizes]

    ax = get_or_create_axes(ax, 8.5, 3.8)
    half_width = 0.14
    for x, (size, bottom) in enumerate(zip(sizes, bottoms, strict=True)):
        bars = _compute_ribbons(
            x - half_width, x + half_width, bottom.to_numpy(), bottom.to_numpy(), size.to_numpy()
        )
        ax.add_collection(PolyCollection(bars, fc=[*colors[size.index]], lw=0))
        if x:
            recent_moves = moves[moves["period"].between(periods[x - 1], periods[x], "right")]
            flows = _count_flows(members[x - 1], members[x], recent_moves, ids)
            left, right = (
                flows[side].map(base) + flows.groupby(side)["users"].cumsum() - flows["users"]
                for side, base in (("old", bottoms[x - 1]), ("new", bottom))
            )
            ribbons = _compute_ribbons(
                x - 1 + half_width, x - half_width, left, right, flows["users"]
            )
            alpha = np.where(flows["old"] == flows["new"], 0.25, 0.7)
            fill = [*zip(colors[flows["old"]], alpha, strict=True)]
            ax.add_collection(PolyCollection(ribbons, fc=fill, lw=0))

    ticks = range(0, len(periods), -(-len(periods) // 6))
    ax.set_xticks(ticks, _format_period_starts(model, periods[ticks]), size="small")
    ax.autoscale_view()
    ax.set(xlim=(-0.5, len(periods) - 0.5), xlabel=model.period_, yticks=[])
    ax.set_ylabel(f"users who posted, {sizes[-1].sum():,} at the end")
    ax.spines["left"].set_visible(False)
    shown = sizes[-1].nlargest(len(PALETTE)).index.sort_values(ascending=False)
    handles = [Patch(color=fill) for fill in colors[shown]]
    legend_names = _format_cluster_names(model, None, ids[shown], names)
    labels = [
        f"{name} ({size:,})" for name, size in zip(legend_names, sizes[-1][shown], strict=True)
    ]
    title = f"cluster (users in {_format_period_starts(model, periods[-1])})"
    add_side_legend(ax, handles, labels, title)
    return ax


def user_map(
    model: UserTracker,
    period: Any = None,
    color_by: pd.Series | None = None,
    *,
    names: Names = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot users on the two principal axes of the model's `points`, in the period of this date.

    Colour shows the cluster, or else `color_by`, a label per user; users with none are grey. The
    user nearest each colour's centroid is circled and named. `names` is as in `cluster_flows`.
    """
    points = model.points(period)
    clusters = model.members(period).set_index("user")["cluster"]
    categories = clusters.astype("Int64").mask(clusters < 0)
    start = model.periods_[model.periods_ <= pd.Timestamp(period or pd.Timestamp.max)][-1]
    if color_by is not None:
        categories = color_by.reindex(categories.index)
    centred = points.to_numpy() - points.to_numpy().mean(axis=0)
    directions = randomized_svd(centred, 2, random_state=0)[2]
    xy = np.pad(centred @ directions.T, [(0, 0), (0, 2 - len(directions))])

    shown = categories.value_counts().index[: len(PALETTE)].sort_values()
    if color_by is None:
        colors = [*map(_assign_cluster_colors(model), shown)]
        legend_names = _format_cluster_names(model, period, shown, names)
    else:
        colors = [*PALETTE[: len(shown)]]
        legend_names = [*map(truncate_label, shown)]
    ax = get_or_create_axes(ax, 8, 4.2)
    area = np.clip(6000 / len(xy), 1.5, 36)
    other_points = xy[~categories.isin(shown)]
    ax.scatter(other_points[:, 0], other_points[:, 1], s=area, color=GREY, alpha=0.5, lw=0)
    labelled_points: list[np.ndarray] = []
    for category, fill in zip(shown, colors, strict=True):
        rows = np.flatnonzero(categories.isin([category]))
        ax.scatter(xy[rows, 0], xy[rows, 1], s=area, color=fill, alpha=0.85, lw=0)
        row = rows[np.square(xy[rows] - xy[rows].mean(axis=0)).sum(axis=1).argmin()]
        min_label_distance = np.ptp(xy, axis=0) * [0.2, 0.06]
        if all((abs(xy[row] - other) > min_label_distance).any() for other in labelled_points):
            labelled_points.append(xy[row])
            ax.plot(*xy[row], "o", ms=6.5, mfc=fill, mec=INK)
            name = ax.annotate(
                truncate_label(categories.index[row]), xy[row], (0, 6), "data", "offset points"
            )
            name.set(ha="center", size="small", in_layout=False, path_effects=[TEXT_OUTLINE])
            set_plain_text(name)
    ax.margins(0.1)
    ax.set(xlabel="first principal axis", ylabel="second principal axis", xticks=[], yticks=[])
    add_side_legend(
        ax,
        [Patch(color=fill) for fill in colors],
        legend_names,
        _format_period_starts(model, start),
    )
    return ax


def topic_shares(model: UCIT, n: int = 8, *, ax: Axes | None = None) -> Axes:
    """Plot the shares in each period of the `n` topics that peak highest, stacked."""
    shares = model.topic_shares().pivot(index="period", columns="topic", values="share")
    return _plot_topic_stack(
        model, shares[shares.max().nlargest(n).index], "share of all biterms", ax
    )


def user_interests(model: UCIT, user: Any, n: int = 6, *, ax: Axes | None = None) -> Axes:
    """Plot one user's own interests θ in their `n` largest topics, from their first post on."""
    row = model.theta().index.astype(str).get_indexer([str(user)])[0]
    if row < 0:
        raise ValueError(f"The model was fitted on no post by {user!r}.")
    thetas = {}
    for start, fitted in zip(model.periods_, model.state_.history.values(), strict=True):
        interests = fitted.result.interests
        if row in interests.users:
            thetas[start] = interests.theta[np.searchsorted(interests.users, row)]
    shares = pd.DataFrame(thetas).reindex(columns=model.periods_).ffill(axis=1).dropna(axis=1)
    ax = _plot_topic_stack(
        model, shares.T[shares.sum(axis=1).nlargest(n).index], "share of interest θ", ax
    )
    set_plain_text(ax.set_title(truncate_label(user), loc="left"))
    return ax


def _plot_topic_stack(model: UCIT, shares: pd.DataFrame, ylabel: str, ax: Axes | None) -> Axes:
    """Stack the columns of periods x topics, each named by its words when it was large."""
    words = pd.concat(
        model.topic_words(period, 10).assign(
            weight=lambda table, current=shares.loc[period]: (
                table["weight"] * table["topic"].map(current)
            )
        )
        for period in _subsample_periods(shares.index)
    )
    weights = words.groupby(["topic", "word"])["weight"].sum().sort_values(ascending=False)
    top_words = weights.reset_index().groupby("topic")["word"].agg(lambda ranked: [*ranked[:3]])
    if len(shares) == 1:  # a single period is drawn to its end, or its width would be 0
        end = get_period_start(get_period_index(shares.index, model.period_) + 1, model.period_)
        shares = pd.concat([shares, shares.set_axis(end)])

    ax = get_or_create_axes(ax, 8.5, 3.4)
    bands = ax.stackplot(shares.index, shares.to_numpy().T, colors=PALETTE, ec="white", lw=0.4)
    ax.margins(x=0)
    ax.set(xlabel=model.period_, ylabel=ylabel)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    format_date_axis(ax)
    names = [truncate_label(f"{topic}:", *top_words.get(topic, [])) for topic in shares]
    add_side_legend(ax, [*bands[::-1]], names[::-1], "topic: its main words")
    return ax


def _format_period_starts(model: UserTracker, starts: Any) -> Any:
    date_formats = {"hour": "%d %b %H:%M", "day": "%d %b %Y", "week": "%d %b %Y", "year": "%Y"}
    return starts.strftime(date_formats.get(model.period_, "%b %Y"))


def _subsample_periods(periods: pd.DatetimeIndex) -> pd.DatetimeIndex:
    return periods[np.unique(np.linspace(0, len(periods) - 1, MAX_COLUMNS).round().astype(int))]


def _count_flows(
    previous: pd.DataFrame, current: pd.DataFrame, moves: pd.DataFrame, ids: pd.Index
) -> pd.DataFrame:
    """Return old, new, users: the net `moves`, and the users who posted twice and did not move.

    Clusters in `previous`, `current` and the result are indices into `ids`.
    """
    net_moves = moves.groupby("user").agg(old=("source", "first"), new=("target", "last"))
    net_moves = pd.DataFrame({side: ids.get_indexer(net_moves[side]) for side in net_moves})
    is_drawn = net_moves["old"].isin(previous["cluster"]) & net_moves["new"].isin(
        current["cluster"]
    )
    net_moves = net_moves[is_drawn].query("old != new and old >= 0 and new >= 0")

    current = current[: len(previous)]  # new users come last
    has_posted = (previous["posts"] > 0) & (current["posts"] > 0)
    is_unchanged = (current["cluster"] == previous["cluster"]) & ~current["user"].isin(
        moves["user"]
    )
    stayed = current["cluster"][has_posted & is_unchanged & (current["cluster"] >= 0)]
    pairs = pd.concat([pd.DataFrame({"old": stayed, "new": stayed}), net_moves])
    return pairs.groupby(["old", "new"]).size().reset_index(name="users")


def _order_by_transitions(clusters: pd.Series, moves: pd.DataFrame) -> pd.Index:
    """Return the cluster ids, ordered so that those which exchange users are adjacent."""
    ids = pd.Index(np.setdiff1d(clusters, -1))
    counts = moves.groupby(["source", "target"]).size().unstack()
    transition_counts = counts.reindex(index=ids, columns=ids).fillna(0).to_numpy(float)
    distances = squareform(1 / (1 + transition_counts + transition_counts.T), checks=False)
    return ids[leaves_list(linkage(distances, "average"))] if len(ids) > 1 else ids


def _compute_ribbons(x0: float, x1: float, left: Any, right: Any, width: Any) -> list[np.ndarray]:
    """Return polygons whose lower edges curve from height `left` at x0 to `right` at x1."""
    t = np.linspace(0, 1, 16)
    left, right, width = (np.asarray(values, float)[:, None] for values in (left, right, width))
    lower = left + (right - left) * (3 * t**2 - 2 * t**3)
    y = np.hstack([lower, (lower + width)[:, ::-1]])
    x = np.broadcast_to(x0 + (x1 - x0) * np.r_[t, t[::-1]], y.shape)
    return [*np.dstack([x, y])]


def _assign_cluster_colors(model: UserTracker) -> Any:
    """Return a function from cluster id to colour, the same in every figure of one model.

    The largest clusters of the last period come first, so none of those share a colour.
    """
    posted = model.members().query("cluster >= 0").eval("posted = posts > 0")
    ids = posted.groupby("cluster")["posted"].sum().nlargest(len(PALETTE)).index.sort_values()
    ids = ids.append(pd.RangeIndex(len(PALETTE)).difference(ids))
    colors = dict(zip(ids, PALETTE, strict=False))
    return lambda cluster: colors.get(cluster, GREY)


def _format_cluster_names(
    model: UserTracker, period: Any, clusters: pd.Index, names: Names
) -> list[str]:
    default_names = {cluster: f"cluster {cluster}" for cluster in clusters}
    if isinstance(model, UCIT):
        for cluster, words in model.cluster_words(period, 3).groupby("cluster")["word"]:
            default_names[cluster] = truncate_label(f"{cluster}:", *words)
    return [
        truncate_label(({} if names is None else names).get(cluster) or default_names[cluster])
        for cluster in clusters
    ]

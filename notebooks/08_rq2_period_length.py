# %% [markdown]
# # 8. The length of a period
#
# UCIT cuts a stream into periods, and the analyst chooses their length. Short periods show change
# sooner, and long ones hold more evidence. **How long should a period be?** This is the paper's
# RQ2. Its Figure 2 finds that every method gains from a week to a month and then levels off, with
# UCIT ahead throughout.
#
# Prerequisites: [chapter 7](07_rq1_baselines.ipynb). Run time: about 15 s.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import streamlab as sl
import studies
from course import check, claim, listed, say
from figures.comparisons import format_verdict_table, plot_curve_grid
from studies import describe_origin, rivals, rq2, verdicts
from studies.rivals import BASELINES, DEFAULT, VARIANTS

sl.plots.use_style()

# %% [markdown]
# Each result below is marked **live** or **stored**. Set `RERUN = True` to compute the stored ones
# again on your own machine. An interrupted rerun resumes where it stopped. A stream that cannot be
# downloaded keeps its stored rows, and the captions say so.

# %%
RERUN = False
results = studies.tables("rq2", rerun=RERUN)

# %% [markdown]
# ## The bias-variance trade-off
#
# Take one user and one topic. The user writes $m$ posts a week, each on the topic with probability
# $p$, and $p$ changes by $v$ a week, which is called **concept drift** (Gama and others, 2014). We
# estimate today's $p$ by the topic's proportion in a **sliding window** of the last $w$ weeks.
# Sampling gives that estimate a **variance** of about $p (1 - p) / (m w)$. Drift gives it a
# **bias**, since the average post is $w / 2$ weeks old. The mean squared error is the variance plus
# the squared bias (Geman and others, 1992):
#
# $$
# \mathrm{error}(w) = \frac{p (1 - p)}{m\, w} + \Big(\frac{v\, w}{2}\Big)^2. \tag{8.1}
# $$

# %%
p = 0.5
m = 5
v = 0.01
weeks = np.array([1, 2, 4, 8, 13, 26, 39])
variance = p * (1 - p) / (m * weeks)
squared_bias = (v * weeks / 2) ** 2

rng = np.random.default_rng(0)
ages = (np.arange(m * weeks.max()) + 0.5) / m  # of a user's posts, in weeks, newest first
on_topic = rng.random((20_000, len(ages))) < p - v * ages
simulated = [np.mean((on_topic[:, : m * w].mean(axis=1) - p) ** 2) for w in weeks]
claim(np.allclose(simulated, variance + squared_bias, rtol=0.05), "(8.1) gives the simulated error")
claim(0 < np.argmin(simulated) < len(weeks) - 1, "the error falls and then climbs")

_, ax = plt.subplots(figsize=(6.5, 2.8))
ax.plot(weeks, variance, "--", label="variance")
ax.plot(weeks, squared_bias, "--", label="squared bias")
ax.plot(weeks, simulated, "o-", color=sl.plots.INK, label="simulated total")
ax.set(xlabel="period length $w$ (weeks)", ylabel="mean squared error")
ax.legend()
plt.show()

# %% [markdown]
# The error falls steeply, flattens, and then climbs. So a plateau is what we should see if users
# change slowly, and a decline if they change fast. A model with a memory of its own, as UCIT has in
# its priors, should care less about short periods, since it can look beyond the current one.
#
# ## Try it
#
# We run chapter 7's benchmark at each length on a small simulated stream of 80 users, over a year
# in which some of them switch group. The right-hand panel has the full-size run.
#
# **Predict, then drag.** At a week, a user has only a few posts. Which method will suffer most?

# %%
stream = sl.datasets.simulate_users(80, 6000, 4, n_months=12)
lengths = rq2.PERIODS[:4]
methods = ["LDA", "GSDMM", "UCIT published", DEFAULT]
budget = rivals.Budget(sweeps=30, validation_periods=1, test_periods=4)
live = pd.concat(
    rivals.run_benchmark({0: stream}, name, length, ("hellinger",), budget).assign(window=length)
    for length in lengths
    for name in methods
)
shown = [name.replace("published", "ψ") for name in methods]
full_size = results.query("data == 'simulated'")
panels = {"Live, one seed": live, f"{describe_origin(full_size)}, full size": full_size}


def draw_scores(length="month", panels=panels):
    figure, axes = plt.subplots(1, 2, figsize=(8.5, 3), sharey=True)
    for ax, (title, runs) in zip(axes, panels.items(), strict=True):
        nmi = runs[runs["window"] == length].groupby("method")["nmi"].mean().reindex(shown)
        ax.bar_label(ax.bar(shown, nmi, color=list(map(sl.plots.color, shown))), fmt="%.2f")
        ax.set(title=f"{title}, by {length}", xlabel="method", ylabel="NMI", ylim=(0, 1.05))
    return figure


sl.widgets.explore(draw_scores, length=lengths)

# %%
by_length = live.pivot_table("nmi", "method", "window", sort=False).loc[shown]
loss = by_length.max(axis=1) - by_length.iloc[:, 0]
claim(loss.idxmax() == "UCIT ψ", "the published UCIT suffers most from a short period")
say("*Live: the left-hand panel's NMI at every length.*")
by_length.round(2)

# %% [markdown]
# The published UCIT suffers most, in spite of its priors. As chapter 7 found, it learns to forget,
# so it has little but the current period to go on. The static models are fitted on three periods at
# a time.
#
# ## Figure 2, rerun
#
# The protocol is that of chapter 7, under the Hellinger distance, with each method tuned anew at
# each length. Validation and test need a period each, which limits what the streams allow:
#
# - The simulated stream lasts one year, so it stops at a half-year. So does "senate, 2021, capped",
#   which keeps 20 posts per senator and month.
# - A quiet senator writes less than one post a week, so that stream starts at a month. It ends in
#   March 2022, so its last half-year and its last year are incomplete, and scores by year rest on
#   two periods.
# - `acl` is dated by the year and `spain` lasts a month, so chapter 7 has their one length.
#
# At most 14 evenly spaced periods are scored. The months of the simulated stream and quiet `senate`
# are chapter 7's own runs, and the other points are means of three seeds. To keep the figure
# readable, the baselines make one grey band.

# %%
runs = results.assign(length=results["window"].map(rq2.PERIODS.index))
say(f"*{describe_origin(results)}: the measures by period length. Coloured bands span the seeds.*")
plot_curve_grid(runs, "length", "period", [*VARIANTS, "TF-IDF + LSA", DEFAULT], ticks=rq2.PERIODS)
plt.show()

# %%
nmi = runs.pivot_table("nmi", ["data", "length"], "method").loc[results["data"].unique()]
summary = nmi[VARIANTS].assign(**{"best baseline": nmi[BASELINES].max(axis=1)})
summary = summary.join(nmi[["TF-IDF + LSA", DEFAULT]])
say(f"*{describe_origin(results)}: the NMI behind the last column of panels.*")
summary.rename(index=dict(enumerate(rq2.PERIODS)), level="length").round(2)

# %% tags=["prose", "raises-exception"]
# What the curves show
published = summary[VARIANTS]
gap = (summary["best baseline"] - published.max(axis=1)).groupby("data", sort=False)
closing = [f"from {g.iloc[0]:z.2f} to {g.iloc[-1]:z.2f} on {data}" for data, g in gap]
widest = (published.max(axis=1) - published.min(axis=1)).idxmax()
by_variant = listed(f"{score:.2f} for {name}" for name, score in published.loc[widest].items())
ranges = (summary.groupby("data").max() - summary.groupby("data").min()).max()
say(f"""
    Longer periods help the published UCIT, as in the paper, but it comes from below. Between the
    shortest period and the longest, the gap from its best variant up to the best baseline goes
    {"; ".join(closing)}. The three variants differ most on {widest[0]}, by
    {rq2.PERIODS[widest[1]]}, where the NMI is {by_variant}.

    The length matters far less to a method with a long memory. On one stream it moves the NMI of
    {listed(f"{name} by up to {ranges[name]:.2f}" for name in ["UCIT ψ", "TF-IDF + LSA", DEFAULT])}.
""")
claim(gap.first() > 0, "the published UCIT comes from below")
claim(ranges[["TF-IDF + LSA", DEFAULT]] < ranges["UCIT ψ"] / 2, "length matters less with memory")
is_close = summary["best baseline"] - published.min(axis=1) < 0.1
enough = {data: rq2.PERIODS[length] for data, length in is_close.index[is_close][::-1]}
expected = {"senate, 2021, capped": "month", "simulated": "quarter"}
claim(enough == expected, "the senators need a month, and the simulated users a quarter")

# %% [markdown]
# ## What held

# %%
say(f"{verdicts.RULE}\n\n*{describe_origin(results)}: the claims of RQ2.*")
format_verdict_table(verdicts.judge_study("rq2", results))

# %% [markdown]
# ## Recap
#
# A longer period trades variance for bias. The published UCIT keeps little of the past, so each
# period must hold enough posts by itself. That took a month for the senators and a quarter on the
# simulated stream, and for the quiet senators not even a year was enough. A model with a long
# memory lets you choose the period for the changes that you want to see.
#
# ## Exercises
#
# **1.** Find the $w$ that minimises (8.1), for the `p`, `m` and `v` above. If users write eight
# times as much, by what factor should the period shrink?

# %%
best_weeks = ...
factor = ...  # the old best period over the new
check("8.1", [best_weeks, factor], show_solution=False)

# %% [markdown]
# **2.** In an average week, what fraction of the live stream's users write nothing at all? And in
# an average quarter?

# %%
n_users = stream.posts["user"].nunique()
silent_week = ...  # stream.by_period("week") gives the start and the stream of each week
silent_quarter = ...
check("8.2", [silent_week, silent_quarter], tolerance=0.03, show_solution=False)

# %% [markdown]
# ## References
#
# - Gama, J., Žliobaitė, I., Bifet, A., Pechenizkiy, M. and Bouchachia, A. (2014). A survey on
#   concept drift adaptation. *ACM Computing Surveys* 46(4), article 44.
# - Geman, S., Bienenstock, E. and Doursat, R. (1992). Neural networks and the bias/variance
#   dilemma. *Neural Computation* 4(1), 1–58.
# - Liang, S., Ren, Z., Yilmaz, E. and Kanoulas, E. *Collaborative User Clustering for Short Text
#   Streams.*

# %% [markdown]
# [← 7. UCIT against its baselines](07_rq1_baselines.ipynb) ·
# [Contents](00_start_here.ipynb#Contents) · [9. What followees add →](09_rq3_followees.ipynb)

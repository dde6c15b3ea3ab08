# %% [markdown]
# # 9. What followees add
#
# Followees are UCIT's one new ingredient, and $\lambda$ is their weight. **How much do they help,
# and where does the help come from?** This is the paper's RQ3. Its Figure 3 has scores that rise
# with $\lambda$ up to 0.6. We rerun it, and then ask two things that the paper does not: which of
# the two uses of $\lambda$ matters, and whether a randomly permuted graph would help as well.
#
# Prerequisites: [chapter 7](07_rq1_baselines.ipynb). Run time: about 15 s.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import streamlab as sl
import studies
from course import check, claim, listed, say
from figures.comparisons import (
    MEASURE_LABELS,
    format_verdict_table,
    plot_curve_grid,
    plot_curves,
    plot_lambda_heatmaps,
    plot_user_projection,
)
from studies import describe_origin, protocol, rivals, rq3, streams, verdicts

sl.plots.use_style()

# %% [markdown]
# Each result below is marked **live** or **stored**. Set `RERUN = True` to compute the stored ones
# again on your own machine. An interrupted rerun resumes where it stopped. A stream that cannot be
# downloaded keeps its stored rows, and the captions say so.

# %%
RERUN = False
results = studies.tables("rq3", rerun=RERUN)

# %% [markdown]
# ## Why followees should help
#
# Put two groups at $-1$ and $+1$ on a line. We observe each user's position with noise of standard
# deviation $\sigma$. A user has $n$ followees, each from their own group with probability $h$, the
# graph's **homophily** (McPherson and others, 2001). Mix a user's position with their followees'
# mean, as Eq. 8 does. For the group at $+1$, the mixture has
#
# $$
# \text{mean} = 1 - \lambda + \lambda\, (2h - 1), \qquad
# \text{variance} = (1 - \lambda)^2 \sigma^2 + \lambda^2\, \frac{\sigma^2 + 4h(1 - h)}{n}. \tag{9.1}
# $$
#
# Followees from the wrong group bias the mean towards the decision boundary at zero, while
# averaging reduces the variance. The groups are easiest to separate when the mean is the most
# standard deviations from zero, that is, when the **signal-to-noise ratio** is highest.


# %%
def compute_moments(lam, h, n, sigma):
    mean = 1 - lam + lam * (2 * h - 1)
    return mean, (1 - lam) ** 2 * sigma**2 + lam**2 * (sigma**2 + 4 * h * (1 - h)) / n


rng = np.random.default_rng(0)
grid = np.linspace(0, 1, 101)
sigma = 2
n = 10
_, ax = plt.subplots(figsize=(6.5, 2.8))
for h in (0.9, 0.7, 0.5):
    mean, variance = compute_moments(grid, h, n, sigma)
    ax.plot(grid, mean / np.sqrt(variance), label=f"h = {h}")

    followees = rng.choice([1, -1], (50_000, n), p=[h, 1 - h]) + rng.normal(0, sigma, (50_000, n))
    mixed = 0.4 * rng.normal(1, sigma, 50_000) + 0.6 * followees.mean(axis=1)
    expected = compute_moments(0.6, h, n, sigma)
    is_close = np.allclose([mixed.mean(), mixed.var()], expected, 0.05, 0.02 * sigma)
    assert is_close, "compute_moments must follow (9.1), for the mixture that is simulated here"
ax.set(xlabel="λ", ylabel="signal-to-noise ratio")
ax.legend()
plt.show()

# %% [markdown]
# With ten followees, most from the user's own group, the best $\lambda$ is high, but below 1. At
# $h = 0.5$ the graph is random, and any $\lambda$ above 0 does harm. So a curve that rises and then
# falls is what real information in the graph looks like.
#
# ## Try it
#
# We refit the published UCIT at six values of $\lambda$ on the first four months of the simulated
# stream. The map shows the last month, coloured by true group, under the Hellinger distance.
#
# **Predict, then drag.** At $\lambda = 0$ the model is UCT, which knows nothing of followees. At
# $\lambda = 1$ it knows nothing else. At which end are the groups more blurred?

# %%
stream, period = streams.load_small_streams("simulated")["simulated"]
frames = {}
scores = {}
for lam in rivals.WEIGHTS:
    model = rivals.make_model("UCIT published", period, 0, lam=lam, distance="hellinger")
    last = model.fit(stream).periods_[-1]
    frames[lam] = protocol.select_labelled(model.points(last), stream, last)
    scores[lam] = protocol.score_period(model, stream, last, seed=0)["nmi"]
full = rq3.select_lambda_curves(results).query("distance == 'hellinger'")


def draw_map(lam=0.6, frames=frames, scores=scores, full=full):
    simulated = full.query("data == 'simulated'")
    figure, (left, right) = plt.subplots(1, 2, figsize=(8.5, 3.4))
    plot_user_projection(left, *frames[lam])
    left.set_title(f"Live, at λ = {lam}: NMI {scores[lam]:.2f}")
    plot_curves(right, simulated, "mix", "nmi", ["UCIT ψ"])
    right.plot(pd.Series(scores), "s:", color=sl.plots.INK)
    labels = [f"{describe_origin(simulated)}, full size", "Live"]
    right.legend(right.lines, labels, loc="lower right")
    right.axvline(lam, color=sl.plots.GREY, zorder=0)
    right.set(xlabel="λ", ylabel="NMI", ylim=(0, 1))
    return figure


sl.widgets.explore(draw_map, lam=list(frames))
nmi = full.pivot_table("nmi", "mix", ["method", "data"], sort=False).sort_index()
first, *between, final = scores.values()
claim(max(between) > max(first, final) + 0.1, "both ends are poor")
claim(nmi["UCIT ψ", "simulated"].idxmin() == 1, "the followees alone are the worse")
claim(nmi["UCIT ψ", "simulated"].idxmax() <= 0.4, "the curve peaks early")

# %% [markdown]
# Both ends are poor, and in the full-size run the followees alone are the worse. The curve rises
# and falls as (9.1) predicts, but peaks early. Fewer than half of a simulated user's followees are
# from their own group (exercise 2), and in (9.1) a lower homophily means a lower best $\lambda$.
#
# ## Figure 3, rerun
#
# Each point is a fresh fit at that $\lambda$, scored on the test periods under the Hellinger
# distance. GSDMM (Yin and Wang, 2014) mixes in its followees' mean by (7.1). To save time, full
# `senate` gives way to its year 2021, capped at 20 posts per senator and month.

# %%
say(f"*{describe_origin(full)}: the four measures by λ. Bands span three seeds.*")
plot_curve_grid(full, "mix", "λ", ["UCIT ψ", "UCIT avg", "GSDMM"])
plt.show()

# %% tags=["prose", "raises-exception"]
# What the curves show
psi = (
    full.query("method == 'UCIT ψ'").groupby(["data", "mix"], sort=False)[protocol.MEASURES].mean()
)
peaks = psi.groupby("data", sort=False).idxmax().map(lambda key: key[1])
uct = nmi["UCIT ψ"].iloc[0]
top = nmi["UCIT ψ"].max()
rises = [
    f"from {uct[d]:.2f} to {top[d]:.2f} on {d} (at λ = {peaks['nmi'][d]:g})" for d in uct.index
]
on_acl = [f"{MEASURE_LABELS[measure]} at {peak:g}" for measure, peak in peaks.loc["acl"].items()]
beaten = top.index[nmi["GSDMM"].max()[top.index] > top + 0.01]
say(f"""
    **The paper's main idea holds**: followees help on every stream. They take the NMI of UCIT ψ
    {"; ".join(rises)}. So no λ rescues the model for quiet senators. The measures need not agree on
    the best λ. On `acl` the peaks are {listed(on_acl)}.

    The order of the methods does not hold. The inferred ψ is never more than
    {max((nmi["UCIT ψ"] - nmi["UCIT avg"]).max(axis=None), 0):.2f} ahead of the plain average, and
    with each at its best λ, GSDMM is ahead of UCIT ψ on {len(beaten)} of the {len(top)} streams.
""")
claim(top > uct, "followees help on every stream")
claim(top["quiet senate"] < 0.2, "no λ rescues the model for quiet senators")
claim(len(beaten) > len(top) / 2, "the order of the methods does not hold")

# %% [markdown]
# ## Two λs in one
#
# $\lambda$ acts twice. In the sampler (Eq. 5) it lets the followees' topics influence a user's
# biterms. In Eq. 8 it mixes $\psi$ into the vector that is clustered. Figure 3 moves both at once,
# along the diagonal of the squares below. With `psi_weight` we can vary them separately, in a
# **factorial design**.

# %%
squares = results.query("method == 'UCIT ψ' and distance == 'hellinger'")
say(f"*{describe_origin(squares)}: the NMI of UCIT ψ, with the two λs varied separately.*")
plot_lambda_heatmaps(squares.query("graph == 'real'"))
plt.show()

# %% tags=["prose", "raises-exception"]
# What the squares show
cells = squares.query("graph == 'real'").pivot_table("nmi", ["lam", "mix"], "data", sort=False)
cells = cells.drop(columns="quiet senate")
senate = cells["senate, 2021, capped"]
up, right = (cells.xs(0, level=fixed).max() - cells.loc[0, 0] for fixed in ("mix", "lam"))
say(f"""
    Start from UCT, at the lower left of a square, and leave aside quiet `senate`, where all is near
    zero. Going up adds followees to the sampler alone, which leads linked users to choose the same
    topics for the same words. Going right adds them to Eq. 8 alone, which averages noise away.
    Either step helps by itself. At best, up and right gain
    {"; ".join(f"{up[data]:.2f} and {right[data]:.2f} on {data}" for data in cells)}. Both at their
    maximum can fail: for the senators, the upper right corner falls to {senate[1, 1]:.2f}, though
    its neighbouring corners have {senate[1, 0]:.2f} and {senate[0, 1]:.2f}.
""")
claim(senate[1, 1] < min(senate[1, 0], senate[0, 1]) / 2, "both at their maximum can fail")
claim(np.minimum(up, right) > 0.02, "either step helps by itself")

# %% [markdown]
# ## A negative control
#
# Now we randomly permute the users over the nodes of the graph. A **negative control** such as this
# keeps everything but the supposed cause. The graph's structure is the same, but who follows whom
# has nothing to do with the groups. By (9.1) this can only do harm, so any gain over $\lambda = 0$
# is not knowledge from followees.

# %%
tied = squares.query("lam == mix and lam in (0, 0.6)")
case = np.where(tied["lam"] == 0, "λ = 0", tied["graph"] + " graph, λ = 0.6")
control = tied.assign(case=case).pivot_table("nmi", "data", "case", sort=False)
harm = control["λ = 0"] - control["shuffled graph, λ = 0.6"]
claim(harm > -0.01, "a shuffled graph gains nothing")
claim(harm.max() > 0.05, "a shuffled graph can do real harm")
say(f"*{describe_origin(tied)}: NMI of UCIT ψ with no graph, the real one and a shuffled one.*")
control.round(2)

# %% [markdown]
# A shuffled graph gains nothing on any stream, and where the text alone had found something, it
# does harm. So the gain does come from who follows whom, and a poor graph is a real risk.
# [Chapter 17](17_beyond_ucit.ipynb) shows how the default `UCIT()` guards against one.
#
# ## What held

# %%
say(f"{verdicts.RULE}\n\n*{describe_origin(results)}: the claims of RQ3.*")
format_verdict_table(verdicts.judge_study("rq3", results))

# %% [markdown]
# ## Recap
#
# Followees trade variance for bias, so the best $\lambda$ lies between the ends and depends on the
# graph. They help both in the sampler and in the final mixture, and a shuffled graph shows that the
# help is real. Inferring $\psi$ gained nothing over averaging the followees' interests.
#
# ## Exercises
#
# **1.** Two independent estimates are best combined with weights in proportion to mean / variance,
# a form of **inverse-variance weighting**. Use that to find the best $\lambda$ in (9.1), and work
# it out for $n = 3$ and $n = 50$ at $h = 0.7$.

# %%
with_3 = ...
with_50 = ...
check("9.1", [with_3, with_50], tolerance=0.02, show_solution=False)

# %% [markdown]
# **2.** Measure the homophily of the live stream, and of its shuffled graph. What should the second
# be close to?

# %%
group = stream.labels_at(last)  # by user
graphs = stream.follows, streams.shuffle_graph(stream, seed=0).follows  # follower, followee
real = ...
shuffled = ...
check("9.2", [real, shuffled], tolerance=0.03, show_solution=False)

# %% [markdown]
# ## References
#
# - Liang, S., Ren, Z., Yilmaz, E. and Kanoulas, E. *Collaborative User Clustering for Short Text
#   Streams.*
# - McPherson, M., Smith-Lovin, L. and Cook, J. M. (2001). Birds of a feather: homophily in social
#   networks. *Annual Review of Sociology* 27, 415–444.
# - Yin, J. and Wang, J. (2014). A Dirichlet multinomial mixture model-based approach for short text
#   clustering. *KDD*, 233–242.

# %% [markdown]
# [← 8. The length of a period](08_rq2_period_length.ipynb) ·
# [Contents](00_start_here.ipynb#Contents) · [10. Topics →](10_rq4_rq5_topics.ipynb)

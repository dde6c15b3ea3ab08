# %% [markdown]
# # 12. Bursts: Kleinberg's automaton
#
# Chapter 11 ignored time. But when a typhoon makes landfall, the word *typhoon* is suddenly
# everywhere, and two weeks later it is gone. **When exactly does a term become more frequent, and
# by how much?** This is **burst detection**. We want an answer for every term in the vocabulary,
# with no threshold set by eye.
#
# Prerequisites: chapter 11's streams and windows, and the binomial distribution. Run time: about
# 10 s.

# %%
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import binom

import figures.cbtc as charts
import streamlab as sl
from course import check, claim, listed, say
from streamlab import cbtc
from studies.cbtc_streams import build_documents
from studies.streams import load, load_running_example

sl.plots.use_style()

# %% [markdown]
# ## Two rates for one term
#
# Follow one term $j$ through $T = 10$ windows. Window $t$ has $N_t$ documents, of which $n_{tj}$
# contain the term. (The slides write $|s_t|$ and $|s_{tj}|$.) We index windows from 0, as the code
# does.

# %%
counts = np.array([2, 2, 2, 2, 2, 2, 8, 8, 8, 2])
totals = np.full(len(counts), 100)

# %% [markdown]
# Anyone would say that something happened in windows 6 to 8. Kleinberg (2002) says it with an
# **automaton** that is in one of two hidden states in each window, as in a **hidden Markov model**.
# In the **base state** 0, each document uses the term with the probability that it has over the
# whole stream. In the **burst state** 1, that probability is $s$ times higher:
#
# $$p_0 = \frac{\sum_t n_{tj}}{\sum_t N_t}, \qquad p_1 = s \, p_0. \tag{12.1}$$
#
# The slides call this **rate ratio** $\alpha$. Since $p_1$ is a probability, we cap it just
# below 1.

# %% tags=["nbval-check-output"]
s = 2
gamma = 1
p0 = counts.sum() / totals.sum()
rates = [p0, min(s * p0, 0.9999)]
print(f"p0 = {rates[0]:.3f}, p1 = {rates[1]:.3f}")

# %% [markdown]
# ## The cost of a window
#
# In state $i$ the count is binomial. Its **negative log-likelihood** is the **emission cost**,
# which is small when the state explains the count well:
#
# $$\sigma(i, n_{tj}, N_t) = -\ln \left[ \binom{N_t}{n_{tj}} \,
# p_i^{n_{tj}} (1 - p_i)^{N_t - n_{tj}} \right]. \tag{12.2}$$


# %%
def compute_emission_cost(p, count, total):
    return -binom.logpmf(count, total, p)


sigma = np.column_stack([compute_emission_cost(p, counts, totals) for p in rates])
saving = sigma[:, 0] - sigma[:, 1]
claim(np.isclose(saving.max(), 1.84, atol=0.005), "a count of 8 saves 1.84")
pd.DataFrame({"σ(0)": sigma[:, 0], "σ(1)": sigma[:, 1], "saved by state 1": saving}).T.round(3)

# %% [markdown]
# A count of 2 is cheaper in the base state. A count of 8 is cheaper in the burst state, by 1.84.
#
# ## The transition cost
#
# The slides ask for the state sequence $q = (q_0, \dots, q_{T-1})$ of least cost, and (12.2) is
# the only cost that they print. Taken at their word, we would pick the cheaper state in each
# window. Try that on a term with no burst at all: its rate is 3% for 200 windows.

# %%
null_totals = np.full(200, 100)
null_counts = np.random.default_rng(0).binomial(null_totals, 0.03)
null_rate = null_counts.sum() / null_totals.sum()
base_cost = compute_emission_cost(null_rate, null_counts, null_totals)
is_flagged = compute_emission_cost(s * null_rate, null_counts, null_totals) < base_cost
claim(is_flagged.sum() > 20, "sampling variation alone would give many bursts")
print(f"{is_flagged.sum()} of 200 windows are put in the burst state")

# %% [markdown]
# Those are all **false positives**, caused by sampling variation. The missing half of the model is
# a **transition cost** $\kappa$. The automaton starts in state 0. Going up costs
# $\kappa(0, 1) = \gamma \ln T$, and staying or coming down is free:
#
# $$\mathit{cost}(q) = \sum_t \big[\, \sigma(q_t, n_{tj}, N_t) + \kappa(q_{t-1}, q_t) \,\big],
# \qquad q_{-1} = 0. \tag{12.3}$$
#
# The transition cost acts as a prior that favors few bursts. A longer stream has more windows in
# which to find a false positive, which is why it grows with $T$. A **burst** is a run of state 1 in
# the least-cost sequence. Ten windows allow only $2^{10}$ sequences, so we can enumerate them.

# %% tags=["nbval-check-output"]
kappa = np.array([[0, gamma * np.log(len(counts))], [0, 0]])  # kappa[from, to]


def compute_path_cost(states):
    previous_states = (0, *states[:-1])
    return sigma[range(len(states)), states].sum() + kappa[previous_states, states].sum()


best_path = min(product([0, 1], repeat=len(counts)), key=compute_path_cost)
print(f"{best_path} costs {compute_path_cost(best_path):.2f}")
print(f"staying in state 0 costs {compute_path_cost((0,) * len(counts)):.2f}")
claim(saving.max() < kappa[0, 1] < saving.clip(0).sum(), "only several windows together pay")

# %% [markdown]
# The transition costs $\ln 10 = 2.30$. No single window saves that much, but the three together do.
#
# ## The trellis
#
# A year of days allows $2^{365}$ sequences, so we need a better way. Notice that the cost after
# window $t$ depends only on the state at $t$, not on how we got there: the **Markov property**. So
# of all the ways to reach state $i$ at window $t$, only the cheapest can be part of the answer.
# Call its cost $C_t(i)$. It extends one of just two earlier paths:
#
# $$C_t(i) = \sigma(i, n_{tj}, N_t) + \min_{h \in \{0, 1\}}
# \big[\, C_{t-1}(h) + \kappa(h, i) \,\big]. \tag{12.4}$$
#
# Fill in $C$ from left to right, storing the best $h$ as a **backpointer**. Then start from the
# cheaper final state and follow the backpointers. This **dynamic program** is the **Viterbi
# algorithm** (Viterbi 1967), and the table is its **trellis**.


# %%
def run_viterbi(sigma, kappa):
    costs = np.zeros(sigma.shape)
    backpointers = np.zeros(sigma.shape, int)
    previous_costs = np.array([0, np.inf])  # the automaton starts in state 0
    for t in range(len(sigma)):
        candidates = previous_costs[:, None] + kappa
        backpointers[t] = candidates.argmin(axis=0)
        costs[t] = sigma[t] + candidates.min(axis=0)
        previous_costs = costs[t]
    path = [costs[-1].argmin()]
    for t in range(len(sigma) - 1, 0, -1):
        path.insert(0, backpointers[t, path[0]])
    return costs, backpointers, path


# %%
costs, backpointers, path = run_viterbi(sigma, kappa)
assert np.isclose(compute_path_cost(tuple(path)), compute_path_cost(best_path)), (
    "The path costs more than the enumerated one: check run_viterbi against (12.4)."
)
expected_costs = [10.979, 15.845, 14.755, 15.220, 18.531, 17.159]
claim(costs[5:8].round(3).ravel().tolist() == expected_costs, "the costs are those given below")
figure = charts.plot_trellis(counts, costs, backpointers, path)

# %% [markdown]
# Each box holds $C_t(i)$, and the line to its left is its backpointer. Work through the transition
# by hand, with the emission costs from the table above.
#
# - **Window 6, base state:** $10.979 + 3.776 = 14.755$.
# - **Window 6, burst state:** coming from state 0 costs $10.979 + 2.303$, less than the 15.845 of
#   being in state 1 already. Adding the emission cost 1.939 gives 15.22. State 0 is still cheaper.
# - **Window 7, burst state:** staying is free, so $15.22 + 1.939 = 17.159$. That beats the base
#   state's 18.531.
#
# The orange path, traced back from the end, goes through the *more expensive* box of window 6. We
# learn that the burst began there only from what came later.
#
# ## The weight of a burst
#
# A burst over windows $t_1$ to $t_2$ is as strong as the emission cost that it saves. That is its
# **weight**:
#
# $$w_j^{[t_1, t_2]} = \sum_{t = t_1}^{t_2}
# \big( \sigma(0, n_{tj}, N_t) - \sigma(1, n_{tj}, N_t) \big). \tag{12.5}$$
#
# This is a **log-likelihood ratio**: the counts are $e^w$ times more likely with the burst than
# without it.

# %% tags=["nbval-check-output"]
weight = saving[np.array(path) == 1].sum()
toy_bursts = sl.detect_bursts(counts, totals, s=s, gamma=gamma)
assert np.isclose(toy_bursts["weight"].sum(), weight, rtol=1e-4), (
    "The weight differs from the package's: rerun the cells above, so that all use one s and gamma."
)
claim(np.isclose(weight, 5.5121, atol=1e-4), "the burst is three windows at 1.84 each")
toy_bursts.round(2)

# %% [markdown]
# The package agrees: three windows at 1.84 each. And what of the term with no burst? With
# $\gamma = 0$ we have the emission cost alone, and with $\gamma = 1$ the transition cost is back.

# %% tags=["nbval-check-output"]
false_positives = {g: len(sl.detect_bursts(null_counts, null_totals, 2, g)) for g in (0, 1)}
claim(false_positives[0] > 15 and false_positives[1] <= 1, "γ = 1 stops the false positives")
print(f"bursts at γ = 0: {false_positives[0]}; at γ = 1: {false_positives[1]}")

# %% [markdown]
# ## A whole stream's bursts
#
# Back to the stream of chapter 11, in daily windows. `count_posts_by_window` gives $n_{tj}$ and
# $N_t$, and `detect_bursts` runs one automaton for each term. A term with at least one burst is a
# **bursty term**; there are $B$ of them. The slides give no values for $s$ and $\gamma$. On whole
# streams we use $s = 4$ and $\gamma = 1$ throughout, and chapter 16 says how we chose them.

# %%
name, stream = load_running_example()
docs = build_documents(stream, "day")
daily_counts, daily_totals = cbtc.count_posts_by_window(docs.counts, docs.windows)
bursts = sl.detect_bursts(daily_counts, daily_totals, s=4, gamma=1)
print(f"{name}: {bursts['term'].nunique():,} of {len(docs.words):,} terms are bursty")

figure, (top, bottom) = plt.subplots(2, sharex=True, figsize=(9, 6), height_ratios=[1, 2.3])
charts.plot_stream(docs, top, legend=True)
ax = charts.plot_burst_spans(docs, bursts.nlargest(24, "weight"), bottom)

# %% [markdown]
# The upper panel shows the true events, which the automaton never saw. The lower one shows the 24
# bursts of largest weight. They line up under the events, and tell what those were about. Notice
# too that several bursts often start together. Chapter 14 is built on that.
#
# ## Window size, s and γ
#
# Three **hyperparameters** decide what counts as a burst. The **window size** is the time
# resolution, $s$ is how steep a rise must be, and $\gamma$ is how much evidence it needs. Below,
# bursts are shaded. The line is the count $p_0 N_t$ that the base state expects.
#
# **Predict before you drag.** Will hourly windows find more bursty terms than daily ones, or fewer?
# And how will their shading change with no transition cost, at $\gamma = 0$?

# %%
docs_by_window = {window: build_documents(stream, window) for window in ("hour", "day", "week")}
counts_by_window = {
    window: cbtc.count_posts_by_window(d.counts, d.windows) for window, d in docs_by_window.items()
}
top_words = list(docs.words[bursts.sort_values("weight")["term"][::-1].unique()[:3]])
shown_words = ["typhoon", "crash", "help"] if name == "crisis" else top_words


def detect_in_windows(window, s, gamma):
    window_counts, window_totals = counts_by_window[window]
    return sl.detect_bursts(window_counts, window_totals, s, gamma)


def draw_bursts(window="day", s=4, gamma=1):
    shaded = detect_in_windows(window, s, gamma)
    return charts.plot_word_bursts(docs_by_window[window], window, shaded, shown_words)


sl.widgets.explore(draw_bursts, window=list(docs_by_window), s=[1.5, 2, 4, 8], gamma=[0, 1, 4])

# %% tags=["prose", "raises-exception"]
# What the slider shows
shown_indices = [list(docs.words).index(word) for word in shown_words]
shown_bursts = bursts[bursts["term"].isin(shown_indices)]
durations = docs.dates[shown_bursts["end"]] - docs.dates[shown_bursts["start"]]
widest = next(shown_bursts.iloc[[durations.argmax()]].itertuples())
span = slice(widest.start, widest.end + 1)
span_rate = daily_counts[span, [widest.term]].sum() / daily_totals[span].sum()
overall_rate = daily_counts[:, [widest.term]].sum() / daily_totals.sum()
span_fraction = daily_totals[span].sum() / daily_totals.sum()
explanation = (
    "That stretch is nearly empty, so its bars are hard to see. A window with few documents costs "
    "little in either state, and so a burst runs on through it."
    if span_fraction < 0.05
    else "Its bars stand above the line accordingly."
)
bursty_counts = {w: detect_in_windows(w, 4, 1)["term"].nunique() for w in ("hour", "day")}
hourly = {g: detect_in_windows("hour", 4, g)["term"].isin(shown_indices).sum() for g in (0, 1)}
say(f"""
    A burst is a high *rate*, not a high count: a busy window raises both the bars and the line.
    Where the sliders start, the widest burst is one of *{docs.words[widest.term]}*. Its
    {durations.max() // np.timedelta64(1, "D") + 1} days hold {daily_totals[span].sum():,} documents
    ({span_fraction:.0%} of the stream), and {span_rate:.0%} of those contain the term, against
    {overall_rate:.0%} overall. {explanation} The measure of a burst is its weight, not its width:
    this one has {widest.weight:.0f}, and the largest weight of these three terms is
    {shown_bursts["weight"].max():.0f}.

    At $s = 4$ and $\\gamma = 1$, hours give {bursty_counts["hour"]:,} bursty terms and days
    {bursty_counts["day"]:,}. By the hour, {listed(shown_words, "*{}*")} have {hourly[1]} bursts
    between them. At $\\gamma = 0$ they have {hourly[0]}, since returning to the burst state after a
    lull is now free.
""")
claim(hourly[0] > hourly[1], "bursts fragment with no transition cost")

# %% [markdown]
# The table counts the bursty terms at each window size, for $s = 4$.

# %%
B = pd.DataFrame(
    {
        window: {g: detect_in_windows(window, 4, g)["term"].nunique() for g in (0.5, 1, 2, 4)}
        for window in docs_by_window
    }
).rename_axis(index="γ", columns="window")
claim(B.diff().dropna() <= 0, "a higher γ never adds a bursty term")
B

# %% [markdown]
# A higher $\gamma$ never adds a bursty term. The window size has no such rule, because it is a
# trade-off. Short windows time an event exactly, but $T$ is large and so is $\gamma \ln T$. Long
# windows have a low transition cost, but they dilute a brief rise and merge neighboring events.
#
# ## Where it fails
#
# The automaton sees only *changes* in a term's *relative* frequency. Permuting the timestamps
# removes every real burst, and so shows what it finds under the **null hypothesis**.

# %%
source = "crisis, late 2013" if name == "crisis" else "simulated news"
null_bursts = build_documents(load(f"{source}, shuffled")).detect_bursts(s=4, gamma=1)
claim(len(null_bursts) < len(bursts) / 3, "there are few false positives")
claim(null_bursts["weight"].max() < bursts["weight"].max() / 5, "false positives have low weight")
weights = pd.concat({"real times": bursts["weight"], "permuted times": null_bursts["weight"]})
summary = weights.groupby(level=0, sort=False)
summary.agg(bursts="size", median_weight="median", max_weight="max").round(1)

# %% [markdown]
# - Among so many terms some are false positives (the **multiple testing** problem). None of them
#   has a large weight, but neither has the median real burst.
# - A topic that is discussed at a steady rate never bursts, however large it is.
# - $p_0$ comes from the whole stream and the path is traced from its end, so new documents can
#   change old bursts. This is **retrospective** detection, not **online** detection.
#
# ## Recap
#
# A term is in the base state or the burst state (12.1). Each window has an emission cost (12.2),
# and each move up a transition cost (12.3). The Viterbi algorithm finds the least-cost sequence in
# linear time (12.4), and a burst's weight is a log-likelihood ratio (12.5).
#
# ## Exercises
#
# **1.** A greedy decoder never looks ahead: in each window it takes the state that is cheaper just
# then, transition cost included. Which states does it choose in our ten windows?

# %%
greedy_path = [...]  # the state, 0 or 1, in each window
check("12.1", greedy_path, show_solution=False)

# %% [markdown]
# **2.** Above what $\gamma$ does the burst in our ten windows vanish?

# %%
critical_gamma = ...
check("12.2", critical_gamma, show_solution=False)

# %% [markdown]
# **3.** Show that the binomial coefficient in (12.2) never matters. Then find the weight of the
# same burst in a stream with ten times the documents, at the same rates.

# %%
tenfold_weight = ...
check("12.3", tenfold_weight, show_solution=False)

# %% [markdown]
# ## References
#
# - Kalogeratos, A., Zagorisios, P. and Likas, A. *Improving text stream clustering using term
#   burstiness and co-burstiness*. Slides.
# - Kleinberg, J. (2002). Bursty and hierarchical structure in streams. *Proceedings of KDD*,
#   91–101.
# - Viterbi, A. J. (1967). Error bounds for convolutional codes and an asymptotically optimum
#   decoding algorithm. *IEEE Transactions on Information Theory* 13(2), 260–269.
#
# [← 11. Spherical k-means](11_spherical_kmeans.ipynb) · [Contents](00_start_here.ipynb#Contents) ·
# [13. Representations →](13_representations.ipynb)

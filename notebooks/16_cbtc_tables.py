# %% [markdown]
# # 16. The slides' tables, rerun
#
# The slides report that CBTC beats random initialization on five data sets, by 0.18 to 0.23 NMI on
# newsgroups. **Does that hold when we run it ourselves?** And if it does, is it really time that
# helps, and is CBTC better than what an analyst would try first?
#
# Prerequisites: chapters 11 to 15. Run time: about 10 s.

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import figures.cbtc as charts
import streamlab as sl
import studies
from course import check, claim, listed, say
from figures.comparisons import format_verdict_table
from streamlab import cbtc
from studies import cbtc_results, cbtc_tables, published, streams, verdicts
from studies.cbtc_streams import build_documents, make_headlines
from studies.streams import DATED, GENERATED

sl.plots.use_style()

# %% [markdown]
# Each result below is marked **live** or **stored**. Set `RERUN = True` to compute the stored ones
# again on your own machine. If you interrupt that, it resumes where it stopped. A stream that
# cannot be downloaded keeps its stored rows, and each caption says so.

# %%
RERUN = False
results = studies.tables("cbtc_tables", rerun=RERUN)
real_streams = list(cbtc_results.SLIDES_DATA_SET)
scores = results["scores"].query("data in @real_streams")


def show_caption(rows, text):
    say(f"*{studies.describe_origin(rows)}: {text}.*")


# %% [markdown]
# ## The streams
#
# We cannot have the slides' exact data. They do not list the classes of D1 to D3, and we have
# neither D4 nor D5. So we compare patterns with them, and not decimals.
#
# | Slides | Our stream | What it is | Times |
# |---|---|---|---|
# | D1, D2: 20 Newsgroups | `newsgroups A`, `B` | Every other group, 100 posts of each | generated |
# | D3: Reuters-21578 | `reuters` | The ten largest topics, up to 100 stories each | generated |
# | D4: TDT5 | `tdt2` | News stories on 30 events of 1998, by week | real |
# | D5: Google News | `crisis`, late 2013 | Tweets on seven disasters, by day | real |
# | D5: Google News | `timelines`, 2011 | Dated updates on six stories, by week | real |
#
# `sl.datasets.describe(name)` gives each set's source and says who labelled it.
#
# ## How mixed is a stream?
#
# If each window held one class, the time alone would give the answer. If every window held all
# classes equally, time would be useless. The **temporal entropy** measures where a stream lies
# between the two. It is the entropy of the classes within a window, averaged over windows:
#
# $$H_S = \frac{1}{T} \sum_{t=1}^{T} \left[ - \sum_a \frac{n_{ta}}{N_t}
# \log_2 \frac{n_{ta}}{N_t} \right]. \tag{16.1}$$
#
# Window $t$ has $N_t$ documents, $n_{ta}$ of them from class $a$. We skip empty windows. Each
# day of our headlines is split three to one, which is $0.75 \log_2 (4/3) + 0.25 \log_2 4 = 0.81$.

# %% tags=["nbval-check-output"]
toy = build_documents(make_headlines())
proportions = pd.crosstab(toy.windows, toy.truth, normalize="index")
per_window = -(proportions * np.log2(proportions)).sum(axis=1)

expected = cbtc.compute_temporal_entropy(toy.truth, toy.windows)
assert np.allclose(per_window, expected), "Restore per_window to the bracket of (16.1)."
claim(np.isclose(per_window, 0.81, atol=0.005), "each day has an entropy of 0.81")
print(f"H_S = {per_window.mean():.2f} bits")

# %% [markdown]
# Read $2^{H_S}$, the **perplexity**, as the effective number of classes in a window. For ten
# classes, $H_S$ runs from 0 to $\log_2 10 = 3.32$.
#
# ## Generating a timeline
#
# The slides give D1 to D3 synthetic timestamps, and describe them only by this table.
#
# | Parameter | Published value | Our reading |
# |---|---|---|
# | $T$ | 30 | Thirty daily windows. |
# | Bursts per topic | 1 or 2 | Each class draws that many onsets, uniformly. |
# | Documents in bursts | 0.7 to 0.9 | That fraction follows an onset. The rest fall anywhere. |
# | $\lambda$ | 0.2 to 0.9 | The decay rate of a burst (unrelated to UCIT's $\lambda$). |
#
# A document in a burst follows its onset by a delay with a **truncated exponential** distribution:
#
# $$p(\text{delay}) \propto e^{-\lambda \cdot \text{delay}},
# \qquad 0 \le \text{delay} < T - \text{onset}. \tag{16.2}$$
#
# The days of a class are then sorted, so that its documents keep their original order.


# %%
def sample_class_days(n, rng, T=30):
    onsets = rng.integers(T, size=rng.choice([1, 2]))
    burst = rng.integers(len(onsets), size=round(rng.uniform(0.7, 0.9) * n))
    onset = onsets[burst]
    lam = rng.uniform(0.2, 0.9, len(onsets))[burst]
    quantile = rng.random(len(burst)) * (1 - np.exp(-lam * (T - onset)))
    delay = -np.log(1 - quantile) / lam  # inverse-CDF sampling
    return np.sort([*(onset + delay.astype(int)), *rng.integers(T, size=n - len(burst))])


post_count = 20
seed = 1
one_class = sl.Stream(pd.DataFrame({"text": ["word"] * post_count, "label": "topic"}))
times = sl.datasets.generate_timeline(one_class, random_state=seed).posts["time"]
days = sample_class_days(post_count, np.random.default_rng(seed))
claim(np.array_equal(days, times.dt.day - 1), "the package generates the same days")
days

# %% [markdown]
# Most of these documents fall in a few days. These times are generated from the classes, so any
# method that uses time is given part of the answer. That is **label leakage**, and we will need a
# control for it.
#
# We use three kinds of timeline. The *default* follows the table. A *mixed* one puts only 0.1 to
# 0.3 of each class in bursts. A *shuffled* one permutes the default's timestamps, so that they
# carry no information. Here are the available streams, with a color for each class. In a stream
# with many classes, such as `tdt2`, the colors repeat.

# %%
available = streams.filter_available("newsgroups A", "newsgroups A, mixed", "reuters", *DATED)
fallbacks = [] if len(available) > 1 else ["simulated news", "simulated news, shuffled"]
plotted = {
    name: (build_documents(streams.load(name), streams.get_window(name)), streams.get_window(name))
    for name in available + fallbacks
}
say("*Live: the documents of each class, window by window.*")
charts.plot_stream_panels(plotted)
plt.show()

# %% tags=["prose", "raises-exception"]
# What the streams look like
entropies = pd.Series(
    {
        name: cbtc.compute_temporal_entropy(d.truth, d.windows).mean()
        for name, (d, _) in plotted.items()
    }
)
say(f"""
    The lower $H_S$ is, the more each window is of one color. The purest stream here is
    "{entropies.idxmin()}", with about {2 ** entropies.min():.1f} classes per window.
    The most mixed is
    "{entropies.idxmax()}", with {2 ** entropies.max():.1f}.
""")

# %% [markdown]
# ## The data table
#
# $N$ counts the documents, and *balance* is the smallest class over the largest. $V$ is the size of
# the vocabulary, $T$ the number of windows with a document, and $B$ the number of bursty terms. The
# *spread* of $H_S$ is its standard deviation over windows. Generated streams show the mean of ten
# draws of posts and times.

# %%
data_rows = results["data"].query("data in @real_streams")
statistics = data_rows.groupby(["data", "timeline"]).mean(numeric_only=True).drop(columns="seed")
rows = {}
for data, slides_name in cbtc_results.SLIDES_DATA_SET.items():
    rows[slides_name, "published"] = published.CBTC_DATA.loc[slides_name]
    rows[slides_name, f"ours: {data}"] = statistics.loc[data, "default"]
    if data in GENERATED:
        rows[slides_name, f"ours: {data}, mixed"] = statistics.loc[data, "mixed"]

entropy = statistics["H_S"].unstack().loc[list(GENERATED)]
claim(np.isclose(entropy["default"], 2, atol=0.2), "the default timelines have H_S near 2.0")
claim(np.isclose(entropy["mixed"], 3, atol=0.1), "the mixed timelines match the slides' H_S")
slides_V = published.CBTC_DATA["V"][list(cbtc_results.SLIDES_DATA_SET.values())].to_numpy()
our_V = statistics["V"].unstack()["default"][real_streams]
claim(list(our_V.index[our_V < slides_V]) == ["timelines, 2011"], "only one vocabulary is smaller")
show_caption(data_rows, "our streams, below the slides' own")
integer_types = dict.fromkeys(["classes", "N", "V", "T", "B"], int)
pd.DataFrame(rows).T.round(2).round(dict.fromkeys(integer_types, 0)).astype(integer_types)

# %% [markdown]
# The published parameters, as we read them, give $H_S$ near 2.0 and not the published 3.03. That is
# four classes at a time and not eight, a much easier stream. The mixed timeline is there to match
# their entropy, so we report both. Our vocabularies differ too. Five are larger than the slides'
# (we do no stemming), and that of `timelines`, with its few short documents, is smaller. And one
# published entry does not add up: D4's 4,972 documents in 183 windows make 27.2 a window, not 23.8.
#
# ## The results table
#
# Every method is told the true $k$. The first eight columns are initializations of spherical
# k-means, named after the matrix that it runs on: TF-IDF ($X$) or the employed B-VSM ($XB$).
#
# - **average** and **best** are over 100 random restarts. We take *best* at its strictest: the top
#   score in each measure, an **oracle** choice that needs the labels.
# - **3k** and **2k** are `CBTC.published` with that $k'$.
# - **LSA + k-means** is a **baseline** that is not on the slides, and ignores time. It takes TF-IDF
#   with $1 + \ln tf$ for $tf$, reduces it to 100 dimensions by truncated SVD (**latent semantic
#   analysis**; Deerwester and others 1990), and takes the best of ten k-means runs by their own
#   objective.
# - **CBTC default** is this package's `CBTC(n_clusters=k)`, which chapter 18 explains. Like LSA it
#   builds its own vectors.
#
# The slides give no parameter values. We use $s = 4$, $\gamma = 1$, $p_{docs} = 0.8$ and
# $p_{terms} = 0.95$ everywhere. We began with $s = 2$, which gained little on `tdt2`. We then
# compared settings on seven **validation** streams (other newsgroup draws, other dates of `crisis`
# and `timelines`, Reuters with its real dates, and a simulation), and kept the best. Results for
# $s = 2$ are further down.

# %%
measure = "nmi"  # or "purity", or "f1"
show_caption(scores, f"{measure.upper()}, with the slides' figures on their own data below ours")
cbtc_results.build_results_table(scores, measure).map(lambda x: "" if np.isnan(x) else f"{x:.2f}")

# %% [markdown]
# Ours are means over ten seeds. A seed draws a generated stream's posts and times anew, and on a
# real stream it affects only the method, so there one set of 100 restarts is enough. We go on with
# NMI, and call a difference under 0.01 a tie. In the figure each dot is one seed, and the bar is
# their mean.

# %%
order = ["X average", "X best", "X-3k", "X-2k", "XB average", "XB best", "XB-3k", "XB-2k"]
order += ["LSA + k-means", "CBTC default"]
default = cbtc_results.select_timeline(scores)
slides = cbtc_results.build_published_scores()
nmi = cbtc_results.compute_mean_nmi(scores)
show_caption(default, "NMI on the default timelines and the real ones")
charts.plot_score_panels(default, nmi.index, order, slides)
plt.show()

TIE_MARGIN = 0.01


def describe_comparison(difference):
    """Name the streams on which a difference in mean NMI is a win, a tie and a loss."""
    outcomes = {
        "ahead": difference >= TIE_MARGIN,
        "tied": difference.abs() < TIE_MARGIN,
        "behind": difference <= -TIE_MARGIN,
    }
    names = difference.index.str.split(",").str[0]
    return "; ".join(
        f"{outcome} on " + (f"all {len(names)}" if mask.all() else listed(names[mask], "`{}`"))
        for outcome, mask in outcomes.items()
        if mask.any()
    )


# %% tags=["prose", "raises-exception"]
# What the panels show
crisis = "crisis, late 2013"
crisis_nmi = default.query("data == @crisis and method == 'X-2k'")["nmi"]
say(f"""
    On the newsgroups the slides' pattern is plain: CBTC is far ahead of even the best of 100 random
    restarts. Against the average restart, X-2k is
    {describe_comparison(nmi["X-2k"] - nmi["X average"])}. Against the best restart it is
    {describe_comparison(nmi["X-2k"] - nmi["X best"])}. $XB$ is unreliable: with it CBTC has
    {nmi["XB-2k"][crisis]:.2f} on `crisis`, but on `tdt2` it is below the average restart on $X$.

    Seeds matter, though the slides call the initialization deterministic. On `crisis`, X-2k gives
    anything from {crisis_nmi.min():.2f} to {crisis_nmi.max():.2f}, and the average restart,
    {nmi["X average"][crisis]:.2f}, lies between. A few seeds could have given either verdict.
""")
lead_over_best = (nmi["X-2k"] - nmi["X best"]).filter(like="newsgroups")
claim(lead_over_best > 0.1, "CBTC is far ahead on the newsgroups")
claim(nmi["XB-2k"]["tdt2"] < nmi["X average"]["tdt2"], "XB is below the average restart on tdt2")
claim(crisis_nmi.min() < nmi["X average"][crisis] < crisis_nmi.max(), "seeds give either verdict")

# %% [markdown]
# Here is the central claim in numbers: the gain of X-2k over the average restart on the same
# documents, with its standard deviation over the seeds.

# %%
timelines = ["default", "mixed", "shuffled"]
gain = pd.concat(
    {
        t: cbtc_results.compute_gains(scores, t).groupby("data").agg(["mean", "std"])
        for t in timelines
    },
    axis=1,
).loc[nmi.index]
on_slides = slides.pivot_table("nmi", "data", "method")
gain["published", ""] = on_slides["X-2k"] - on_slides["X average"]
show_caption(scores, "the gain in NMI, by kind of timeline")
gain.map(lambda value: "" if np.isnan(value) else f"{value:z.2f}")

# %% [markdown]
# ## At the slides' entropy
#
# The default timelines flatter CBTC. These are the mixed ones, whose $H_S$ matches the slides'.

# %%
mixed_scores = cbtc_results.select_timeline(scores, "mixed")
show_caption(mixed_scores, "NMI on the mixed timelines")
charts.plot_score_panels(mixed_scores, GENERATED, order, slides)
plt.show()

mixed = cbtc_results.compute_mean_nmi(scores, "mixed")
mean_gain = gain.xs("mean", axis=1, level=1)
newsgroup_gain = mean_gain.filter(like="newsgroups", axis=0).mean()
claim(
    0 < newsgroup_gain["mixed"] < newsgroup_gain["default"] / 2,
    "less than half of the gain is left",
)
claim(mixed["XB-2k"] < mixed["X-2k"], "XB does harm on mixed timelines")

# %% [markdown]
# On the newsgroups less than half of the gain is left, and $XB$ now does harm. Equal entropy does
# not make equal streams, though. The slides' $H_S$ varies far more between windows than ours does
# (see its spread in the data table), so some of their windows must have been far purer, and that is
# where bursts are found.
#
# ## Is it really time that helps?
#
# CBTC's initialization is built from terms that co-occur, and that might help with any timestamps.
# The shuffled timeline is a **permutation control** that tells the two apart. The figure also has
# the usual way to use 100 restarts: keep the **most cohesive**, which needs no labels.

# %%
control = scores.query("timeline == 'shuffled' and method == 'X-2k'").assign(
    method="X-2k, shuffled"
)
shown = ["X average", "X most cohesive", "X-2k, shuffled", "X-2k", "LSA + k-means", "CBTC default"]
show_caption(scores, "NMI of the control and of the baselines")
charts.plot_score_panels(pd.concat([default, control]), nmi.index, shown)
plt.show()

# %% tags=["prose", "raises-exception"]
# What the control shows
dated_gains = listed(
    f"{row['default']:+z.2f} and {row['shuffled']:+z.2f} on `{data.split(',')[0]}`"
    for data, row in mean_gain.loc[list(DATED)].iterrows()
)
competitors = ["X most cohesive", "X-2k", "LSA + k-means"]
say(f"""
    On the three generated streams, shuffling takes CBTC back to about the level of the average
    restart. There the gain does come from time. On the real streams much or all of it survives. The
    gains with real and with shuffled times are {dated_gains}. What survives is due to which terms
    co-occur, and not to when. The bursts of `crisis` are clear, but the merging can waste them
    (chapter 15).

    The slides compare only with random initialization, and two simple baselines are harder to beat.
    Against the most cohesive of 100 restarts, X-2k is
    {describe_comparison(nmi["X-2k"] - nmi["X most cohesive"])}. Against LSA, which uses no times,
    it is {describe_comparison(nmi["X-2k"] - nmi["LSA + k-means"])}. On the mixed timelines it is
    {describe_comparison(mixed["X-2k"] - mixed["LSA + k-means"])}.

    Against the best of those three methods, the package's default is
    {describe_comparison(nmi["CBTC default"] - nmi[competitors].max(axis=1))}. On the mixed
    timelines it is {describe_comparison(mixed["CBTC default"] - mixed[competitors].max(axis=1))}.
    Chapter 18 explains how it works.
""")
claim(mean_gain["shuffled"][list(GENERATED)] < 0.04, "shuffling removes the generated gain")
dated = mean_gain.loc[list(DATED)]
claim(dated["shuffled"] > dated["default"] / 2, "much of the real streams' gain survives shuffling")

# %% [markdown]
# ## Sensitivity and ablation
#
# Each row below changes one thing in X-2k. The first four are a **sensitivity analysis** of $s$ and
# $\gamma$. The last two are **ablations**, which remove a stage: $k' = k$ skips the merging, and
# *centroids* sets $p_{docs} = p_{terms} = 1$.

# %%
change = cbtc_results.compute_changes(scores).T.rename_axis(index=None, columns="stream")
show_caption(scores, "the mean NMI that each change adds to X-2k")
figure, ax = plt.subplots(figsize=(8.6, 2.6))
charts.plot_heatmap(change, ax, "+z.3f", "RdBu", (-0.25, 0.25))
plt.show()

# %% tags=["prose", "raises-exception"]
# What the settings change
tdt2_gain = mean_gain["default"]["tdt2"]
best_change = change.loc["s = 2":"γ = 2"].max()
improved = listed((data.split(",")[0] for data in change.columns[best_change >= 0.02]), "`{}`")
say(f"""
    One change can move the NMI by {change.abs().max(axis=None):.2f}, so the hyperparameters can
    matter as much as the method. Skipping the merging, compared with X-2k, is
    {describe_comparison(change.loc["k' = k"])}. The gain on `tdt2` owes much to our $s = 4$: at
    $s = 2$ it falls from {tdt2_gain:+z.2f} to {tdt2_gain + change["tdt2"]["s = 2"]:+z.2f}. Yet some
    other $s$ or $\\gamma$ beats ours by 0.02 or more on {improved}.
""")
claim(change["tdt2"]["s = 2"] < -tdt2_gain / 4, "the gain on tdt2 owes much to s = 4")

# %% [markdown]
# ## From no bursts to all bursts
#
# The slider regenerates one stream's timeline with more or less of each class in bursts, and
# refits. It uses one draw, and 20 random restarts. **Predict before you drag:** what fraction does
# CBTC need before it clearly beats random initialization?

# %%
source = "newsgroups A" if "newsgroups A" in available else "simulated news"
base = streams.load(source)
frames = {}
curve = {}
for fraction in (0, 0.2, 0.4, 0.6, 0.8, 1):
    stream = sl.datasets.generate_timeline(base, in_bursts=(fraction, fraction))
    model = cbtc_tables.make_published_model(
        n_clusters=10, k_prime=20, window="day", random_state=0
    )
    with warnings.catch_warnings(action="ignore"):  # too few bursts, as we intend
        posts = model.fit(stream).posts_.query("cluster >= 0")
    frames[fraction] = build_documents(stream)
    curve[fraction] = sl.metrics.nmi(posts["label"], posts["cluster"], "max")
base_restarts = cbtc_tables.run_random_restarts(build_documents(base), "TF-IDF", 20, seed=0)
restart_nmi = base_restarts["nmi"].mean()


# %%
def draw_timeline(fraction=0.8):
    figure, (left, right) = plt.subplots(1, 2, figsize=(8.5, 3), width_ratios=[3, 2])
    charts.plot_stream(frames[fraction], left, title=f"Live: {source}")
    right.plot(pd.Series(curve), "o-", c=sl.plots.color("X-2k"), label="X-2k")
    right.plot(fraction, curve[fraction], "o", c=sl.plots.color("X-2k"), ms=11)
    right.axhline(restart_nmi, c=sl.plots.color("X average"), label="X average")
    right.set(xlabel="fraction of documents in bursts", ylabel="NMI")
    right.legend()
    return figure


sl.widgets.explore(draw_timeline, fraction=list(frames))

# %% tags=["prose", "raises-exception"]
# What the slider shows
lead = pd.Series(curve) - restart_nmi
is_ahead = lead[::-1].cummin()[::-1] > 0.05  # at this fraction and at every larger one
reading = (
    f"From a fraction of {is_ahead.idxmax():g} on, it stays more than 0.05 ahead."
    if is_ahead.any()
    else "So here even the clearest bursts do not put it more than 0.05 ahead."
)
say(f"""
    On {source}, CBTC's lead over the average restart is {lead.iloc[0]:+z.2f} at the left end and
    {lead.iloc[-1]:+z.2f} at the right.
    {reading} The texts are the same at every stop, so a result
    on a generated timeline says as much about the generator as about the method.
""")

# %% [markdown]
# ## Exercises
#
# **1.** The slides do not say which F1 they use. Another common one counts *pairs* of documents:
# $P$ is the fraction of pairs in one cluster that are of one class, and $R$ the reverse. The
# published F1 stays close to the published purity. Compute the pairwise F1 of this clustering,
# which is about 60% right. Which definition behaves like theirs?

# %%
rng = np.random.default_rng(0)
truth = np.repeat(np.arange(10), 100)
labels = np.where(rng.random(1000) < 0.55, truth, rng.integers(10, size=1000))
toy_scores = sl.metrics.score_documents(truth, labels)  # purity, and the F1 of (11.6)
pairwise_f1 = ...  # sl.metrics.precision(truth, labels) is P
check("16.1", pairwise_f1, show_solution=False)

# %% [markdown]
# **2.** Scatter those ten equal classes at random over 30 windows. Compute $H_S$. Why is it not
# $\log_2 10 = 3.32$, and what does that say about a stream with $H_S = 3.03$?

# %%
windows = np.random.default_rng(1).integers(30, size=len(truth))
null_entropy = ...
check("16.2", null_entropy, tolerance=0.02, show_solution=False)

# %% [markdown]
# ## The claims, held or not
#
# Each verdict is computed by the test that its evidence states. The tests and their thresholds are
# ours.

# %%
say(verdicts.RULE)
show_caption(scores, "the claims of the slides")
format_verdict_table(verdicts.judge_study("cbtc_tables", results))

# %% [markdown]
# ## Recap
#
# CBTC's premise is sound: terms that burst together point to documents that belong together, and an
# initialization built from them can be far better than a random one. The gain is large on the
# newsgroups, whose timestamps are generated from the classes. On our three real timelines it is
# small, and a permutation control does about as well. The method's weak points are the merging, the
# raw burst weight in $XB$ and its sensitivity to $s$ and $\gamma$, and LSA is a stronger baseline
# than any on the slides. Chapter 18 starts from there.
#
# ## References
#
# - Deerwester, S., Dumais, S. T., Furnas, G. W., Landauer, T. K. and Harshman, R. (1990). Indexing
#   by latent semantic analysis. *Journal of the American Society for Information Science* 41(6),
#   391–407. The LSA baseline.
# - Dhillon, I. S. and Modha, D. S. (2001). Concept decompositions for large sparse text data using
#   clustering. *Machine Learning* 42, 143–175. The spherical k-means baseline.
# - Kalogeratos, A., Zagorisios, P. and Likas, A. *Improving text stream clustering using term
#   burstiness and co-burstiness*. Slides.
#
# [← 15. Prototypes](15_prototypes.ipynb) · [Contents](00_start_here.ipynb#Contents) ·
# [17. Beyond UCIT →](17_beyond_ucit.ipynb)

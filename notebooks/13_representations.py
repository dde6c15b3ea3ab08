# %% [markdown]
# # 13. Eight ways to weight a document by its bursts
#
# We have vectors that ignore time (chapter 11), and bursts that say when each term mattered
# (chapter 12). The obvious way to join them is to give bursting terms more weight, and then cluster
# as before. The slides list eight such **term weighting schemes**. **Does any of them beat plain
# TF-IDF?**
#
# Prerequisites: TF-IDF, spherical k-means and NMI from chapter 11, and burst weights from chapter
# 12. Run time: about 10 s.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import figures.cbtc as charts
import streamlab as sl
from course import check, claim, say
from streamlab import cbtc
from studies import read_stored_table
from studies.cbtc_streams import build_documents, make_headlines
from studies.cbtc_tables import STREAMS
from studies.streams import DATED, load_running_example

sl.plots.use_style()

# %% [markdown]
# ## The bursts of the headlines
#
# Here are the bursts in chapter 11's twelve headlines. So small a stream has no room for a fourfold
# rise, so we use $s = 2$ on it.

# %% tags=["nbval-check-output"]
toy = build_documents(make_headlines())
texts = make_headlines().posts["text"]
bursts = toy.detect_bursts(s=2, gamma=1)
claim(len(bursts) == 6 and (bursts["start"] == bursts["end"]).all(), "six terms burst for a day")
bursts.assign(term=toy.words[bursts["term"]]).sort_values("start").round(2)

# %% [markdown]
# Six terms burst, for one day each. *Rain* and *city* are spread too evenly. The formulas below
# need four pieces of notation.
#
# | Symbol | Meaning |
# |---|---|
# | $f_j \in \mathcal{B}$ | Term $j$ is in the set of bursty terms: it bursts *at some time*. |
# | $t \in \tau_j$ | Window $t$ lies in a burst of term $j$: it is bursting *now*. |
# | $w_j^{(t)}$ | The weight (12.5) of that burst, and 0 if $t \notin \tau_j$. |
# | $\overline{w}_j^{(t)}$ | That weight scaled to $[0, 1]$, by dividing by the largest of all. |
#
# The slides do not define $\overline{w}$, nor $w$ outside a burst, so those readings are ours. We
# look up $w$ in each document's own window, and keep it where the document has the term.

# %%
x = cbtc.compute_tfidf(toy.counts).toarray()  # not yet normalized
window_weights = np.zeros((len(toy.dates), len(toy.words)))  # windows x words
for burst in bursts.itertuples():
    window_weights[burst.start : burst.end + 1, burst.term] = burst.weight
w = window_weights[toy.windows] * (x > 0)

package_w = cbtc.compute_burst_weights(toy.counts, toy.windows, bursts).toarray()
assert np.allclose(w, package_w), "w differs from the package's: restore the loop and the lookup."
pd.DataFrame(w, texts, toy.words).iloc[[0, 3, 4, 11]].round(2)

# %% [markdown]
# *Vote storm* is from the first day, when *storm* was bursting and *vote* was not. *Flood rain*
# came a day after the flood's burst, and so has no weight at all.
#
# ## The eight representations
#
# Each formula gives the entry $d_{ij}^{(t)}$ for term $j$ in document $i$, which was published in
# window $t$. We write $x_{ij} = tf_{ij} \cdot idf_j$. They fall into two families.
#
# ### Keep every term, and boost the bursty ones
#
# **B-VSM**, the bursty vector space model, drops TF-IDF. A term that is present counts 1, plus
# $\delta$ times its weight while it bursts. We take $\delta = 1$.
#
# $$d_{ij}^{(t)} = \begin{cases} \mathbb{1}\{tf_{ij} > 0\} + \delta \, w_j^{(t)} & t \in \tau_j \\
# \mathbb{1}\{tf_{ij} > 0\} & \text{otherwise} \end{cases} \tag{13.1}$$
#
# **SAB** *adds* the scaled weight to TF-IDF. It adds at most 1.
#
# $$d_{ij}^{(t)} = \begin{cases} x_{ij} + \overline{w}_j^{(t)} & f_j \in \mathcal{B} \\
# x_{ij} & \text{otherwise} \end{cases} \tag{13.2}$$
#
# **SMB** *multiplies* by the raw weight. Outside its bursts, a bursty term is multiplied by 0.
#
# $$d_{ij}^{(t)} = \begin{cases} x_{ij} \cdot w_j^{(t)} & f_j \in \mathcal{B} \\
# x_{ij} & \text{otherwise} \end{cases} \tag{13.3}$$
#
# The **employed B-VSM** is the one that the slides' experiments use. It differs from SMB only in
# its condition, *bursting now* for *bursts at some time*, so no term is ever zeroed. Its matrix of
# unit rows is called $XB$, as plain TF-IDF's is called $X$.
#
# $$d_{ij}^{(t)} = \begin{cases} x_{ij} \cdot w_j^{(t)} & t \in \tau_j \\
# x_{ij} & \text{otherwise} \end{cases} \tag{13.4}$$
#
# ### Keep only the bursty terms
#
# These use bursts for **feature selection**. **BAB** adds, **BMB** multiplies, and **BT** leaves
# TF-IDF as it is. All three are for $f_j \in \mathcal{B}$ only, and give 0 to every other term.
#
# $$d_{ij}^{(t)} = x_{ij} + \overline{w}_j^{(t)} \tag{13.5}$$
#
# $$d_{ij}^{(t)} = x_{ij} \cdot w_j^{(t)} \tag{13.6}$$
#
# $$d_{ij}^{(t)} = x_{ij} \tag{13.7}$$
#
# **Burst-VSM** is stricter than BT. It keeps a term only while the term is bursting.
#
# $$d_{ij}^{(t)} = \begin{cases} x_{ij} & t \in \tau_j \\ 0 & \text{otherwise} \end{cases}
# \tag{13.8}$$
#
# The slides credit Burst-VSM to Zhao et al. (2012), and the other six earlier schemes to two papers
# by He et al. (2007). We follow the slides, and have not checked those papers. In code, each is one
# line.

# %%
in_burst = w > 0
is_bursty = in_burst.any(axis=0)
w_bar = w / (w.max() or 1)
schemes = {
    "TF-IDF": x,
    "B-VSM": (x > 0) + w,
    "SAB": np.where(is_bursty, x + w_bar, x),
    "SMB": np.where(is_bursty, x * w, x),
    "employed B-VSM": np.where(in_burst, x * w, x),
    "BAB": np.where(is_bursty, x + w_bar, 0),
    "BMB": np.where(is_bursty, x * w, 0),
    "BT": np.where(is_bursty, x, 0),
    "Burst-VSM": np.where(in_burst, x, 0),
}
for scheme, d in schemes.items():
    expected = cbtc.build_representation(x, w, scheme).toarray()
    assert np.allclose(cbtc.normalize_rows(d), expected), f"Restore {scheme} to its equation."

# %% [markdown]
# There are only three kinds of term: bursting now, bursty at another time, and never bursty. Three
# headlines show what each scheme does to each kind, after normalization. A blank cell is 0.

# %%
figure, axes = plt.subplots(1, 3, figsize=(8, 3.3), sharey=True, width_ratios=[3, 2, 2])
for ax, row in zip(axes, (0, 3, 11), strict=True):
    vectors = pd.DataFrame(
        {n: cbtc.normalize_rows(d[row]) for n, d in schemes.items()}, toy.words
    ).T
    charts.plot_heatmap(vectors[texts[row].split()], ax, limits=(0, 1))
    ax.set(title=f"“{texts[row]}”, day {toy.windows[row]}", xlabel="term")

# %% [markdown]
# On the left, the bursting *storm* and *wind* outweigh *rain*, which four schemes drop. In the
# middle, time misleads: this is an election headline, but the real storm boosts its metaphorical
# one, and three schemes drop *vote* altogether. On the right, BMB and Burst-VSM leave nothing of a
# headline that came a day late.
#
# ## Two things that the slides leave unsaid
#
# The slides print (13.5) to (13.7) with no condition. Read that way, BT is plain TF-IDF, and BAB is
# SAB under another name. They are new schemes only if they drop the terms that never burst.

# %%
printed = {"BT": x, "BAB": x + w_bar}
assert np.array_equal(printed["BT"], schemes["TF-IDF"]), "Restore both to x."
assert np.array_equal(printed["BAB"], schemes["SAB"]), "Restore both to add w_bar to x."

# %% [markdown]
# Nor do the slides say that a weight is added only to the terms that a document has. Without that
# rule, every document receives all the bursting terms of its day. Take two headlines from day 1
# with no term in common.

# %% tags=["nbval-check-output"]
literal = cbtc.normalize_rows((x > 0) + window_weights[toy.windows])  # (13.1) as printed
ours = cbtc.normalize_rows(schemes["B-VSM"])
claim(literal[4] @ literal[7] > 0.75, "the two headlines come out nearly the same")
print(f"{texts[4]} · {texts[7]}: {literal[4] @ literal[7]:.2f} as printed")
print(f"and {ours[4] @ ours[7]:.2f} by our reading")

# %% [markdown]
# As printed, an election headline is nearly the same as a flood report, and we would be clustering
# by date alone.
#
# ## Compared on data
#
# For each representation we run, live, spherical k-means with ten random restarts on the stream of
# chapter 11. We also count the documents that are left with no term, which k-means cannot
# separate.

# %%
name, stream = load_running_example()
docs = build_documents(stream)
tfidf = cbtc.compute_tfidf(docs.counts)
W = docs.compute_burst_weights(s=4)
k = len(set(docs.truth))
classes = pd.factorize(docs.truth)[0]


def compute_mean_nmi(X):
    runs = [cbtc.run_spherical_kmeans(X, k, random_state=seed) for seed in range(10)]
    return np.mean([sl.metrics.nmi(classes, run.labels, "max") for run in runs])


# %%
representations = {scheme: cbtc.build_representation(tfidf, W, scheme) for scheme in schemes}
live_results = {
    n: [compute_mean_nmi(X), (X.sum(axis=1) == 0).sum()] for n, X in representations.items()
}
pd.DataFrame(live_results.values(), live_results, [f"NMI on {name}", "empty documents"]).round(2)

# %% [markdown]
# One stream proves little, so here is the same comparison, stored, on chapter 16's six real streams
# and a simulated one. The first three are topics, with timestamps generated so that each topic
# comes in bursts. The next three are events with their real times, and the last is simulated. Each
# cell is the gain in NMI.

# %%
table = read_stored_table("cbtc_tables_schemes").pivot_table("nmi", "scheme", "data")
table = table.loc[list(schemes), list(STREAMS)].rename_axis(index=None, columns="stream")
gain = (table - table.loc["TF-IDF"]).drop("TF-IDF")

figure, ax = plt.subplots(figsize=(9, 3.6))
charts.plot_heatmap(gain, ax, "+z.2f", "RdBu", (-0.35, 0.35)).set_title(
    "NMI gained over TF-IDF (stored)"
)
ax.set_xticklabels(gain.columns.str.replace(", ", ",\n").str.replace(" news", "\nnews"))
claim(gain.loc["employed B-VSM", :"newsgroups B"] > 0.1, "generated times give large gains")
claim(gain[list(DATED)] < 0.06, "no scheme gains much with real times")
claim(gain.loc["SAB"].abs() < 0.06, "SAB barely differs from TF-IDF")
claim(gain.loc["employed B-VSM", "tdt2"] < -0.03, "the employed B-VSM loses on tdt2")
worst = set(gain.mean(axis=1).nsmallest(3).index)
claim(
    worst == {"SMB", "BMB", "Burst-VSM"},
    "the schemes that zero a term outside its bursts are the worst three",
)

# %% [markdown]
# Blue is a gain and red a loss. Three things stand out.
#
# - **The large gains are all on the two newsgroup streams.** Their times were generated from the
#   classes, so the bursts carry information about the labels (**label leakage**). With real times
#   no scheme gains much.
# - **Zeroing a term outside its burst costs most.** SMB, BMB and Burst-VSM do it, and on average
#   they are the worst three. A late report of a flood is still about the flood.
# - **SAB barely differs from TF-IDF.** After dividing by the largest weight, most are tiny.
#
# ## Where it fails: one term dominates the vector
#
# Why does the employed B-VSM lose on `tdt2`, the largest stream? A burst's weight is linear in
# the number of documents (chapter 12, exercise 3), while $idf$ is only logarithmic. In a large
# stream one term is multiplied by hundreds, and after normalization little else is left.
#
# The slider shows this on the stream of chapter 11. It multiplies by $w^{\,\text{power}}$ in
# (13.4), so power 0 is $X$ and power 1 is $XB$. The squares of a unit vector's entries add up to 1,
# so the largest square is the fraction of the squared norm that is due to one term. **Predict
# before you drag:** how large can that fraction get?

# %%
frames = {}
for power in (0, 0.125, 0.25, 0.5, 0.75, 1):
    powered = W.copy()
    powered.data **= power
    X = cbtc.build_representation(tfidf, powered, "employed B-VSM")
    frames[power] = X.max(axis=1).toarray().ravel() ** 2, compute_mean_nmi(X)
bins = np.linspace(0, 1.001, 21)
y_limit = 1.05 * max(np.histogram(fractions, bins)[0].max() for fractions, _ in frames.values())


# %%
def draw_power(power=1):
    figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3))
    for shown, color in ((min(frames), sl.plots.GREY), (power, charts.BLUE)):
        left.hist(frames[shown][0], bins, color=color, alpha=0.6, label=f"power {shown}")
    left.set(xlabel="largest squared entry of the document", ylabel="documents", ylim=(0, y_limit))
    left.legend()
    right.plot(list(frames), [nmi for _, nmi in frames.values()], "o-", c=sl.plots.GREY)
    right.plot(power, frames[power][1], "o", c=charts.BLUE, ms=10)
    right.set(xlabel="power", ylabel="mean NMI of ten restarts", title=name)
    return figure


sl.widgets.explore(draw_power, power=list(frames))

# %% tags=["prose", "raises-exception"]
# What the slider shows
largest = pd.DataFrame({power: fractions for power, (fractions, _) in frames.items()})
scores = pd.Series({power: nmi for power, (_, nmi) in frames.items()})
low = min(frames)
high = max(frames)
best_gain = scores.max() - scores[low]
comparison = (
    f"The best power, {scores.idxmax():g}, gains {best_gain:.2f} over power {low:g}."
    if best_gain >= 0.01
    else f"No power gains even 0.01 over power {low:g}."
)
say(f"""
    At power {low:g} (grey) one term accounts for {largest[low].median():.0%} of the median
    document's squared norm. At power {high:g} that is {largest[high].median():.0%}, and it exceeds
    90% in {(largest[high] > 0.9).mean():.0%} of the documents. On the right, NMI goes from
    {scores[low]:.2f} to {scores[high]:.2f}. {comparison}
""")

# %% [markdown]
# ## Recap
#
# The eight schemes differ in whether they add or multiply, and in which terms they drop. The slides
# employ (13.4), which drops none, and call its matrix $XB$. Reweighting helped much only where the
# times were generated from the classes, and often did harm elsewhere. It also leaves the
# initialization random. CBTC's own idea is different: use the bursts to choose the initialization.
#
# ## Exercises
#
# **1.** Which headlines differ between SMB and the employed B-VSM? Answer from the formulas first.

# %%
differing = {...}  # the texts of those headlines
check("13.1", differing, show_solution=False)

# %% [markdown]
# **2.** Can the employed B-VSM ever give a bursting term a *smaller* entry than TF-IDF does, before
# normalization? Find the condition on $\gamma$ and $T$ that rules it out.

# %%
safe_gamma = ...  # the least γ that rules it out for the windows of `docs`
check("13.2", safe_gamma, show_solution=False)

# %% [markdown]
# **3.** Another way to dampen the weight is to multiply by $1 + \ln(1 + w)$. What mean NMI does
# that give on this stream? Compare it with the raw weight's.

# %%
damped = W.copy()  # change damped.data, as the slider's frames do
damped_nmi = ...  # from compute_mean_nmi
check("13.3", damped_nmi, show_solution=False)

# %% [markdown]
# ## References
#
# - He, Q., Chang, K. and Lim, E.-P. (2007). Using burstiness to improve clustering of topics in
#   news streams. *Proceedings of ICDM*, 493–498.
# - Kalogeratos, A., Zagorisios, P. and Likas, A. *Improving text stream clustering using term
#   burstiness and co-burstiness*. Slides. All eight formulas are taken from there.
#
# [← 12. Bursts](12_bursts.ipynb) · [Contents](00_start_here.ipynb#Contents) ·
# [14. The co-burst graph →](14_coburst_graph.ipynb)

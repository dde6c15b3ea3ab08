# %% [markdown]
# # 15. Prototypes, merging and the whole of CBTC
#
# Spherical k-means needs $k$ initial prototypes, one in each event (chapter 11). What we have is
# $k'$ term clusters (chapter 14). **How do term clusters become the right $k$ prototypes?**
#
# The bridge is what the slides call *duality*: terms and documents are the columns and rows of one
# matrix, so a set of terms picks out a set of documents. We build a prototype from each such set,
# merge the prototypes down to $k$, and then have the whole method.
#
# Prerequisites: chapters 11, 12 and 14. Run time: about 15 s.

# %%
from itertools import combinations
from math import ceil

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import figures.cbtc as charts
import streamlab as sl
from course import check, claim, listed, say
from streamlab import cbtc
from studies.cbtc_streams import build_documents, make_headlines
from studies.streams import load, load_running_example

sl.plots.use_style()

# %% [markdown]
# ## From terms to documents
#
# For the twelve headlines, Algorithm 2 gives three term clusters. A cluster's documents are those
# that use any of its terms during a burst: the union of the sets $D_j$.

# %% tags=["nbval-check-output"]
toy_s = 2
toy_k_prime = 3
toy_k = 2
toy = build_documents(make_headlines())
texts = make_headlines().posts["text"]
X = cbtc.normalize_rows(cbtc.compute_tfidf(toy.counts)).toarray()
W = toy.compute_burst_weights(toy_s).toarray()
word_clusters = cbtc.segment_graph(cbtc.build_coburst_graph(W), toy_k_prime)
assert len(word_clusters) >= 2, (
    "The cells below need two term clusters: restore toy_s and toy_k_prime."
)
members = [np.flatnonzero(W[:, words].any(axis=1)) for words in word_clusters]
for words, rows in zip(word_clusters, members, strict=True):
    print(toy.words[words], texts[rows].tolist())
claim(len(word_clusters) == 3 and 3 in members[-1], "the last of three sets has an outlier")

# %% [markdown]
# The last set has an **outlier**. *Vote storm* is about the election, and it would pull the
# centroid towards politics. Real sets have many outliers, since one term is enough to get in.
#
# ## The synthetic prototype
#
# A **synthetic prototype** is a **robust** centroid: it leaves out the outliers, so that it stands
# for the set's **dominant class**. It has two parameters, both fractions between 0 and 1.
#
# 1. **Start at the medoid**, the document with the largest total cosine to the set. It is a real
#    document, so it belongs to one class, and most likely to the largest.
# 2. **Grow a core.** Let $M = \lceil p_{docs} \cdot \text{size} \rceil$. Move to the centroid of
#    the nearest $0.2M$ documents, then of the $0.6M$ nearest to that, then of the $M$ nearest.
#    Growing by stages keeps one document from determining the whole core.
# 3. **Select features.** Sort the weights, $v_1 \ge v_2 \ge \dots$, and keep the fewest that
#    make up $p_{terms}$ of their sum (the $L_1$ norm). Then scale to length 1.
#
# $$m = \min \Big\{ n : \sum_{j \le n} v_j \ge p_{terms} \sum_j v_j \Big\}, \qquad
# sp = \frac{(v_1, \dots, v_m, 0, \dots, 0)}{\lVert (v_1, \dots, v_m) \rVert} \tag{15.1}$$
#
# The slides only sketch this, and cite Kalogeratos and Likas (2011). The three stages are our
# reading, and have not been checked against that paper.


# %%
def construct_sp(X, p_docs, p_terms):
    center = X[(X @ X.T).sum(axis=1).argmax()]  # the medoid
    M = ceil(p_docs * len(X))
    for size in (ceil(M / 5), ceil(3 * M / 5), M):
        center = X[np.argsort(-X @ center, kind="stable")[:size]].mean(axis=0)
    order = np.argsort(-center, kind="stable")
    m = 1 + np.argmax(center[order].cumsum() >= p_terms * center.sum() - 1e-6)
    center[order[m:]] = 0
    return cbtc.normalize_rows(center)


# %% [markdown]
# We apply it to the four storm headlines, turning on one parameter at a time.

# %%
storm = X[members[-1]]
stages = {"centroid": (1, 1), "p_docs = 0.75": (0.75, 1), "and p_terms = 0.9": (0.75, 0.9)}
variants = {}
for stage, (p_docs, p_terms) in stages.items():
    variants[stage] = construct_sp(storm, p_docs, p_terms)
    expected = cbtc.build_synthetic_prototype(storm, p_docs, p_terms)
    assert np.allclose(variants[stage], expected, atol=1e-6), "Restore construct_sp to steps 1-3."
claim([np.count_nonzero(sp) for sp in variants.values()] == [5, 4, 3], "each stage removes a term")

figure, ax = plt.subplots(figsize=(6.5, 1.7))
ax = charts.plot_heatmap(pd.DataFrame(variants, pd.Index(toy.words, name="term")).T, ax)

# %% [markdown]
# With both fractions at 1 we have the plain centroid, *vote* and all. With $p_{docs} = 0.75$ the
# core has $M = 3$ documents, and the outlier is the one left out. Then $p_{terms} = 0.9$ trims
# *city*, which holds less than a tenth of the weight. So one parameter removes outlying documents,
# and the other removes terms of small weight.
#
# ## Algorithm 3: a prototype for each term cluster
#
# > **Algorithm 3.** ConstructBurstySP$(C^{(f)}, X, p_{docs}, p_{terms})$
# >
# > 1. $Docs_B \leftarrow \emptyset$
# > 2. For each term cluster $c_\ell^{(f)}$ in $C^{(f)}$:
# >     - $Docs \leftarrow \bigcup_{f_j \in c_\ell^{(f)}} D_j$
# >     - $Docs_B \leftarrow Docs_B \cup Docs$
# >     - $sp_\ell \leftarrow$ ConstructSP$(X_{Docs}, p_{docs}, p_{terms})$
# > 3. $C^{(b)} \leftarrow$ AssignToClosest$(X_{Docs_B}, SP)$
# > 4. Return the prototypes $SP = \{sp_\ell\}$ and the clusters $C^{(b)}$
#
# $X_{Docs}$ is those rows of $X$, and $Docs_B$ collects the **bursty documents** of all clusters.
# The sets can overlap, so step 3 gives each bursty document to just one prototype. The other
# documents, marked −1, wait for the final k-means.


# %%
def construct_bursty_sp(word_clusters, X, W, p_docs, p_terms):
    prototypes = []
    is_bursty = np.zeros(len(X), bool)
    for words in word_clusters:
        is_member = W[:, words].any(axis=1)
        is_bursty |= is_member
        prototypes.append(construct_sp(X[is_member], p_docs, p_terms))
    closest = (X @ np.transpose(prototypes)).argmax(axis=1)
    return np.array(prototypes), np.where(is_bursty, closest, -1)


fractions = {"p_docs": 0.75, "p_terms": 0.95}
prototypes, labels = construct_bursty_sp(word_clusters, X, W, **fractions)
expected, expected_labels = cbtc.build_bursty_prototypes(X, W, word_clusters, **fractions)
assert np.allclose(prototypes, expected, atol=1e-6) and np.array_equal(labels, expected_labels), (
    "The result differs from the package's: check construct_bursty_sp against Algorithm 3."
)
claim(labels[3] == labels[8] != labels[0], "vote storm moves to the election")
texts.groupby(labels).agg(" | ".join).to_dict()

# %% [markdown]
# *Vote storm* came in by the storm's words, but it is closer to the election's prototype, and has
# moved there.
#
# **A misprint.** In step 3 (their line 10) the slides assign $X_{Docs}$. After the loop, that is
# only the last cluster's documents, and $Docs_B$ would be built for nothing. Here are the sizes of
# the clusters both ways.

# %% tags=["nbval-check-output"]
as_printed = np.bincount(
    (X[members[-1]] @ prototypes.T).argmax(axis=1), minlength=len(word_clusters)
)
claim(as_printed.min() == 0, "a cluster is empty as printed")
print(f"as printed: {as_printed}   with Docs_B: {np.bincount(labels[labels >= 0])}")

# %% [markdown]
# As printed, the flood's cluster is empty, and would count for nothing in the next step.
#
# ## Algorithm 4: merging down to k
#
# We have three prototypes and want $k = 2$. Prototypes of one event share much of their vocabulary,
# including terms that never burst. So we merge the most similar pair, and repeat. This is
# **agglomerative clustering**, with the cosine of two prototypes as its **linkage**.
#
# > **Algorithm 4.** MergeClusters$(C^{(b)}, SP, k, p_{docs}, p_{terms})$
# >
# > 1. While there are more than $k$ clusters:
# >     - $\{u, z\} \leftarrow$ the two prototypes in $SP$ with the largest cosine
# >     - Replace $c_u^{(b)}$ and $c_z^{(b)}$ by $c_{uz}^{(b)} = c_u^{(b)} \cup c_z^{(b)}$
# >     - Replace $sp_u$ and $sp_z$ by ConstructSP$(c_{uz}^{(b)}, p_{docs}, p_{terms})$
# > 2. Return $SP$

# %%
names = [charts.format_top_words(prototype, toy.words, 2) for prototype in prototypes]
pd.DataFrame(prototypes @ prototypes.T, names, names).round(2)

# %% [markdown]
# The flood and the storm are the closest pair. They never burst together, but both mention *rain*.


# %%
def merge_closest(X, prototypes, labels, p_docs, p_terms):
    pairs = combinations(range(len(prototypes)), 2)
    u, z = max(pairs, key=lambda pair: prototypes[pair[0]] @ prototypes[pair[1]])
    labels = np.where(labels == z, u, labels - (labels > z))
    prototypes = np.delete(prototypes, z, axis=0)
    prototypes[u] = construct_sp(X[labels == u], p_docs, p_terms)
    return prototypes, labels


def merge_clusters(X, prototypes, labels, k, p_docs, p_terms):
    while len(prototypes) > k:
        prototypes, labels = merge_closest(X, prototypes, labels, p_docs, p_terms)
    return prototypes


# %%
init = merge_clusters(X, prototypes, labels, toy_k, **fractions)
expected, _ = cbtc.merge_clusters(X, prototypes, labels, toy_k, **fractions)
assert np.allclose(init, expected, atol=1e-6), "Restore merge_closest to Algorithm 4."
pd.DataFrame(init, columns=toy.words).round(2)

# %% [markdown]
# One prototype is now the weather, and the other the election.
#
# **A second misprint.** The slides write this loop as *repeat … until $k' = k$*, which merges once
# before it looks. If it is handed $k$ clusters or fewer, it steps past $k$ and never meets it. That
# can happen, since Algorithm 2 drops clusters. Watch it try to make three clusters out of three.

# %% tags=["nbval-check-output"]
remaining = prototypes
remaining_labels = labels
visited = []
try:
    while not visited or visited[-1] != 3:  # repeat ... until k' == k
        remaining, remaining_labels = merge_closest(X, remaining, remaining_labels, **fractions)
        visited.append(len(remaining))
except ValueError:
    print(f"k' went to {visited}, and then there was no pair left to merge")
claim(visited == [2, 1], "the printed loop steps past three clusters")

# %% [markdown]
# Testing first, with *while*, cures that. If there are fewer than $k$ clusters, the package warns,
# and builds the missing prototypes from the documents that are least similar to the others
# (`complete_prototypes`).
#
# ## Algorithm 1: all of CBTC
#
# > **Algorithm 1.** CBTC$(X, p_{docs}, p_{terms}, k, k', A)$, with $k' \ge k$
# >
# > 1. $C^{(f)} \leftarrow$ SegmentTermGraph$(A, k')$
# > 2. $SP, C^{(b)} \leftarrow$ ConstructBurstySP$(C^{(f)}, X, p_{docs}, p_{terms})$
# > 3. $SP \leftarrow$ MergeClusters$(C^{(b)}, SP, k, p_{docs}, p_{terms})$
# > 4. $R, C \leftarrow$ spherical k-means on all of $X$, initialized with $SP$
# > 5. Return the prototypes $R$ and the clusters $C$
#
# The slides' caption calls $k$ the starting number of clusters and $k'$ the desired one. It is the
# other way round, as merging can only lower a count. The matrix can be $X$ or chapter 13's $XB$.


# %%
def run_cbtc(X, W, k, k_prime, p_docs, p_terms):
    word_clusters = cbtc.segment_graph(cbtc.build_coburst_graph(W), k_prime)
    prototypes, labels = construct_bursty_sp(word_clusters, X, W, p_docs, p_terms)
    prototypes = merge_clusters(X, prototypes, labels, k, p_docs, p_terms)
    return cbtc.run_spherical_kmeans(X, prototypes).labels


toy_labels = run_cbtc(X, W, toy_k, toy_k_prime, **fractions)
if len(word_clusters) >= toy_k:  # otherwise the package adds prototypes
    toy_model = sl.CBTC.published(toy_k, toy_k_prime, "day", s=toy_s, **fractions)
    toy_model.fit(make_headlines())
    claim(sl.metrics.ari(toy_labels, toy_model.labels_) == 1, "the package finds the same clusters")
claim(sl.metrics.ari(toy_labels, toy.truth) == 1, "these are the true classes")
texts.groupby(toy_labels).agg(" | ".join).tolist()

# %% [markdown]
# These are the true classes, which fewer than half of chapter 11's initializations found. Even the
# two headlines outside every burst are in the right cluster. Time chose the initialization, and the
# terms did the rest.
#
# ## On whole streams
#
# Here is CBTC against 100 random restarts on the stream of chapter 11 and, if they are available,
# on 1,000 newsgroup posts on ten topics with a generated timeline (chapter 16). From here on
# $p_{docs} = 0.8$ and $p_{terms} = 0.95$.

# %%
name, stream = load_running_example()
streams = {name: stream}
if sl.datasets.reachable("newsgroups"):
    streams["newsgroups A"] = load("newsgroups A")


def score_initializations(stream):
    """Return the NMI of 100 random restarts, and of CBTC at each of three k'."""
    docs = build_documents(stream)
    X = cbtc.normalize_rows(cbtc.compute_tfidf(docs.counts))
    truth = pd.factorize(docs.truth)[0]
    k = truth.max() + 1
    runs = [cbtc.run_spherical_kmeans(X, k, random_state=seed) for seed in range(100)]
    cbtc_nmi = {}
    for label, k_prime in {"k′ = k": k, "k′ = 2k": 2 * k, "k′ = 3k": 3 * k}.items():
        model = sl.CBTC.published(k, k_prime, "day", s=4, random_state=0).fit(stream)
        posts = model.posts_.query("cluster >= 0")
        cbtc_nmi[label] = sl.metrics.nmi(posts["label"], posts["cluster"], "max")
    return np.array([sl.metrics.nmi(truth, run.labels, "max") for run in runs]), cbtc_nmi


# %%
scores = {title: score_initializations(streams[title]) for title in streams}
figure, axes = plt.subplots(1, len(streams), figsize=(8.5, 2.9), squeeze=False)
for ax, (title, (restart_nmi, cbtc_nmi)) in zip(axes.flat, scores.items(), strict=True):
    charts.plot_against_restarts(restart_nmi, cbtc_nmi, ax).set_title(title)
legend = axes[0, 0].legend()

# %% tags=["prose", "raises-exception"]
# What the histograms show
for title, (restart_nmi, cbtc_nmi) in scores.items():
    ranks = listed(f"{(restart_nmi < nmi).mean():.0%} at {key}" for key, nmi in cbtc_nmi.items())
    change = cbtc_nmi["k′ = 2k"] - cbtc_nmi["k′ = k"]
    effect = "helps" if change > 0.02 else "does harm" if change < -0.02 else "changes little"
    say(f"""
        On `{title}` the random restarts average an NMI of {restart_nmi.mean():.2f}. Of them, CBTC
        beats {ranks}. Making twice as many clusters and merging them {effect} here: it takes NMI
        from {cbtc_nmi["k′ = k"]:.2f} to {cbtc_nmi["k′ = 2k"]:.2f}.
    """)

# %% [markdown]
# These are single runs of CBTC. Another seed can partition the graph differently and end in
# another local optimum, so chapter 16 takes several.
#
# ## Where it fails: watching the merges
#
# Let us run Algorithm 4 one step at a time, and note which pair it joins.

# %%
docs = build_documents(stream)
vectors = cbtc.normalize_rows(cbtc.compute_tfidf(docs.counts))
weights = docs.compute_burst_weights(s=4)
k = len(set(docs.truth))
graph = cbtc.build_coburst_graph(weights)
segmentations = {n: cbtc.segment_graph(graph, n) for n in (k, k + 3, 2 * k, 3 * k)}


def trace_merges(k_prime=2 * k, p_docs=0.8, p_terms=0.95):
    """Return the prototypes' names, each merge's pair and cosine, and the final labels."""
    SP, labels = cbtc.build_bursty_prototypes(
        vectors, weights, segmentations[k_prime], p_docs, p_terms
    )
    sizes = np.bincount(labels[labels >= 0], minlength=len(SP))
    names = [f"{charts.format_top_words(sp, docs.words)} ({sizes[i]})" for i, sp in enumerate(SP)]
    merges = []
    while len(SP) > k:
        cosines = SP @ SP.T
        cosines[np.tril_indices_from(cosines)] = -1  # each pair once, even if every cosine is 0
        u, z = divmod(cosines.argmax(), len(SP))
        merges.append((u, z, cosines[u, z]))
        SP, labels = cbtc.merge_clusters(vectors, SP, labels, len(SP) - 1, p_docs, p_terms)
    clustering = cbtc.run_spherical_kmeans(vectors, cbtc.complete_prototypes(vectors, SP, k))
    return names, merges, clustering.labels


# %% [markdown]
# On the left is a **dendrogram**. Its leaves are the $k'$ prototypes, each with up to three terms
# of largest weight and its number of documents. Lines join in the order of the merges, marked with
# their cosines, and each dot is one initial prototype. On the right is the contingency table after
# k-means. Its columns are ordered to match the classes, not the dots.
#
# **Predict before you drag:** which will matter most, $k'$, $p_{docs}$ or $p_{terms}$?


# %%
def draw_merges(k_prime=2 * k, p_docs=0.8, p_terms=0.95):
    names, merges, labels = trace_merges(k_prime, p_docs, p_terms)
    return charts.plot_merges(names, merges, docs.truth, labels)


grid = {
    "k_prime": list(segmentations),
    "p_docs": [0.1, 0.5, 0.8, 1],
    "p_terms": [0.3, 0.8, 0.95, 1],
}
sl.widgets.explore(draw_merges, **grid)


# %% tags=["prose", "raises-exception"]
# What the slider shows
def compute_nmi_range(parameter):
    clusterings = [trace_merges(**{parameter: value})[2] for value in grid[parameter]]
    return np.ptp([sl.metrics.nmi(pd.factorize(docs.truth)[0], c, "max") for c in clusterings])


symbols = {"k_prime": "$k'$", "p_docs": "$p_{docs}$", "p_terms": "$p_{terms}$"}
ranges = listed(f"{compute_nmi_range(key):.2f} with {symbol}" for key, symbol in symbols.items())
_, merges, final_labels = trace_merges()
merge_cosines = [cosine for *_, cosine in merges] or [0]
main_cluster = pd.crosstab(docs.truth, final_labels).idxmax(axis=1)
classes_by_cluster = main_cluster.index.map(charts.format_class_name).groupby(main_cluster).values()
merged_classes = "; ".join(listed(names, "*{}*") for names in classes_by_cluster if len(names) > 1)
say(f"""
    Moving one slider at a time from where it starts, NMI varies by {ranges}.

    Where the sliders start, the first merge has a cosine of {merge_cosines[0]:.2f}, and the last
    {merge_cosines[-1]:.2f}. The events that end up sharing a column are:
    {merged_classes or "none"}.
""")

# %% [markdown]
# A merge at a high cosine mostly joins pieces of one event, as intended. But the loop must go on
# until $k$ remain, and it looks only at cosines, never at sizes. A small cluster with terms of its
# own resembles nothing, so it is never merged. Nor are the two halves of an event that was reported
# in two languages. Each uses up one of the $k$ prototypes, so two real events must share one.
# Sometimes k-means repairs that, when a spare prototype is close to one of the two. Otherwise we
# are in chapter 11's local optimum: one event split between columns, and two others in one.
#
# ## Reading the events
#
# The estimator strings all these steps together, and describes each cluster by its distinctive
# terms and the span of the middle 90% of its posts. `typical_posts(cluster)` gives its most
# representative posts. Here it runs with $k' = k$.

# %%
model = sl.CBTC.published(n_clusters=k, k_prime=k, window="day", s=4, random_state=0).fit(stream)
events = model.events_.sort_values("start").set_index("cluster")
events[["posts"]].assign(
    start=events["start"].dt.date,
    end=events["end"].dt.date,
    terms=events["terms"].str[:4].str.join(", "),
)

# %% [markdown]
# So CBTC sorts a stream into events, as chapter 11 asked, and names them too. But we have tried
# several $k'$ with the scores in view, which is **tuning on the test set**. The next chapter fixes
# one setting and tries it on every stream.
#
# ## Recap
#
# A term cluster selects documents, and a synthetic prototype (15.1) sums up their core (Algorithm
# 3). The closest prototypes are merged until $k$ remain (Algorithm 4), and they initialize
# spherical k-means (Algorithm 1). The only randomness left is the k-means inside the spectral step.
#
# ## Exercises
#
# **1.** Run the headlines through CBTC with plain centroids, $p_{docs} = p_{terms} = 1$. Which
# prototype is now merged with the storm's, and why?

# %%
joins_the_storm = ...  # "flood" or "vote"
check("15.1", joins_the_storm, show_solution=False)

# %% [markdown]
# **2.** `construct_sp` finds the medoid from all pairs of documents, which a million posts would
# not allow. Find it with no matrix of pairs.

# %%
medoid = ...  # the index of a row of `storm`
check("15.2", medoid, show_solution=False)

# %% [markdown]
# **3.** Take the slides' caption at its word, and ask the headlines for $k' = 2$ and $k = 3$.
# How many clusters come back?

# %%
n_clusters = ...
check("15.3", n_clusters, show_solution=False)

# %% [markdown]
# ## References
#
# - Kalogeratos, A. and Likas, A. (2011). Document clustering using synthetic cluster prototypes.
#   *Data & Knowledge Engineering* 70, 284–306.
# - Kalogeratos, A., Zagorisios, P. and Likas, A. *Improving text stream clustering using term
#   burstiness and co-burstiness*. Slides.
#
# [← 14. The co-burst graph](14_coburst_graph.ipynb) · [Contents](00_start_here.ipynb#Contents) ·
# [16. The tables →](16_cbtc_tables.ipynb)

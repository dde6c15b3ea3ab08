# %% [markdown]
# # 14. The co-burst graph and spectral clustering
#
# Chapter 12 found bursts one term at a time, and many began together: when a train leaves the
# rails, *train*, *derailment* and *injured* all burst on one day. Each such set looks like an
# event. But two events can share a day, and a term can serve two events. **Which terms belong
# together?** The answer is the first step of CBTC.
#
# Prerequisites: chapters 11 and 12, and what an eigenvector is. Run time: about 10 s.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

import figures.cbtc as charts
import streamlab as sl
from course import check, claim, listed, say
from streamlab import cbtc
from studies import read_stored_table
from studies.cbtc_streams import build_documents, make_headlines
from studies.cbtc_tables import STREAMS
from studies.streams import load_running_example

sl.plots.use_style()

# %% [markdown]
# ## A term's documents
#
# Let $D_i$ be the set of documents that use term $i$ **during one of its bursts**. In this chapter
# $i$ and $j$ are both terms. The sets are already in chapter 13's matrix of burst weights, which we
# now call $W$: $D_i$ is the rows where column $i$ is not zero. Here they are for the headlines.

# %% tags=["nbval-check-output"]
toy = build_documents(make_headlines())
texts = make_headlines().posts["text"]
toy_s = 2
toy_W = toy.compute_burst_weights(toy_s).toarray()
D = {word: set(texts.index[toy_W[:, i] > 0]) for i, word in enumerate(toy.words)}
D = {word: members for word, members in D.items() if members}
for word, members in D.items():
    print(f"{word:6}", texts[sorted(members)].tolist())

# %% [markdown]
# *Vote storm* is in the set of *storm*, but not in that of *vote*, which was not bursting that day.
#
# The slides speak of burst periods where they introduce the graph, but their Algorithm 3 lets $D_i$
# be every document with the term. The difference is CBTC's whole premise: that sharing a term
# *while it bursts* is a better sign of sharing an event. We can measure that. Pick a bursty term,
# and two documents that use it. How often are they of the same class?

# %%
premise = read_stored_table("cbtc_tables_premises").groupby("data").mean().loc[list(STREAMS)]
is_purer = premise["agreement in bursts"] > premise["agreement at any time"] + 0.05
claim(is_purer, "bursts pick out the purer set on each stream")
premise[["agreement at any time", "agreement in bursts"]].T.round(2)

# %% [markdown]
# In this stored result, on each of chapter 16's streams, the bursts pick out the purer set. So we
# keep to them.
#
# ## The weight of an edge
#
# Two terms **co-burst** when the same documents use both while both are bursting. To measure it,
# ask what fraction of $i$'s documents are also $j$'s, and what fraction of $j$'s are also $i$'s.
# These are two conditional probabilities of **co-occurrence**, and the edge weight is their mean:
#
# $$a_{ij} = \begin{cases}
# \dfrac{1}{2} \left( \dfrac{|D_i \cap D_j|}{|D_i|} + \dfrac{|D_i \cap D_j|}{|D_j|} \right)
# & \text{if } h(D_i \cap D_j) \cap (\tau_i \cap \tau_j) \neq \emptyset \\
# 0 & \text{otherwise.} \end{cases} \tag{14.1}$$
#
# As before, $\tau_i$ is the windows in which term $i$ bursts. The slides do not define $h$; we read
# it as the windows in which a set of documents appeared. So the condition asks for a shared
# document at a time when both terms burst. These weights form the **affinity matrix** $A$ of the
# **co-burst graph**, with a node for each of the $B$ bursty terms. No term has an edge to itself.

# %%
tau = {word: set() for word in D}
for burst in toy.detect_bursts(toy_s).itertuples():
    tau[toy.words[burst.term]] |= set(range(burst.start, burst.end + 1))


def compute_edge_weight(i, j):
    shared = D[i] & D[j]
    h = set(toy.windows[list(shared)])
    if i == j or not h & tau[i] & tau[j]:
        return 0.0
    return (len(shared) / len(D[i]) + len(shared) / len(D[j])) / 2


# %% tags=["nbval-check-output"]
toy_A = pd.DataFrame(
    [[compute_edge_weight(i, j) for j in toy.words if j in D] for i in D], list(D), list(D)
)
is_bursty = np.isin(toy.words, list(D))
package_A = cbtc.build_coburst_graph(toy_W).toarray()[is_bursty][:, is_bursty]
assert np.allclose(toy_A, package_A), "Restore compute_edge_weight to (14.1)."
claim("wind" in D and toy_A.loc["wind"].max() == 0.875, "wind and storm have an edge of 0.875")
toy_A.round(3)

# %% [markdown]
# *Wind* is in 3 of the 4 documents of *storm*, and *storm* in all 3 of *wind*, so their edge is
# $(3/4 + 3/3) / 2 = 0.875$. *Vote* and *storm* share a headline but have no edge. The bursts have
# removed an edge that plain co-occurrence would have made.
#
# ## Spectral clustering
#
# This graph already has three **connected components**. A real one is mostly one component, because
# terms like *help* tie every disaster to the others. We need clusters with strong edges inside and
# weak ones between, which is **graph partitioning**. Here is a small graph with that difficulty.

# %%
words = ["storm", "wind", "gale", "help", "quake", "tremor", "rubble"]
among_storms = {(0, 1): 0.9, (0, 2): 0.6, (1, 2): 0.7}
among_quakes = {(4, 5): 0.8, (4, 6): 0.7, (5, 6): 0.5}
through_help = {(0, 3): 0.3, (1, 3): 0.2, (3, 4): 0.3}
A = np.zeros((len(words), len(words)))
for (i, j), weight in (among_storms | among_quakes | through_help).items():
    A[i, j] = A[j, i] = weight

# %% [markdown]
# Imagine stepping from term to term, choosing among edges in proportion to their weights. This
# **random walk** stays among the storm terms for a long time before it happens to cross by *help*.
# **A cluster is a set of nodes that a random walk seldom leaves.**
#
# Eigenvectors find such sets. Give each term a number, and then replace each number by the weighted
# average of its neighbors'. That multiplies the vector by the walk's **transition matrix**. A
# vector that is constant within each cluster hardly changes, so it is close to an eigenvector with
# an eigenvalue near 1. Any other pattern soon decays.
#
# The slides use the **spectral clustering** of Ng, Jordan and Weiss (2002). It works with the
# symmetric **normalized affinity matrix** $L$, which has the same eigenvalues as the transition
# matrix. Here $g_i$ is the **degree** of node $i$. Many texts use the **normalized Laplacian**
# $I - L$, and its smallest eigenvalues, to the same effect (von Luxburg 2007).
#
# $$L_{ij} = \frac{a_{ij}}{\sqrt{g_i \, g_j}}, \qquad g_i = \sum_j a_{ij}. \tag{14.2}$$

# %% tags=["nbval-check-output"]
degree = A.sum(axis=1)
assert degree.all(), "(14.2) divides by the degree: give every word at least one edge."
values, vectors = np.linalg.eigh(A / np.sqrt(np.outer(degree, degree)))
values = values[::-1]  # largest first
vectors = vectors[:, ::-1]

package_values, _ = cbtc.compute_spectral_embedding(A, len(A))
assert np.allclose(values, package_values, atol=1e-5), "Keep A symmetric, and L as in (14.2)."
claim(values[1] > 0.9 and values[2] < 0.1, "just two eigenvalues are near 1")
values.round(2)

# %% [markdown]
# Two eigenvalues are near 1 and the rest are far below. This **eigengap** says that there are two
# clusters. To make $k'$ clusters:
#
# 1. Take the $k'$ leading eigenvectors of $L$ as columns. Each term now has a row of $k'$ numbers,
#    its **spectral embedding**.
# 2. Scale each row to length 1. This removes a factor $\sqrt{g_i}$, which tells only how well
#    connected the term is.
# 3. Cluster the rows by ordinary k-means.

# %%
rows = cbtc.normalize_rows(vectors[:, :2] * np.sign(vectors[0, :2]))  # a vector's sign is arbitrary
labels = KMeans(2, n_init=3, random_state=0).fit_predict(rows)

figure = charts.plot_spectral_embedding(A, words, rows, labels)

# %% [markdown]
# On the left is the graph, and on the right its embedding. The terms of a cluster land almost on
# one point, which makes the job of k-means easy. *Help* lies between them, nearer the side to which
# it has more weight.
#
# ## Algorithm 2: segmenting the term graph
#
# The slides add just one thing: a term on its own is too little evidence of an event. We keep their
# numbers for the algorithms; Algorithm 1, which calls the others, comes in chapter 15.
#
# > **Algorithm 2.** SegmentTermGraph$(A, k')$
# >
# > 1. $C^{(f)} \leftarrow$ the $k'$ term clusters from spectral clustering of $A$
# > 2. Remove from $C^{(f)}$ every cluster $c^{(f)}_\ell$ with $|c^{(f)}_\ell| < 2$
# > 3. Return $C^{(f)}$
#
# The superscript $(f)$ stands for *features*: these are clusters of terms, not yet of documents.


# %%
def segment_term_graph(A, k_prime):
    degree = A.sum(axis=1)
    vectors = np.linalg.eigh(A / np.sqrt(np.outer(degree, degree)))[1][:, -k_prime:]
    labels = KMeans(k_prime, n_init=3, random_state=0).fit_predict(cbtc.normalize_rows(vectors))
    clusters = [np.flatnonzero(labels == label) for label in range(k_prime)]
    return [cluster for cluster in clusters if len(cluster) >= 2]


for k_prime in (2, 3):
    clusters = sorted(map(list, segment_term_graph(A, k_prime)))
    expected = sorted(map(list, cbtc.segment_graph(A, k_prime)))
    claim(clusters == expected, f"the package finds the same clusters at k' = {k_prime}")
    print(f"k' = {k_prime}:", [[words[i] for i in cluster] for cluster in clusters])
claim(len(segment_term_graph(A, 3)) == 2, "asking for three clusters gives two")

# %% [markdown]
# Asked for three clusters, the spectral step sets *help* apart, and line 2 drops it. So **Algorithm
# 2 can return fewer than $k'$ clusters**, which will matter in the next chapter.
#
# The package also copes with graphs that these few lines do not. It leaves out terms with no edge,
# for which (14.2) would divide by zero. It solves each connected component separately, and
# gives no cluster to a component under a hundredth of the size of the largest.
#
# ## A whole stream's graph
#
# Now the stream of chapter 11, with $k$ events. CBTC asks for more clusters than events, $k' = 2k$
# or $3k$. This is **over-clustering**: an event with two clusters can be repaired by merging them,
# while a cluster that holds two events cannot.

# %%
name, stream = load_running_example()
docs = build_documents(stream)
W = docs.compute_burst_weights(s=4)
k = len(set(docs.truth))
graph = cbtc.build_coburst_graph(W)
sizes = (W > 0).sum(axis=0)  # sizes[i] is |D_i|
B = np.count_nonzero(sizes)
density = graph.nnz / B / (B - 1)
print(f"{name}: {B:,} bursty terms, {graph.nnz // 2:,} edges ({density:.0%} of all pairs)")

# %% [markdown]
# For each of $2k$ clusters, the table gives its most frequent terms, and the true event to which
# most of its documents belong. A cluster's documents are the union of its terms' sets $D_i$, and
# its purity is the fraction of them from that event.


# %%
def summarize_cluster(cluster):
    events = pd.Series(docs.truth[np.unique(W[:, cluster].nonzero()[0])]).value_counts()
    return {
        "terms": len(cluster),
        "most frequent": charts.format_top_words(sizes[cluster], docs.words[cluster], 4),
        "documents": events.sum(),
        "main event": charts.format_class_name(events.index[0]),
        "purity": round(events.iloc[0] / events.sum(), 2),
    }


table = pd.DataFrame(map(summarize_cluster, cbtc.segment_graph(graph, 2 * k))).rename_axis(
    "cluster"
)
table

# %% tags=["prose", "raises-exception"]
# What the table shows
clusters_per_event = table["main event"].value_counts()
say(f"""
    No label was used, and yet {(table["purity"] > 0.7).sum()} of the {len(table)} clusters take
    over 70% of their documents from one event. Of the {k} events, {len(clusters_per_event)} have a
    cluster, and {(clusters_per_event > 1).sum()} have more than one. An event can have several
    aspects, each with terms of its own.
""")

# %% [markdown]
# The whole graph is too large to draw, so we take its 75 most frequent terms, leaving out account
# names. Thicker lines are larger edge weights. A term's number and color give its cluster in the
# whole graph, and colors repeat when there are many clusters.
#
# **Predict before you drag:** when $k'$ is below the number of events, will whole events share a
# cluster? When it is far above, will the large clusters split evenly?

# %%
shown = [i for i in np.argsort(-sizes, kind="stable") if docs.words[i][0] != "@"][:75]
subgraph = graph[shown][:, shown].toarray()
positions = charts.compute_graph_layout(subgraph)
frames = {n: cbtc.segment_graph(graph, n) for n in sorted({2, 3, 5, k, 10, 2 * k, 3 * k, 4 * k})}


def draw_clusters(k_prime=k):
    word_labels = np.full(len(sizes), -1)
    for label, cluster in enumerate(frames[k_prime]):
        word_labels[cluster] = label
    figure, ax = plt.subplots(figsize=(9, 5.6))
    charts.plot_word_graph(subgraph, positions, docs.words[shown], ax, word_labels[shown])
    cluster_sizes = [len(cluster) for cluster in frames[k_prime]]
    ax.set_title(f"k′ = {k_prime}: clusters of {min(cluster_sizes)} to {max(cluster_sizes)} terms")
    return figure


sl.widgets.explore(draw_clusters, k_prime=list(frames))

# %% tags=["prose", "raises-exception"]
# What the slider shows
summaries = {n: pd.DataFrame(map(summarize_cluster, frames[n])) for n in (2, k, 4 * k)}
purity = listed(
    f"{rows_at_n['purity'].median():.0%} at $k' = {n}$" for n, rows_at_n in summaries.items()
)
word_counts = summaries[4 * k]["terms"]
say(f"""
    With too few clusters, events that overlap in time or in terms must share one. The median
    purity is {purity}.
    With many clusters the split is not even: at
    $k' = {4 * k}$ they have from {word_counts.min()} to {word_counts.max()} terms.
""")
claim(word_counts.max() > 2 * word_counts.min(), "the split is not even")

# %% [markdown]
# ## Where it fails
#
# Small clusters are the weak point. Twenty rare terms from one much-repeated post always occur
# together, so they form a **clique** with weights near 1, which traps a random walk as well as a
# whole event does. Equation 14.1 ignores an edge's **support**: how *many* documents are behind it.

# %%
support = pd.DataFrame(map(summarize_cluster, frames[3 * k]))["documents"]
claim(support.min() < support.max() / 2, "clusters differ widely in their support")
print(f"At k' = 3k, a cluster has from {support.min()} to {support.max():,} documents.")

# %% [markdown]
# Yet each cluster will get one prototype, whatever its size. And an event none of whose terms burst
# gets no cluster at all.
#
# ## Recap
#
# $D_i$ holds the documents that use term $i$ while it bursts. The co-burst graph joins terms by how
# much those sets overlap (14.1). Spectral clustering (14.2) summaries it into at most $k'$
# clusters, and Algorithm 2 drops the singletons. Each cluster is a guess at an event, made of
# terms. Next we turn it into one made of documents.
#
# ## Exercises
#
# **1.** The package never tests the condition in (14.1). Why does it not need to?

# %%
# Try it for each pair of terms in D, with h(D[i] & D[j]) and tau.
check("14.1", show_solution=False)

# %% [markdown]
# **2.** One term has 2 documents, and both are among another term's 200. Compute their edge weight
# and their Jaccard index $|D_i \cap D_j| / |D_i \cup D_j|$. Why might CBTC prefer its own measure?

# %%
coburst = ...
jaccard = ...
check("14.2", [coburst, jaccard], show_solution=False)

# %% [markdown]
# **3.** The headlines' graph has three connected components. How many eigenvalues of its $L$
# equal 1?

# %%
multiplicity = ...
check("14.3", multiplicity, show_solution=False)

# %% [markdown]
# ## References
#
# - Kalogeratos, A., Zagorisios, P. and Likas, A. *Improving text stream clustering using term
#   burstiness and co-burstiness*. Slides.
# - Ng, A. Y., Jordan, M. I. and Weiss, Y. (2002). On spectral clustering: analysis and an
#   algorithm. *Advances in Neural Information Processing Systems* 14, 849–856.
# - von Luxburg, U. (2007). A tutorial on spectral clustering. *Statistics and Computing* 17(4),
#   395–416.
#
# [← 13. Representations](13_representations.ipynb) · [Contents](00_start_here.ipynb#Contents) ·
# [15. Prototypes →](15_prototypes.ipynb)

# %% [markdown]
# # 11. Spherical k-means, and why its initialization matters
#
# In the last weeks of 2013 people tweeted about a typhoon, an earthquake, a train crash and four
# other disasters. **Given only the tweets, can we sort them back into their events?**
#
# Chapters 11 to 16 answer with CBTC, the method in the slides *Improving Text Stream Clustering
# using Term Burstiness and Co-burstiness* by Kalogeratos, Zagorisios and Likas. CBTC ends in an
# ordinary clustering algorithm, spherical k-means. All that is new in it is the **initialization**:
# the choice of where that algorithm starts. So we begin at the end, and find out why an
# initialization is worth four chapters.
#
# Prerequisites: NumPy and dot products. Nothing from chapters 1 to 10 is needed. The slides do not
# number their formulas, so the numbers here are ours. Run time: about 10 s.

# %%
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import figures.cbtc as charts
import streamlab as sl
from course import check, claim, say
from streamlab import cbtc
from studies.cbtc_streams import build_documents, make_headlines
from studies.streams import load_running_example

sl.plots.use_style()

# %% [markdown]
# ## A stream of documents
#
# A **stream** is a set of $N$ documents with timestamps. Cutting time into $T$ **windows**, such as
# days, cuts the stream into batches:
#
# $$S = [s_1, \dots, s_T]. \tag{11.1}$$
#
# Here is a stream that we can cluster by hand: twelve headlines over three days. Each has a true
# **class**, its `label`. A method never sees the classes. It makes **clusters**, and we use the
# classes afterwards to evaluate them. We cluster *offline*, with the whole stream in hand.
# Like the slides, the text says *document* and *term*. The package says *post* and *word*.

# %% tags=["nbval-check-output"]
toy_posts = make_headlines().posts
toy_posts

# %% [markdown]
# ## Documents as vectors
#
# Forget the order of the words, and just count them. This is the **bag-of-words** model. The **term
# frequency** $tf_{ij}$ is how often document $i$ uses term $j$, one of the $V$ terms of the
# vocabulary.

# %%
toy = build_documents(make_headlines())
tf = toy.counts.toarray()
pd.DataFrame(tf.astype(int), toy_posts["text"], toy.words).head(4)

# %% [markdown]
# A term that is in most documents says little about any of them. So each count is multiplied by an
# **inverse document frequency**, which falls as the number $df_j$ of documents with the term
# rises. The result is the **TF-IDF** vector:
#
# $$d_i = [\,tf_{i1} \cdot idf_1, \dots, tf_{iV} \cdot idf_V\,]^\top,
# \qquad idf_j = \ln \frac{N + 1}{df_j}. \tag{11.2}$$
#
# The slides do not define $idf$. Ours is the usual $\ln(N / df_j)$, with a 1 added so that a term
# in every document keeps a little weight.
#
# A long report and a short one on the same storm should count as alike. So we scale each vector to
# length 1 (**$L_2$ normalization**), which keeps only its direction. From here on $d_i$ is that
# unit vector, and the matrix $X$ has one in each row. This is the **vector space model** (VSM).


# %%
def normalize_rows(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


idf = np.log((len(tf) + 1) / (tf > 0).sum(axis=0))
X = normalize_rows(tf * idf)

package_X = cbtc.normalize_rows(cbtc.compute_tfidf(toy.counts)).toarray()
assert np.allclose(X, package_X), "X differs from the package's: restore idf and X to (11.2)."
pd.DataFrame(X, toy_posts["text"], toy.words).head(4).round(2)

# %% [markdown]
# Check the second row. *Storm* is in 4 of the 12 headlines and *wind* in 3, so their weights are
# $\ln(13/4) = 1.18$ and $\ln(13/3) = 1.47$. That vector has length 1.88, and dividing by it gives
# 0.63 and 0.78.
#
# Every document is now a point on a sphere. The dot product of two of them is their **cosine
# similarity**: 1 for the same terms in the same proportions, and 0 for no shared term.

# %% tags=["nbval-check-output"]
claim(np.allclose(X[1, X[1] > 0], [0.63, 0.78], atol=0.005), "the weights are 0.63 and 0.78")
for other in (0, 3, 5):
    print(f"storm wind · {toy_posts['text'][other]:17} = {X[1] @ X[other]:.2f}")

# %% [markdown]
# The last two lines show what this model misses. It rates a political storm as somewhat like a real
# one, since one word has two meanings (**polysemy**). It sees nothing in common between a storm and
# a flood, since different words tell of one topic (**vocabulary mismatch**). Real vectors are
# **sparse**, with a few dozen out of thousands of terms, so such mismatches are common.
#
# ## Cohesion
#
# We want $k$ clusters $C = \{c_1, \dots, c_k\}$. Let each cluster $c_\ell$ be represented by a unit
# vector $r_\ell$, its **prototype**. (The slides use $j$ for clusters as well as terms.) The
# clustering is good if documents are close to their own prototypes. The **objective function** that
# adds up those cosines is the **cohesion**:
#
# $$\mathit{Cohesion}(C) = \sum_{\ell=1}^{k} \sum_{d_i \in c_\ell} r_\ell^\top d_i. \tag{11.3}$$
#
# Which prototype serves a cluster best? The inner sum is $r_\ell^\top \sum_{d_i \in c_\ell} d_i$,
# and a unit vector has its largest dot product with another vector when it points the same way. So
# the best prototype is the cluster's sum scaled to length 1, its **centroid**:
#
# $$r_\ell = \frac{\sum_{d_i \in c_\ell} d_i}{\lVert \sum_{d_i \in c_\ell} d_i \rVert}. \tag{11.4}$$


# %% tags=["nbval-check-output"]
def compute_centroids(X, labels):
    return normalize_rows(np.array([X[labels == c].sum(axis=0) for c in np.unique(labels)]))


def compute_cohesion(X, labels):
    return (compute_centroids(X, labels)[labels] * X).sum()


truth = pd.factorize(toy.truth)[0]
true_cohesion = compute_cohesion(X, truth)
arbitrary_cohesion = compute_cohesion(X, np.arange(len(X)) % 2)
assert np.isclose(true_cohesion, cbtc.compute_cohesion(X, truth)), (
    "The cohesion differs from the package's: check the two functions against (11.3) and (11.4)."
)
print(f"true classes: {true_cohesion:.2f}   odd and even rows: {arbitrary_cohesion:.2f}")
claim(true_cohesion > arbitrary_cohesion, "the true classes are more cohesive")

# %% [markdown]
# The true classes are more cohesive than an arbitrary split. Neither reaches 12, which would need
# every document to equal its prototype.
#
# ## Spherical k-means
#
# Equation 11.3 has two unknowns, the clusters and the prototypes, and each is easy to find when
# the other is fixed. **Spherical k-means** (Dhillon and Modha 2001) takes $k$ initial prototypes
# and alternates:
#
# 1. **Assignment:** put each document in the cluster whose prototype has the largest cosine.
# 2. **Update:** replace each prototype with its cluster's centroid (11.4).
# 3. Stop if no document has moved. Otherwise go back to 1.
#
# This is **alternating maximization**. Neither step can lower the cohesion, and there are finitely
# many clusterings, so it **converges**.


# %%
def run_spherical_kmeans(X, prototypes):
    labels = None
    while True:
        closest = (X @ prototypes.T).argmax(axis=1)
        if np.array_equal(closest, labels):
            return labels
        labels = np.unique(closest, return_inverse=True)[1]  # an empty cluster is dropped
        prototypes = compute_centroids(X, labels)


init = X[[0, 9]]  # "storm wind rain" and "vote poll city"
toy_labels = run_spherical_kmeans(X, init)
if len(set(toy_labels)) == len(init):  # the package would reinitialize an empty cluster
    assert np.array_equal(toy_labels, cbtc.run_spherical_kmeans(X, init).labels), (
        "The labels differ from the package's: check the three steps, or choose another init."
    )
claim(sl.metrics.ari(truth, toy_labels) == 1, "this initialization recovers the two classes")
toy_posts.groupby(toy_labels)["text"].agg(" | ".join).tolist()

# %% [markdown]
# From a weather headline and an election headline, it recovers the two classes. The package's
# version does the same on sparse matrices, and reinitializes any cluster that becomes empty.
#
# ## Local optima
#
# The algorithm stops as soon as neither step helps. That is a **local optimum**, which need not be
# the best clustering. With only two terms the sphere is a circle, and we can watch it happen. Here
# are nine documents in three well-separated clusters, from two initializations.

# %%
angles = np.radians([2, 7, 14, 50, 54, 58, 80, 84, 88])
points = np.column_stack([np.cos(angles), np.sin(angles)])

figure, axes = plt.subplots(1, 2, figsize=(7, 3.4))
cohesions = []
for ax, rows in zip(axes, ([0, 3, 8], [0, 2, 3]), strict=True):
    result = cbtc.run_spherical_kmeans(points, points[rows])
    charts.plot_unit_circle(points, points[rows], result, ax)
    cohesions.append(result.cohesion)
claim(cohesions[1] < cohesions[0] - 0.1, "the initialization on the right ends worse")

# %% [markdown]
# Dotted lines are the initial prototypes, and arrows the final ones. On the left each true cluster
# began with one prototype. On the right two began in the same one. They split it, the third has to
# serve the other two, and no document is closer to another prototype. **Each step is local, so a
# prototype cannot jump to where it is needed.**
#
# The usual **random initialization** is $k$ documents drawn at random. For our headlines we can try
# all 66 pairs.

# %%
pairs = combinations(range(len(X)), 2)
optima = pd.Series([cbtc.run_spherical_kmeans(X, X[list(pair)]).cohesion for pair in pairs])
success_rate = np.isclose(optima, true_cohesion, atol=1e-3).mean()
claim(0.3 < success_rate < 0.5, "fewer than half of the pairs reach the true classes")
optimum_counts = optima.round(3).value_counts().sort_index(ascending=False)
optimum_counts.rename_axis("final cohesion").to_frame("initializations")

# %% [markdown]
# The top row is the true classes, and fewer than half of the pairs reach it. The second row,
# almost as cohesive, puts the floods on one side and everything else on the other.
#
# ## Evaluating a clustering
#
# To say how wrong that second clustering is, let $n_{a\ell}$ count the documents of class $a$ in
# cluster $\ell$. These counts form the **contingency table**. Class $a$ has $n_a^*$ documents in
# all, and cluster $\ell$ has $n_\ell$.

# %%
flood_labels = (tf[:, toy.words == "flood"].ravel() > 0).astype(int)
is_second = np.isclose(compute_cohesion(X, flood_labels), optimum_counts.index[1:2], atol=1e-3)
claim(is_second, "this is the second row's clustering")
table = pd.crosstab(toy.truth, flood_labels, rownames=["class"], colnames=["cluster"])
table

# %% [markdown]
# The slides score such a table with three **external evaluation measures**, so called because they
# need the true classes (Manning and others 2008). Each gives 1 to a perfect clustering.
#
# **Purity** credits each cluster with its largest class. Here that is $(5 + 4) / 12$.
#
# $$\mathit{Purity} = \frac{1}{N} \sum_{\ell=1}^{k} \max_a n_{a\ell} \tag{11.5}$$
#
# **F1** is the harmonic mean of a **precision** $P$ and a **recall** $R$, which the slides leave
# undefined. We match class $a$ with cluster $\ell$, so that $P = n_{a\ell} / n_\ell$ is how much of
# the cluster is that class, and $R = n_{a\ell} / n_a^*$ is how much of the class it contains. Each
# class takes its best match, and is weighted by its size.
#
# $$F1_{a\ell} = 2\,\frac{P \cdot R}{P + R}, \qquad
# F1 = \sum_a \frac{n_a^*}{N} \max_\ell F1_{a\ell} \tag{11.6}$$
#
# **Normalized mutual information** (NMI) asks how many bits a document's cluster reveals about its
# class. The **entropy** $H = -\sum p \log_2 p$ of a set of proportions $p$ is the number of bits
# that there are to reveal. NMI divides by the larger of the clusters' entropy $H(C)$ and the
# classes' entropy $H(C^*)$. (The tables of chapters 7 to 10 divide by their mean.)
#
# $$\mathit{NMI} = \frac{\sum_{a,\ell} \frac{n_{a\ell}}{N}
# \log_2 \frac{n_{a\ell} / N}{(n_a^* / N)(n_\ell / N)}}{\max\{H(C), H(C^*)\}} \tag{11.7}$$


# %%
def compute_entropy(proportions):
    return -(proportions * np.log2(proportions)).sum()


def score_table(n):
    joint = n / n.sum()
    classes = joint.sum(axis=1, keepdims=True)
    clusters = joint.sum(axis=0)
    f1 = 2 * joint / (classes + clusters)  # 2PR / (P + R), simplified
    mutual_information = joint[n > 0] @ np.log2((joint / (classes * clusters))[n > 0])
    return {
        "purity": joint.max(axis=0).sum(),
        "f1": classes.ravel() @ f1.max(axis=1),
        "nmi": mutual_information / max(compute_entropy(classes), compute_entropy(clusters)),
    }


# %% tags=["nbval-check-output"]
toy_scores = pd.Series(score_table(table.to_numpy()))
assert np.allclose(toy_scores, pd.Series(sl.metrics.score_documents(toy.truth, flood_labels))), (
    "The scores differ from the package's: check score_table against (11.5) to (11.7)."
)
toy_scores.round(3).to_dict()

# %% [markdown]
# NMI is the strictest of the three here. On a large stream it gives random labels about 0, which
# the other two do not, so we will mostly quote it.
#
# ## A hundred restarts on a whole stream
#
# Now the tweets: those of the CrisisLexT26 collection (Olteanu and others 2015) from 12 October
# 2013 on. `documents` counts their terms, leaving out **stop words** like *the* and terms in fewer
# than three tweets. If the tweets can be neither found nor downloaded, chapters 11 to 15 run on
# simulated news instead. The next cell says which you have.

# %%
name, stream = load_running_example()
docs = build_documents(stream)
vectors = cbtc.normalize_rows(cbtc.compute_tfidf(docs.counts))
k = len(set(docs.truth))
print(f"{name}: {vectors.shape[0]:,} documents, {vectors.shape[1]:,} terms, {k} events")

# %% [markdown]
# We run k-means from 100 random initializations, which are called **random restarts**. For
# comparison we also run it from the centroids of the true classes. That **oracle** initialization
# uses the labels, so no real method could.

# %%
classes = pd.factorize(docs.truth)[0]
runs = [cbtc.run_spherical_kmeans(vectors, k, random_state=seed) for seed in range(100)]
nmi = np.array([sl.metrics.nmi(classes, run.labels, "max") for run in runs])
oracle = cbtc.run_spherical_kmeans(vectors, compute_centroids(vectors, classes))
oracle_nmi = sl.metrics.nmi(classes, oracle.labels, "max")

figure, ax = plt.subplots()
ax.plot([run.cohesion for run in runs], nmi, "o", c=sl.plots.color("random"), label="random")
ax.plot(oracle.cohesion, oracle_nmi, "*", c=sl.plots.INK, ms=13, label="oracle")
ax.set(xlabel="final cohesion", ylabel="NMI", title=f"Local optima by initialization ({name})")
ax.legend()
plt.show()

# %% tags=["prose", "raises-exception"]
# What the restarts show
correlation = np.corrcoef([run.cohesion for run in runs], nmi)[0, 1]
say(f"""
    Each dot is a local optimum. They differ only in their initialization, and yet their NMI runs
    from {nmi.min():.2f} to {nmi.max():.2f}, with a mean of {nmi.mean():.2f}. The star, at
    {oracle_nmi:.2f}, shows that these vectors and this algorithm can do better than a random
    initialization usually lets them. Cohesion and NMI have a correlation of {correlation:.2f}, so
    keeping the most cohesive of many restarts {"helps" if correlation > 0.3 else "is little help"}.
    But each restart costs a whole run, and guarantees nothing.
""")
claim(oracle_nmi > nmi.mean() + 0.05, "the oracle does better than a random initialization")

# %% [markdown]
# The slider sorts the 100 runs from worst to best and shows each one's contingency table.
# **Predict before you drag:** does a bad run scatter its errors evenly, or make a few large ones?


# %%
def draw_run(rank=1):
    index = np.argsort(nmi)[rank - 1]
    figure, ax = plt.subplots(figsize=(7, 3.2))
    charts.plot_contingency_table(docs.truth, runs[index].labels, ax)
    ax.set_title(f"Run {rank} of {len(runs)}, counting from the worst: NMI {nmi[index]:.2f}")
    return figure


sl.widgets.explore(draw_run, rank=range(1, len(runs) + 1))

# %% [markdown]
# The errors are few and large, as on the circle. An event is split between columns, and so other
# events have to share one. A good initialization needs just one thing: **one prototype in each
# event**.
#
# ## Where it fails
#
# - Cohesion is not the truth. It can gain more by halving a large class than by setting a small
#   one apart, and then even the global optimum is wrong.
# - We had to be told $k$. So does CBTC as published; chapter 18 does without it.
# - We never looked at the timestamps. Yet an event happens at a time, and its terms become frequent
#   with it. That is the signal that CBTC uses.
#
# ## Recap
#
# Documents are unit TF-IDF vectors (11.2), compared by cosine similarity. Spherical k-means
# converges to a local optimum of the cohesion (11.3), and its initialization decides which. Purity,
# F1 and NMI (11.5 to 11.7) evaluate the result. The plan of CBTC is to detect terms that burst
# (chapter 12), optionally weight documents by them (13), cluster the terms that burst together
# (14), and turn those clusters into initial prototypes (15).
#
# ## Exercises
#
# **1.** Suppose that there are $k$ large classes of equal size. What is the probability that $k$
# random documents come one from each? Work it out for $k = 7$ and $k = 10$.

# %%
probabilities = [..., ...]  # for k = 7 and k = 10
check("11.1", probabilities, show_solution=False)

# %% [markdown]
# **2.** Put each of the twelve headlines in a cluster of its own. What are the cohesion, purity and
# NMI? Which of them can compare clusterings with different $k$?

# %%
singleton_scores = {"cohesion": ..., "purity": ..., "nmi": ...}
check("11.2", singleton_scores, show_solution=False)

# %% [markdown]
# **3.** Show that the cohesion is the sum of the norms of the clusters' sums, so that it needs no
# prototypes. Then compute those two norms for `flood_labels`.

# %%
norms = [..., ...]  # for clusters 0 and 1
check("11.3", norms, show_solution=False)

# %% [markdown]
# ## References
#
# - Dhillon, I. S. and Modha, D. S. (2001). Concept decompositions for large sparse text data using
#   clustering. *Machine Learning* 42, 143–175.
# - Kalogeratos, A., Zagorisios, P. and Likas, A. *Improving text stream clustering using term
#   burstiness and co-burstiness*. Slides.
# - Manning, C. D., Raghavan, P. and Schütze, H. (2008). *Introduction to Information Retrieval*.
#   Cambridge University Press.
# - Olteanu, A., Vieweg, S. and Castillo, C. (2015). What to expect when the unexpected happens:
#   social media communications across crises. *Proceedings of CSCW*, 994–1009.
#
# [← 10. Topics](10_rq4_rq5_topics.ipynb) · [Contents](00_start_here.ipynb#Contents) ·
# [12. Bursts →](12_bursts.ipynb)

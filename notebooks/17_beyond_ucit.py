# %% [markdown]
# # 17. Beyond the paper: the default UCIT
#
# In [chapter 7](07_rq1_baselines.ipynb) the published UCIT lost to word counts with a memory, and
# lost worst on quiet users, the very case that it was made for. Its last step, k-means, has faults
# of its own: it must be told $k$, it finds groups even where there are none, and it never says that
# it is unsure. **What does it take to get groups, and moves between them, that can be believed?**
# This chapter builds the default `UCIT()`, one equation at a time, and then tests each of its
# claims.
#
# Prerequisites: chapters [1](01_biterms.ipynb) to [5](05_clustering_users.ipynb), eigenvectors and
# Bayes' rule. Run time: about 25 s.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display
from scipy import sparse
from scipy.special import entr, softmax
from sklearn.preprocessing import normalize

import streamlab as sl
import studies
from course import check, claim, listed, say
from figures import beyond_ucit as figures
from streamlab import groups
from studies import beyond_ucit, group_streams, protocol, streams

sl.plots.use_style()

# %% [markdown]
# The toys run live, and the larger experiments are stored. Set `RERUN = True` to compute them
# again.

# %%
RERUN = False
results = studies.tables("beyond_ucit", RERUN)

# %% [markdown]
# ## The gap
#
# We take a year of two parties and keep four posts a month and three followees for each user. Both
# models see the same posts, and the published one gets the better distance of chapter 5.

# %%
name, whole_stream = streams.load_user_stream("2021-01", n_months=12)
stream = sl.datasets.quiet(whole_stream)
settings = {"n_clusters": 2, "random_state": 0, "progress": False}
models = {
    "published": sl.UCIT.published(distance="hellinger", **settings).fit(stream),
    "default": sl.UCIT(**settings).fit(stream),
}
test_nmi = {
    key: protocol.score_model_labels(model, stream)["nmi"].mean() for key, model in models.items()
}
claim(test_nmi["default"] > test_nmi["published"], "the default is ahead")
pd.Series(test_nmi).to_frame(f"quiet {name}: NMI, last six months").round(2)

# %% [markdown]
# The differences between the two are all parameters.

# %%
params = {"published": sl.UCIT.published().get_params(), "default": sl.UCIT().get_params()}
pd.DataFrame(params, dtype=object).map(str).query("published != default")

# %% [markdown]
# ## Steadier topics
#
# Most of those rows concern the topics. Eq. 1 carries the last estimate $\theta'_u$ forward with a
# concentration that all users share, though a veteran is better known than a newcomer. The default
# instead counts the biterms $E_u$ behind each estimate. In a period in which the user writes $M_u$
# more, that count decays by $\delta = 0.8$ (`memory`):
#
# $$
# \theta_u \sim \mathrm{Dirichlet}\big((\alpha + E_u)\, \theta'_u + 0.01\big),
# \qquad E_u \leftarrow \delta\, (E_u + M_u). \tag{17.1}
# $$
#
# The same rule serves $\psi$ and $\phi$, and Eq. 6 is not needed. [Chapter 4](04_precisions.ipynb)
# also showed prolific users converging to topics of their own. Against that, a word is paired only
# with the next two (`biterm_window`), and a part $\zeta = 0.5$ (`exploration`) of the topic
# proportion in Eq. 5 stays uniform over the $Z$ topics:
#
# $$
# P(z) \propto \Big[(1 - \zeta) \cdot \text{(topic proportion)} + \frac{\zeta}{Z}\Big]
# \cdot \text{(word factor)}. \tag{17.2}
# $$
#
# These give better topics in fewer sweeps. They do not close the gap, because topics are the wrong
# thing to cluster. From here on they play no part.
#
# ## Words, not topics
#
# Two parties discuss the same border and the same budget, so they share their topics. What divides
# them is which word they pick within a topic, and $\theta$ has discarded that. In this toy everyone
# writes half on tax and half on migration, and yet there are plainly two sides.

# %% tags=["nbval-check-output"]
words = ["tax", "relief", "giveaway", "border", "illegal", "undocumented"]
counts = [[4, 3, 0, 4, 3, 0], [5, 2, 0, 3, 4, 0], [4, 0, 3, 4, 0, 3], [3, 1, 3, 5, 0, 2]]
toy = pd.DataFrame(counts, ["Ann", "Bob", "Cy", "Dee"], words)
toy

# %% [markdown]
# So the default keeps each user's **profile**: their count $h_{uv}$ of each word $v$, multiplied by
# $\delta$ whenever new counts are added. A profile of $n_u$ words has the **precision**
# $w_u = n_u / (n_u + 80)$. With $U$ users, of whom $U_v$ have used $v$, its TF-IDF vector is
#
# $$
# x_{uv} \propto \ln(1 + h_{uv}) \cdot \Big(1 + \ln\frac{1 + U}{1 + U_v}\Big),
# \qquad \lVert x_u \rVert = 1. \tag{17.3}
# $$
#
# A word with $U_v = 1$ relates no two users, and gets weight 0. Among thousands of users, those who
# happened to use one common word would look like a group. So each column is further divided by
# $\sqrt{1 + 2 \sum_u x_{uv}^2}$, and the rows are normalized again.
#
# The **Gram matrix** holds the cosine of each pair of users, with less weight on short profiles.
# Everyone is perfectly similar to themselves, which is no evidence, so its diagonal is set to 0.
# Its eigenvalues $\ell_j$ and eigenvectors $a_j$ give each user's coordinates $c_u$. This
# **spectral embedding** is principal component analysis with the diagonal deleted:
#
# $$
# \begin{aligned}
# G_{uf} &= (w_u w_f)^{1/4}\; x_u \cdot x_f \quad (u \ne f), \\
# G &= \textstyle\sum_j \ell_j\, a_j a_j^\top, \qquad c_{uj} = \sqrt{\ell_j}\, a_{ju} / w_u^{1/4}.
# \end{aligned} \tag{17.4}
# $$

# %%
h = toy.to_numpy(np.float32)
user_frequency = (h > 0).sum(axis=0)
idf = (1 + np.log((1 + len(h)) / (1 + user_frequency))) * (user_frequency > 1)
x = normalize(np.log1p(h) * idf)  # (17.3)
x = normalize(x / np.sqrt(1 + 2 * (x**2).sum(axis=0)))
w = h.sum(axis=1) / (h.sum(axis=1) + 80)
gram = np.outer(w, w) ** 0.25 * (x @ x.T) * (1 - np.eye(len(h)))  # (17.4)
leading = np.linalg.eigh(gram).eigenvectors[:, :-3:-1] / w[:, None] ** 0.25

embedded = groups.fit_embedding(sparse.csr_array(h), min_rank=1, max_rank=1).coordinates[:, :2]
is_equal = np.allclose(abs(normalize(embedded, axis=0)), abs(normalize(leading, axis=0)), atol=1e-4)
assert is_equal, "These lines differ from (17.3) and (17.4): undo your change to them."
leading = normalize(leading, axis=0) * np.sign(leading[0])
pd.DataFrame(leading, toy.index, ["component 0", "component 1"]).T.round(2)

# %% [markdown]
# Component 0 is what everyone shares, and component 1 separates the sides. How many more are worth
# keeping? **Parallel analysis** gives the entries of $X$ random signs, which destroys any pattern,
# and takes the largest eigenvalue $\ell^*$ that remains. A component is **significant** if
# $\ell_j > \ell^*$. The default keeps the significant ones after component 0, but at least 3; given
# $k$, it keeps between $k + 1$ and $2k + 1$. Call their number $d$. A weak component's $\ell_j$ can
# be negative, so it is raised to half of $\ell^*$, or of the component's variance if that is less.
#
# A user's **features** $y_u$ are their $c_u$ at unit length, without component 0.
#
# ## Are there groups at all?
#
# Significant components do not prove that users differ. The words of one post go together whoever
# wrote it, so users with a post or two cluster by *subject*, even if the posts were dealt to them
# at random. A null hypothesis must therefore keep each post whole.
#
# The first **permutation test** asks whether a user's *different* posts agree. Let $C_{iu}$ be the
# TF-IDF cosine of post $i$ with the earlier profile of user $u$ or, for a new user, with their
# first post. Let $u(i)$ be the post's author, and $\bar C_i$ its mean over the period's authors:
#
# $$
# Q_\text{posts} = \sum_i \max\big(C_{i,u(i)} - \bar C_i,\; 0\big)^2. \tag{17.5}
# $$
#
# Squaring lets the few posts of a small minority stand out. We compute the same sum with the posts
# permuted among their authors, 999 times. That stays within a period, so users do not agree merely
# by writing at the same time. All 1,000 sums accumulate over the periods, and the test is passed,
# for good, once the observed one is the largest. Here it is on simulated users, and on the same
# posts with random authors.

# %%
simulated = sl.datasets.simulate_users(300, 900, n_groups=5, n_months=1)
post_counts = sparse.csr_array(sl.text.encode(simulated.posts["text"]).counts(), dtype=np.float32)
authors, user_ids = pd.factorize(simulated.posts["user"])
no_profiles = sparse.csr_array((len(user_ids), post_counts.shape[1]), dtype=np.float32)
author_sets = {
    "true authors": authors,
    "random authors": np.random.default_rng(0).permutation(authors),
}
statistics = {
    title: groups.compute_author_statistics(post_counts, post_authors, no_profiles, seed=0)
    for title, post_authors in author_sets.items()
}
decisions = [groups.is_significant(values) for values in statistics.values()]
claim(decisions == [True, False], "only the true authors pass")
figures.plot_permutation_tests(statistics)
plt.show()

# %% [markdown]
# With the true authors the statistic lies far beyond every permutation. With random ones it is one
# more draw from the null distribution.
#
# Users with one post each can still be told apart by their links, so a second test asks whether
# *linked* users agree. Let $S_{uf}$ count the follows between $u$ and $f$, in either direction, and
# let $\kappa_u = \sum_f S_{uf}$ be the degree. The rows of $P$ are the users' components 1 to 8,
# centered, divided by the square root of each component's standard deviation, and normalized:
#
# $$
# \begin{aligned}
# N_{uf} &= \frac{S_{uf}}{\sqrt{\kappa_u \kappa_f}}
# - \frac{\sqrt{\kappa_u \kappa_f}}{\sum \kappa}, \\
# Q_\text{links} &= \text{the largest eigenvalue of } P^\top N P.
# \end{aligned} \tag{17.6}
# $$
#
# That is the agreement of neighbors along the direction in which they agree most. It must exceed
# its value under 199 permutations of the rows of $P$, which leave the graph's own communities
# intact. A graph that fails is not used in that period (`check_graph`). **If both tests fail, there
# is one group**, and `explain_groups` says why.

# %%
dealt = group_streams.shuffle_authors(simulated, user_count=300, seed=0)
null_model = sl.UCIT(lam=0, random_state=0, progress=False).fit(dealt)
claim(null_model.n_clusters_ == 1, "random authors are one group")
null_model.explain_groups()

# %% tags=["prose", "raises-exception"]
# The stored null experiment
null = results["null"]
say(f"""The stored study deals four months of the senators' tweets to between 100 and 10,000 users,
and to the senators themselves, who keep their follows. **{(null["clusters"] == 1).sum()} of the
{len(null)} draws have one group in every month.**""")

# %% [markdown]
# ## The generative model
#
# Components are not all about groups. Among senators one runs from local news to national quarrels,
# and both parties spread along it. k-means cuts wherever that saves the most squared distance,
# which may be across such a matter of taste, and it gains little from setting a few users apart.
#
# A **mixture model** says how the features and links came about. Each user draws a cluster $g_u$
# and a latent scale $\tau_u$, and then:
#
# $$
# \begin{aligned}
# g_u &\sim \mathrm{Categorical}(\pi), \qquad \tau_u \sim \mathrm{Gamma}(\nu / 2,\ \nu / 2), \\
# y_u &\sim \mathcal N\big(\mu_{g_u},\ \Sigma / (\tau_u w_u)\big), \\
# S_{uf} &\sim \mathrm{Poisson}\big(\omega_{uf}\, e_{uf}\big), \qquad
# e_{uf} = \kappa_u \kappa_f / \textstyle\sum \kappa.
# \end{aligned} \tag{17.7}
# $$
#
# All clusters share the covariance $\Sigma$, so a direction in which everybody varies counts for
# little. The last line is a **degree-corrected block model**. If links ignored the clusters we
# would expect $e_{uf}$ of them; the rate $\omega_{uf}$ is $\omega_g$ if both users are in $g$, and
# $\omega_0$ otherwise. We take the words first, and add the links below.
#
# ### The E step
#
# Integrating out $\tau_u$ gives **Student's t** with $\nu = 6$ degrees of freedom, whose heavy
# tails keep one eccentric user from dragging a mean away. Up to a constant, its log-density is
#
# $$
# \begin{aligned}
# W_{ug} &= -\tfrac12 \ln\lvert\Sigma\rvert - \tfrac{\nu + d}{2} \ln\big(\nu + D_{ug}^2\big), \\
# D_{ug}^2 &= w_u\, (y_u - \mu_g)^\top \Sigma^{-1} (y_u - \mu_g).
# \end{aligned} \tag{17.8}
# $$
#
# With $L_{ug}$ for the links' log-likelihood, Bayes' rule gives the **responsibility** of $g$ for
# $u$, and the expected scale, which is small for an outlier:
#
# $$
# r_{ug} \propto \pi_g\, e^{W_{ug} + L_{ug}}, \qquad
# \bar\tau_u = \sum_g r_{ug}\, \frac{\nu + d}{\nu + D_{ug}^2}. \tag{17.9}
# $$
#
# ### The M step
#
# Given those, the parameters are weighted averages. With the weights
# $b_{ug} = r_{ug} \bar\tau_u w_u$,
#
# $$
# \begin{aligned}
# \pi_g &= \frac{\sum_u r_{ug}}{U},
# \qquad \mu_g = \frac{\sum_u b_{ug}\, y_u}{\sum_u b_{ug}}, \\
# R &= \textstyle\sum_{u,g} b_{ug}\, (y_u - \mu_g)(y_u - \mu_g)^\top, \\
# \Sigma &= \big[R + (\gamma + 1 / U) \operatorname{tr}(R)\, I\big]
# \big/ \textstyle\sum_u \bar\tau_u.
# \end{aligned} \tag{17.10}
# $$
#
# The **shrinkage** $\gamma = 0.05$ pulls $\Sigma$ towards a sphere, the more so the more dimensions
# there are to estimate. Taking the two steps in turn is the **EM algorithm**. Here is one
# iteration, on 100 users and a minority of 10, with $w_u = \bar\tau_u = 1$.


# %%
def draw_two_groups(minority_size, majority_size=100):
    truth = np.repeat([0, 1], [majority_size, minority_size])
    noise = np.random.default_rng(0).normal(size=(len(truth), 2))
    return noise * [2, 0.5] + np.outer(truth, [0, 4]), truth


y, truth = draw_two_groups(10)
r = groups.encode_one_hot(truth)
pi = r.mean(axis=0)  # (17.10)
mu = r.T @ y / r.sum(axis=0)[:, None]
scatter = (y - r @ mu).T @ (y - r @ mu)
sigma = (scatter + (0.05 + 1 / len(y)) * scatter.trace() * np.eye(2)) / len(y)
deviations = y[:, None] - mu
squared_distances = (deviations @ np.linalg.inv(sigma) * deviations).sum(axis=2)  # (17.8)
new_r = normalize(pi * (6 + squared_distances) ** -((6 + 2) / 2), "l1")  # (17.9)

fit = groups.run_em(groups.MixtureData(coordinates=y, precisions=np.ones(len(y))), r, 1)
mixture = fit.mixture
assert np.allclose(new_r, fit.responsibilities, atol=1e-3), "Restore (17.8) to (17.10) above."

# %% [markdown]
# That iteration started from the true groups. `fit_groups` gets no such help, and nor does k-means.
# The slider sets the size of the minority, drawn as triangles; colour is the cluster. Before you
# drag: how large must the minority be for k-means to find it?


# %%
def compare_methods(minority_size):
    points, truth = draw_two_groups(minority_size)
    data = groups.MixtureData(coordinates=points, precisions=np.ones(len(points)))
    labels = {
        "k-means": groups.cluster_users(points, 2),
        "mixture": groups.fit_groups(data, points, n_clusters=2).labels,
    }
    return points, truth, labels


frames = {size: compare_methods(size) for size in (3, 5, 10, 20, 50, 100)}
sl.widgets.explore(
    lambda minority=10: figures.plot_clusterings(*frames[minority]), minority=list(frames)
)

# %% tags=["prose", "raises-exception"]
# What the slider shows
found_sizes = {
    method: [
        size
        for size, (_, true, labels) in frames.items()
        if sl.metrics.nmi(true, labels[method]) > 0.8
    ]
    for method in ("k-means", "mixture")
}
claim(len(found_sizes["mixture"]) > len(found_sizes["k-means"]), "the mixture finds more of them")
say(f"""k-means finds these minorities: {listed(found_sizes["k-means"])}. Otherwise a cut across the
dimension of taste saves more distance. The mixture finds {listed(found_sizes["mixture"])}.""")

# %% [markdown]
# ## Links as evidence
#
# In $\psi_u$ every *biterm* of a followee has a vote, so one prolific account drowns the rest. In
# (17.7) each *link* is an observation. A Poisson count $S$ with mean $m$ has the log-probability
# $S \ln m - m$ and a constant. The neighbors' clusters are unknown, so the **mean-field**
# approximation puts their responsibilities in their place. The terms that depend on $u$'s cluster
# are
#
# $$
# L_{ug} = \sum_f r_{fg} \Big[S_{uf} \ln\frac{\omega_g}{\omega_0}
# - (\omega_g - \omega_0)\, e_{uf}\Big]. \tag{17.11}
# $$
#
# A link to a member counts for joining, and an expected link that is missing counts against, so
# following everybody says nothing. The M step sets each rate to observed over expected links, with
# one link (two ends) added to both, and keeps $\omega_0 \le 1$ and $\omega_0 \le \omega_g$:
#
# $$
# \omega_g = \frac{2 + \sum_{u,f} r_{ug} r_{fg} S_{uf}}{2 + \sum_{u,f} r_{ug} r_{fg}\, e_{uf}},
# \tag{17.12}
# $$
#
# and likewise $\omega_0$ from the remaining pairs. Below, Eve's words leave her undecided, but she
# is linked to both Ann and Bob.

# %%
S = np.zeros((5, 5))
S[[0, 1, 2, 3, 4, 4], [1, 0, 3, 2, 0, 1]] = 1
S = S + S.T
r = np.array([[1, 0], [1, 0], [0, 1], [0, 1], [0.5, 0.5]])
e = np.outer(S.sum(axis=0), S.sum(axis=0)) / S.sum()
observed = np.diag(r.T @ S @ r)
expected = np.diag(r.T @ e @ r)
omega = (2 + observed) / (2 + expected)  # (17.12)
omega_0 = (2 + S.sum() - observed.sum()) / (2 + e.sum() - expected.sum())
by_links = softmax(S @ r * np.log(omega / omega_0) - (omega - omega_0) * (e @ r), axis=1)  # (17.11)

reference = softmax(groups.compute_link_log_likelihood(S, r), axis=1)
assert np.allclose(by_links, reference), "Restore (17.11) and (17.12) above."
claim(by_links[4, 0] > 0.7, "Eve's links put her with Ann and Bob")
pd.DataFrame({"probability of Ann's side": by_links[:, 0]}, [*toy.index, "Eve"]).T.round(2)

# %% [markdown]
# ### The weight of links
#
# Real links are not independent Poisson counts, and real words are not Student's t, so neither
# likelihood can be taken at face value. The default multiplies $S$ by
#
# $$
# \eta = \frac{\lambda}{1 - \lambda} \cdot \frac{1}{\xi}, \tag{17.13}
# $$
#
# where the **dispersion** $\xi$ is the variance of the entries of $S$ over their mean, and at least
# 0.5. It is 2 if every follow is returned, since the second follow is no new evidence. An explicit
# `lam` sets $\lambda$. Otherwise the data choose between 0.5 and 0.8, by **cross-validation**. For
# each candidate, a third of the users have their words hidden, and four iterations of (17.9), at
# $\lambda = 0.5$, infer their clusters from links alone. With those responsibilities $r^-_{ug}$,
#
# $$
# \text{score} = \frac1U \sum_u \ln
# \frac{\sum_g r^-_{ug}\, e^{W_{ug}}}{\sum_g \pi_g\, e^{W_{ug}}} \tag{17.14}
# $$
#
# says how much better the links predict the hidden words than the prior does, over all three folds.
# The larger $\lambda$ wins if it scores 0.2 more. That happens where the words have strong clusters
# of their own, such as languages, and the graph has finer ones that the words confirm. `lam_` gives
# the result. The stored NMIs, with the true $k$, show what the graph and its test are worth.

# %%
graphs = results["graphs"].pivot_table("nmi", "data", "graph", sort=False)
claim(graphs["real"] > graphs["none"], "a real graph always helps")
claim(graphs["shuffled"] > graphs["none"] - 0.01, "a shuffled graph does no harm")
claim((graphs["shuffled, unchecked"] - graphs["none"]).min() < -0.1, "unchecked, it can do harm")
graphs.round(2)

# %% [markdown]
# A real graph helps on every stream, and a shuffled one does no harm. Without the test, a shuffled
# graph can impose its own communities.
#
# ## How many groups?
#
# EM only climbs to the nearest local maximum, so its start matters. The default starts with too
# many clusters, which gives a minority the chance of one to itself. They come from **Ward's
# method** on the users' points $p_u$, which are made like the rows of $P$ in (17.6), from all $d$
# components. Five steps of **feature propagation** (`graph_steps`) first let the graph's structure
# into those points:
#
# $$
# p_u \leftarrow \mathrm{unit}\Bigg((1 - \lambda)\, p_u^{(0)}
# + \lambda\, \frac{\sum_f S_{uf}\, (p_f - \bar p)}{\sqrt{\sum_f S_{uf}^2}}\Bigg), \tag{17.15}
# $$
#
# where $\bar p$ is the mean weighted by degree. The search then merges the clusters that cost the
# least likelihood, runs EM, and repeats, which gives a fit for each $k$ in one pass. More clusters
# always fit better, so the fits are compared by the **integrated completed likelihood** (ICL):
#
# $$
# \begin{aligned}
# \mathrm{ICL} = {} & \sum_u \ln \sum_g \pi_g\, e^{W_{ug} + L_{ug}}
# - \tfrac12 \sum_{u,g} r_{ug} L_{ug} \\
# & + \sum_{u,g} r_{ug} \ln r_{ug} - 2 \cdot k\, \frac{d + 1}{2} \ln U.
# \end{aligned} \tag{17.16}
# $$
#
# The first line is the log-likelihood, whose second term corrects for counting each link at both
# ends. Here $L$ also has the part that is the same in all clusters,
# $\kappa_u (\ln\omega_0 + 1 - \omega_0)$. The second line subtracts the entropy of $r$, so that a
# smooth cloud is not sliced, and BIC's penalty for each cluster's $d + 1$ parameters. That penalty
# is doubled, because real users are not the model's, and a needless cluster gains more than BIC
# expects.

# %%
planted = sl.datasets.simulate_users(200, 8_000, n_groups=5, n_months=1)
texts_by_user = planted.posts.groupby("user")["text"].agg(" ".join)
profiles = sparse.csr_array(sl.text.encode(texts_by_user).counts(), dtype=np.float32)
coordinates = groups.fit_embedding(profiles, min_rank=3, max_rank=200).coordinates
data = groups.build_mixture_data(coordinates, profiles.sum(axis=1))
path = [groups.initialize_search(data, groups.center_coordinates(coordinates), 5).fit]
while path[-1].cluster_count > 1:
    path.append(groups.merge_clusters(data, path[-1]))

user_count, dimension_count = data.coordinates.shape
penalty = 2 * (dimension_count + 1) / 2 * np.log(user_count)
icl = {
    fit.cluster_count: fit.log_likelihood
    - entr(fit.responsibilities).sum()
    - penalty * fit.cluster_count
    for fit in path
}  # (17.16)
assert np.isclose(icl[1], groups.compute_icl(data, path[-1])), "Restore (17.16) above."
claim(max(icl, key=icl.get) == 5, "the criterion peaks at five groups")
figures.plot_icl(pd.Series(icl))
plt.show()

# %% [markdown]
# Five groups were planted, and the criterion peaks at five. The means of $k$ clusters span $k - 1$
# dimensions, so words alone give at most one cluster more than there are significant components.
# Links can give more, up to a fifth of the users, if the searched users have four neighbors each on
# average. A sparser graph also keeps $\lambda = 0.5$. At 200 the search stops, and `explain_groups`
# says so. The stored study lets the model choose on each labelled stream, and on planted groups.

# %%
auto_k = results["k"].groupby("data", sort=False)[["true_k", "clusters", "nmi"]].median()
claim((auto_k["clusters"] - auto_k["true_k"]).idxmax() == "acl", "k is furthest off on acl")
auto_k.round(2).astype({"true_k": int, "clusters": int})

# %%
planted_scores = results["planted"].set_index("case")
claim(planted_scores.loc["400 and 5 users", "clusters"] == 1, "the five are missed")
planted_scores[["clusters", "nmi", "planted", "found", "false"]].round(2)

# %% [markdown]
# The chosen $k$ is at or near the true one except on `acl`, whose labels cover only some research
# fields, and only a quarter of the authors. In the last row, five users among 405 write too few
# posts to pass the test of (17.5), so they are missed. Three of the columns count moves, which come
# next.
#
# ## Moves and confidence
#
# A long memory steadies the groups, but it would hide a convert behind their old words for months.
# So each user's cluster follows a **sticky Markov chain**: with probability $s = 0.02$ they draw a
# new one from $\pi$, and otherwise they stay. The profile is kept in two parts, *earlier* and
# *recent*, and both are embedded with the current components, leaving the user's own contribution
# out. The earlier words and the links give a posterior $o_{ug}$ by (17.9). One step of the
# **forward algorithm** then gives the probability that $u$ has switched and is now in $g$:
#
# $$
# q_{ug} = \frac{s\, \pi_g\, (1 - o_{ug})\, e^{W^+_{ug}}}
# {\sum_{g'} \big[(1 - s)\, o_{ug'} + s\, \pi_{g'}\big]\, e^{W^+_{ug'}}},
# \qquad q_u = \sum_g q_{ug}. \tag{17.17}
# $$
#
# $W^+$ is (17.8) for the recent words, with two changes. A few posts can all be on one passing
# subject, so their precision is only $n / (n + 500)$. And a user's own taste persists, so their
# earlier deviation $w_u (y_u - \sum_g o_{ug} \mu_g)$ is subtracted from the recent features. Here a
# member of the first of two equal clusters writes words that are ever more likely under the second.

# %%
s = 0.02
pi = np.array([0.5, 0.5])
earlier = np.array([[1.0, 0.0]] * 4)
likelihood = np.array([[1, 1], [1, 10], [1, 100], [1, 10_000]])
evidence = (((1 - s) * earlier + s * pi) * likelihood).sum(axis=1, keepdims=True)
q = s * pi * (1 - earlier) * likelihood / evidence  # (17.17)

reference = groups.compute_switch_posterior(earlier, np.log(likelihood), pi)
assert np.allclose(q, reference), "Restore (17.17) above."
pd.DataFrame({"probability of a switch": q.sum(axis=1)}, likelihood[:, 1]).rename_axis(
    "likelihood ratio"
).T.round(2)

# %% [markdown]
# It takes a ratio of 100 to make a switch as likely as not. A quiet user needs several periods for
# that, so their recent words stay apart, and grow, for as long as $q_u > s$. Below that they join
# the earlier ones. Above $1 - s$ the switch is final: the earlier words are dropped, and so are the
# user's present links, which describe their old group. Since both parts are judged under the *same*
# clusters, a boundary that shifts, or two clusters that merge, move nobody.
#
# The same posterior gives the confidence. The responsibilities are overconfident, and more so with
# each dimension, since the components were fitted to the same users. **Temperature scaling**
# corrects that, and (17.17) is averaged in:
#
# $$
# \tilde r_{ug} = (1 - q_u)\, \frac{r_{ug}^{1/T}}{\sum_{g'} r_{ug'}^{1/T}} + q_{ug},
# \qquad T = 1 + d / 8. \tag{17.18}
# $$
#
# That is still conditional on the clusters. Where many users lie between them, the clusters
# themselves could have been drawn otherwise. Let $\varepsilon$ be the mean of $1 - \tilde r$ at the
# users' labels, which is the error rate that the model itself expects. `members()` reports
#
# $$
# \text{confidence}_u = (1 - \varepsilon)\, \tilde r_{u g_u} + \varepsilon\, \pi_{g_u}. \tag{17.19}
# $$
#
# The last two steps are calibration, not derivation, so they need a test. A **reliability diagram**
# sorts members into bins of confidence, and counts one as correct if their true label is the most
# frequent in their cluster. It shows every bin of 30 members or more, with $k$ chosen by the model.

# %%
bins = results["k"].set_index(["data", "lower_edge"])
totals = bins[["confidence", "accuracy"]].mul(bins["members"], axis=0).assign(n=bins["members"])
totals = totals.groupby(["data", "lower_edge"], sort=False).sum()
pooled = totals.query("n >= 30").pipe(lambda table: table.div(table["n"], axis=0)).reset_index()
figures.plot_reliability(pooled.sort_values("lower_edge", kind="stable"))
plt.show()

# %% tags=["prose", "raises-exception"]
# The most confident bin
top = pooled.query("lower_edge == 0.9").set_index("data")["accuracy"]
never_confident = auto_k.index.difference(top.index)
claim(top >= 0.85, "members at 0.9 or more are right at least 85% of the time")
say(f"""Members with a confidence of 0.9 or more are correct {top.min():.0%} of the time at worst,
on `{top.idxmin()}`. Above the dotted line the model is too modest. **On
{listed(never_confident, "`{}`")} no bin reaches 0.9**: the groups overlap, so ε is large.
Confidence is about *which* of these groups a user is in. It cannot say whether they are the groups
that you care about.""")

# %% [markdown]
# `moves()` lists a user who posts and has a confidence of 0.9 in a new cluster, if $q_u$ has
# reached 0.9 since they last had it in the old one. In this simulation, 2% of the users switch each
# month.

# %%
switching = sl.datasets.simulate_users(150, 24_000, n_groups=4, n_months=8, random_state=2)
moves = sl.UCIT(progress=False, random_state=0).fit(switching).moves().round({"confidence": 2})
spans = switching.user_labels.groupby("user")["start"].agg(["max", "size"])
true_months = spans.query("size > 1")["max"].dt.strftime("%Y-%m")
moves.assign(true_switch=moves["user"].map(true_months).fillna("none")).head(8)

# %% [markdown]
# The stored study counts true and false moves over five simulated years that played no part in
# choosing the constants. The delay is in months. In the last row nobody switches at all.

# %%
aggregates = {"planted": "sum", "found": "sum", "false": "sum", "delay": "mean"}
switches = results["moves"].groupby(["switching", "posts"], sort=False).agg(aggregates)
switches.style.format(precision=1, na_rep="").format_index("{:g}").set_uuid("moves")

# %% tags=["prose", "raises-exception"]
# True and false moves
few = switches.loc[0.02].iloc[0]
many = switches.loc[0.02].iloc[-1]
say(f"""With the fewer posts, `moves()` finds {few["found"] / few["planted"]:.0%} of the switches,
after {few["delay"]:.1f} months, and {few["false"] / (few["found"] + few["false"]):.0%} of what it
lists is false. With four times the posts it finds {many["found"] / many["planted"]:.0%}. A switch
is missed if the user is quiet, or switches too near the end. Where nobody switches, it lists
{switches.loc[0.0, "false"].item() / len(beyond_ucit.HELD_OUT_SEEDS):.1f} moves a year among 200
users.""")

# %% [markdown]
# ## The whole algorithm
#
# > **For each period:**
# >
# > 1. Add its posts to the sums of (17.5), unless that test is passed already.
# > 2. If the words since the last refit are under an eighth of the profiles, and under 20,000,
# >    assign only the new users, by (17.9), and stop. Hourly periods also wait four days, or for
# >    the profiles to double. Passing the test of step 1 always causes a refit.
# > 3. Decay the profiles of the users with new words, and add those words to the recent part.
# > 4. Embed the whole profiles by (17.3) and (17.4), and test the graph by (17.6).
# > 5. If $k$ is to be chosen and neither test is passed, report one group.
# > 6. Let $K$ be the given $k$, or else the larger of the last $k$ and one more than the number of
# >    significant components. For each candidate $\lambda$, propagate by (17.15), cut Ward's tree
# >    at $2K + 6$ clusters, and run 4 iterations of EM. Keep the better start by (17.14).
# > 7. Merge the pair of clusters that loses the least likelihood at the present parameters. Also
# >    merge other disjoint pairs that lose less than half the penalty, up to a quarter of the
# >    clusters. Run 2 iterations of EM. Repeat down to the given $k$, or until (17.16) has not
# >    improved 4 times. If the best $k$ exceeds $K$, start again with that as $K$.
# > 8. Run 12 iterations from the best fit, and 12 from the last period's labels. Keep the better.
# > 9. Compute (17.17) to (17.19). A user's label is their most responsible cluster or, if
# >    $q_u > 1/2$, the one with the largest $\tilde r_{ug}$. Update the two parts of each profile.
# > 10. Give each cluster the id of the previous one that it overlaps most, by the Hungarian method.
#
# No step depends on `random_state`. A few more numbers bound the cost or guard the arithmetic, and
# were not tuned. The components are fitted on at most 10,000 users and the search runs on 3,000,
# drawn with priority to long profiles; the others are assigned by 4 iterations of EM. The tests use
# at most 1,000 posts a period and 4,000 users. The initial clusters number at most a third of the
# users, but at least $K + 2$. EM stops when no responsibility changes by 0.02. With links, it keeps
# a quarter of the previous responsibilities (**damping**), or two neighbors could swap clusters for
# ever. A count under 0.05 is dropped, and $\Sigma$ gets $10^{-4}$ of the total scatter on its
# diagonal.
#
# ## Ablation
#
# Here is every tuned constant, with the place where it appears.

# %%
beyond_ucit.describe_constants()

# %% [markdown]
# Each row of the ablation changes one of them, or one parameter, with $k$ chosen by the model. The
# first row is the default's result. In the others, the first three columns are differences in NMI
# from it. The last three describe the simulation: `overconfidence` is mean confidence less
# accuracy, and the others count moves. Each is one run, so read differences under 0.02 as noise.

# %%
ablation = results["ablation"].fillna({"value": ""}).set_index(["setting", "value"])
nmi_columns = beyond_ucit.ABLATION_STREAMS
ablation = ablation[[*nmi_columns, "overconfidence", "found", "false"]]
default_row = ablation.iloc[0]
changes = ablation.copy()
changes.iloc[1:, :3] -= default_row[nmi_columns]
with pd.option_context("display.max_rows", None):
    display(changes.round(2) + 0)

# %% tags=["prose", "raises-exception"]
# What matters most
mean_changes = changes.iloc[1:][nmi_columns].mean(axis=1)
largest_losses = [f"`{setting}` = {value}" for setting, value in mean_changes.nsmallest(3).index]
claim(mean_changes.loc["word_weight"] < 0.01, "topics add nothing")
say(f"""The largest losses come from {listed(largest_losses)}. Without links or memory, the quiet
senators' parties are often missed. No change gains more than
{mean_changes.max():.2f} on average. The constants of the embedding hardly matter on these three
streams: they were chosen for small minorities, and for streams of very unequal profiles. Several
others trade found moves against false ones. **The topics do not help the groups.** `word_weight`
below 1 mixes each user's interests into their features, but they are a coarser summary of the same
words. They earn their place by saying what users talk about, and by predicting their words.""")

# %% [markdown]
# ## Against the baselines
#
# The default has one setting, and is scored on its own clusters of all users. The main baseline is
# TF-IDF with decayed history, reduced by **latent semantic analysis** (LSA) before or after the
# followees' mean is mixed in. It is tuned *for each stream* on the first half, and clusters only
# the labelled users, which is an advantage on `acl` and `spain`. Chapter 7 tunes it over other
# settings, and we show whichever tuning scored higher. The embedding baseline describes posts by a
# pretrained language model (all-MiniLM-L6-v2). Scores are means over the second half, with the true
# $k$. A *short* stream leaves little history.

# %%
embedding_scores = studies.read_stored_table("embedding_rival_users")
embedding_scores["method"] = "sentence embedding"
baseline_scores = pd.concat([beyond_ucit.combine_lsa_tunings(results["rivals"]), embedding_scores])
figures.plot_rival_scores(baseline_scores)
plt.show()

# %% tags=["prose", "raises-exception"]
# Where each baseline ran, and where the default leads
table = baseline_scores.pivot_table("nmi", "data", "method", sort=False)
lead = table["UCIT"] - table.drop(columns="UCIT").max(axis=1)
claim(table[beyond_ucit.LSA].notna(), "LSA ran on every row")
claim(lead.idxmin().startswith("acl"), "the default is furthest behind on acl")
say(f"""LSA ran on all {len(table)} rows. The graph alone ran only on
{listed(table["graph alone"].dropna().index, "`{}`")}, and the sentence embedding only on
{listed(table["sentence embedding"].dropna().index, "`{}`")}. The default leads on
{(lead > 0).sum()} rows, and by most on `{lead.idxmax()}` ({lead.max():.2f}). **A baseline wins on
{listed(lead.index[lead < 0], "`{}`")}**, by up to {-lead.min():.2f}. Research fields shade into
each other, and on `acl` the mixture spends some of its clusters on authors who have no label.""")

# %% [markdown]
# Now the slider's question on real users. We keep one whole party of the Senate for three months,
# and only 5 or 10 members of the other. Each NMI is a mean over both parties, four draws and the
# three months. The two baselines have fixed settings here. With five in the minority, one senator
# on the wrong side costs over 0.2.

# %%
results["minorities"].pivot_table("nmi", ["start", "minority"], "method", sort=False).round(2)

# %% [markdown]
# The default's constants were chosen with most of these streams in view, so expect a little less on
# yours. This is the record. [The manual](../docs/users.md#accuracy) has the four evaluation sets.

# %% tags=["prose", "raises-exception"]
# Which streams each setting was chosen on
say("\n".join(f"- **{part}:** {data}." for part, data in beyond_ucit.TUNING_RECORD.items()))

# %% [markdown]
# ## Where the default fails
#
# - **Groups that words do not show.** The graph is used only if it agrees with the words. If the
#   groups differ in their links alone, cluster the graph itself.
# - **One post on one subject.** The tests say that users differ, not that every cluster is a group
#   of users. Once they are passed, users with a single post are clustered by its subject.
# - **Few users.** Each cluster must pay its penalty, so among a few dozen users the chosen $k$ is
#   too small. Confidence then refers to the merged groups. Give `n_clusters` if you know it.
# - **Hobbies.** An interest that a tenth of the users share is a group as far as words can tell.
# - **Faint groups.** With a few posts each and no links, or with five users among hundreds, they
#   count as one until more is read.
# - **Overlapping groups.** No member then reaches a confidence of 0.9, and `moves()` is empty
#   unless you lower its `min_confidence`.
#
# ## Recap
#
# - Groups differ in their choice of words, which topics discard. The default embeds decayed word
#   counts by their significant principal components.
# - Permutation tests that keep each post whole decide whether there are groups at all.
# - A Student-t mixture and a block model share one set of clusters. Cross-validation weighs the
#   two, and ICL chooses $k$.
# - A sticky Markov chain over those clusters gives labels, confidence and moves.
#
# ## Exercises
#
# **1.** A user writes the same amount in every period for a long time, and then changes subject
# entirely. Without (17.17), after how many periods is over half of their profile on the new
# subject, at $\delta = 0.8$?

# %%
n_periods = ...
check("17.1", n_periods, show_solution=False)

# %% [markdown]
# **2.** In the toy with a minority of 10, a user lies exactly halfway between the two means. By
# (17.9), what is the minority's responsibility for them? What would k-means say?

# %%
responsibility = ...
check("17.2", responsibility, show_solution=False)

# %% [markdown]
# **3.** Shuffle the live stream's graph with `streams.shuffle_graph(stream, seed=0)`, and refit
# with `settings`. In how many periods does the default use the real graph, and the shuffled one?

# %%
real_count = ...
shuffled_count = ...
check("17.3", [real_count, shuffled_count], show_solution=False)

# %% [markdown]
# ## References
#
# - Biernacki, C., Celeux, G. and Govaert, G. (2000). Assessing a mixture model for clustering with
#   the integrated completed likelihood. *IEEE Transactions on Pattern Analysis and Machine
#   Intelligence* 22(7), 719–725.
# - Buja, A. and Eyuboglu, N. (1992). Remarks on parallel analysis. *Multivariate Behavioral
#   Research* 27(4), 509–540.
# - Deerwester, S., Dumais, S. T., Furnas, G. W., Landauer, T. K. and Harshman, R. (1990). Indexing
#   by latent semantic analysis. *Journal of the American Society for Information Science* 41(6),
#   391–407.
# - Karrer, B. and Newman, M. E. J. (2011). Stochastic blockmodels and community structure in
#   networks. *Physical Review E* 83, 016107.
# - Liang, S., Ren, Z., Yilmaz, E. and Kanoulas, E. *Collaborative User Clustering for Short Text
#   Streams.*
# - Peel, D. and McLachlan, G. J. (2000). Robust mixture modelling using the t distribution.
#   *Statistics and Computing* 10(4), 339–348.

# %% [markdown]
# [← 16. The CBTC tables](16_cbtc_tables.ipynb) · [Contents](00_start_here.ipynb#Contents) ·
# [18. Beyond the slides →](18_beyond_cbtc.ipynb)

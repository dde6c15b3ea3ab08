# %% [markdown]
# # 18. Beyond the slides: the default CBTC
#
# So far we were told how many events there are, and every post belonged to one. A real stream is
# mostly chatter, holds hundreds of small events, and grows every day. **Can bursts tell us what
# happened, with no $k$?** The slides use bursts to choose a start, and then forget them. This
# chapter builds the default `CBTC()`, in which they do the work. It has three parts: a mixture
# model that clusters posts, a linkage that joins clusters into stories, and a significance test
# that tells events from standing themes. A last section shows what happens when you do give a $k$.
#
# Prerequisites: chapters [11](11_spherical_kmeans.ipynb) to [13](13_representations.ipynb).
# Run time: about 20 s.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import binom
from sklearn.preprocessing import normalize

import streamlab as sl
import studies
from course import check, claim, listed, say
from figures import beyond_cbtc as figures
from streamlab import events
from streamlab.events import constants
from streamlab.events.state import OnlineParameters
from studies import beyond_cbtc, event_rivals, streams

sl.plots.use_style()

# %% [markdown]
# ## The gap
#
# Our simulated stream has 8,000 posts. Seven in ten are chatter, and the rest tell of ten large and
# thirty small events. **Event F1** asks of each true event how well the best cluster matches it:
# twice the posts that they share, over the sum of their sizes. The mean over events counts a small
# one as much as a large one, and chatter in a cluster counts against it.

# %%
stream = streams.load("simulated chatter")
true_count = stream.posts["label"].nunique()


def compute_f1(labels, truth=stream.posts["label"]):
    return sl.metrics.score_events(truth, labels)["f1"]


model = sl.CBTC().fit(stream)
published = sl.CBTC.published(true_count, window="day", s=2).fit_predict(stream)
gap = {"published, told k": compute_f1(published), "default": compute_f1(model.labels_)}
claim(gap["default"] > gap["published, told k"] + 0.1, "the default does far better without k")
pd.Series(gap, name="F1").round(2)

# %% [markdown]
# The slides' method must put the chatter somewhere, and it ends up in the events. The default does
# far better without being told $k$. Let us build it.
#
# ## A burst is a feature
#
# Here are seven posts. Three tell of a storm in January and two of another in April, and two are
# small talk. By their words, the two storms are one. Suppose that the automaton of
# [chapter 12](12_bursts.ipynb) found a burst of *storm* on each occasion.

# %%
texts = ["storm coast", "storm ferry", "storm coast ferry", "coffee cake"]
texts += ["storm coast", "storm roof", "coffee ferry"]
days = np.array([10, 11, 11, 50, 100, 100, 101])
corpus = sl.text.encode(texts)
counts = corpus.counts().toarray()
storm = list(corpus.vocabulary).index("storm")
bursts = pd.DataFrame({"term": storm, "start": [10, 100], "end": [11, 101], "weight": [40.0, 60.0]})

# %% [markdown]
# We give each burst a column of its own, so that "storm in January" and "storm in April" are
# different **features**. A post has that feature if it uses the word during the burst. A word in
# $d$ of the stream's $N$ posts, and its burst of weight $w$, have the feature weights
#
# $$
# \omega_{\text{word}} = \ln \frac{N + 1}{\max(d, 2)}, \qquad
# \omega_{\text{burst}} = b \, \frac{\ln(1 + w)}{\ln 11} \, \omega_{\text{word}} . \tag{18.1}
# $$
#
# A raw $w$ grows with the size of the event, and in chapter 13 it swamped a post's other words.
# Hence the logarithm. Dividing by $\ln 11$ only sets the scale: a burst of weight 10 counts $b$
# times as much as its word, with $b = 1.25$ (`boost`). Post $i$ becomes a vector $x_i$ of length 1,
# in proportion to $\omega_f$ times $1 + \ln(\text{count})$ for each of its features $f$.

# %%
idf = np.log((len(texts) + 1) / np.maximum(counts.sum(axis=0), 2))
is_in_burst = (bursts["start"].to_numpy() <= days[:, None]) & (
    days[:, None] <= bursts["end"].to_numpy()
)
features = np.column_stack([counts, counts[:, [storm]] * is_in_burst])
weights = np.r_[idf, 1.25 * np.log1p(bursts["weight"]) / np.log(11) * idf[storm]]
X = normalize(features * weights)

package_features = events.add_burst_features(counts, days, bursts)
assert np.array_equal(features, package_features.toarray()), "features needs a column per burst"
assert np.allclose(weights, events.compute_feature_weights(idf, bursts, 1.25)), "see (18.1)"
words_only = normalize(counts * idf)
claim(X[0] @ X[2] > X[0] @ X[4], "post 0 is now closer to post 2 than to post 4")
post_names = [f"{text}, day {day}" for text, day in zip(texts, days, strict=True)]
figures.plot_cosines({"words": words_only @ words_only.T, "words and bursts": X @ X.T}, post_names)
plt.show()

# %% [markdown]
# Post 0 was identical to post 4, three months later. Now it is closest to post 2, of the same
# storm. Posts 3 and 6, with no burst, are as alike as before.
#
# One kind of burst is no help. During a broadcast, nearly every post has its hashtag, and that
# feature would pull all its moments into one cluster. So if a share $r$ of the posts in a burst use
# its word, we multiply $\omega_{\text{burst}}$ by $1 - r^2$ for clusters, but not for stories.
# Bursts of @handles, which show how posts were collected, get no feature.
#
# ## A clock that counts posts
#
# Five minutes of a televised debate hold as many posts as a day of a quiet forum. To treat both
# alike we use **operational time**: the clock ticks once per post, and at least 100 times a day, so
# that a silence still counts. A post's time $t$ is the tick at the middle of its window. It is
# uncertain by that window's ticks, or by 100 if that is more. A cluster's time is then described
# by a mean $m_c$, and by a variance $v_c$ that includes this uncertainty.

# %%
posts_per_day = pd.Series([20, 30, 2000, 500, 10], [0, 1, 2, 3, 10])
clock = events.Clock.from_totals(posts_per_day, "day")
claim(
    clock.centers[3] - clock.centers[1] > clock.centers[4] - clock.centers[3], "busy days are long"
)
table = {"posts": posts_per_day, "time t": clock.centers, "uncertainty": clock.widths}
pd.DataFrame(table).astype(int).rename_axis("day").T

# %% [markdown]
# The two busy days take more of the clock than the quiet week after them. The window itself is a
# day, unless a tenth of the posts lie in runs of shorter windows that hold 100 posts each. Then it
# is the shortest such of 1, 5, 15 and 60 minutes.
#
# ## A mixture with a background
#
# Each post comes either from one of the clusters or from the **background**, the chatter. A cluster
# $c$ of $n_c$ posts has a direction $\mu_c$ of length 1, its centroid. If $n_{cf}$ of its posts
# have feature $f$, and a share $p_f$ of the whole stream has it,
#
# $$
# \mu_{cf} \propto \big(\omega_f \max(n_{cf} - n_c \, p_f, \, 0)\big)^{3/4} . \tag{18.2}
# $$
#
# So only the excess over the stream's rate counts; $p_f = d / (N + 100)$ for a word, and 0 for a
# burst. The power keeps one dominant word from deciding alone. The centroid is then **pruned**: an
# entry becomes 0 if it is under 0.02, or if its square is under 1/120 of that feature's squares in
# all centroids. This is feature selection, and the result depends on it: without it, the stories
# of long posts run together.
#
# Posts scatter around their centroid with density proportional to $e^{\kappa \, x \cdot \mu_c}$,
# the **von Mises-Fisher** distribution (Banerjee and others, 2005). In time they follow Student's
# t with 3 degrees of freedom, since news has long tails. By Bayes' rule, the log-probability that
# post $i$ belongs to cluster $c$ is, up to a constant,
#
# $$
# \kappa_i \, x_i \cdot \mu_c + \ln \frac{n_c}{\rho_i \sqrt{v_c}}
# - 2 \ln\Big(1 + \frac{(t_i - m_c)^2}{3 v_c}\Big) . \tag{18.3}
# $$
#
# The last two terms are the logarithm of the cluster's share of the posts at time $t_i$, where
# $\rho_i \le 1$ is the stream's posts per tick. A post of $L_i$ distinct words has the
# concentration $\kappa_i = 33 \, L_i^{1/4}$, as a longer post is surer evidence. The background
# scores 7.5 for every post. A post takes the highest score, and **-1** if that is the background's.
# It is first left out of its own centroid (**leave-one-out**), or its rare words would hold it
# wherever it began. And no cluster takes a post from over 30 days outside its span.

# %%
ticks = 100.0 * days  # a sparse stream: 100 ticks a day
start_labels = np.array([0, 0, 0, -1, 1, 1, -1])


def score_post(post, cluster):
    members = start_labels == cluster
    others = members & (np.arange(len(X)) != post)
    centroid = normalize([(weights * features[others].sum(axis=0)) ** 0.75])[0]  # with p = 0
    mean, variance = ticks[members].mean(), ticks[members].var() + 100**2
    log_share = np.log(members.sum() / np.sqrt(variance) / 0.01)  # a post a day: rho = 0.01
    log_share -= 2 * np.log1p((ticks[post] - mean) ** 2 / (3 * variance))
    kappa = constants.CONCENTRATION * counts[post].sum() ** 0.25
    return kappa * X[post] @ centroid + log_share


toy_scores = pd.DataFrame(
    [[score_post(post, cluster) for cluster in (0, 1)] for post in range(len(X))],
    index=post_names,
    columns=["January", "April"],
).assign(background=constants.BACKGROUND_LOG_ODDS)
toy_labels = np.array([0, 1, -1])[toy_scores.to_numpy().argmax(axis=1)]
claim(list(toy_labels) == list(start_labels), "each storm keeps its posts, and no small talk joins")
toy_scores.round(1)

# %% [markdown]
# Each storm keeps its posts, and the small talk goes to the background. The last post shares
# *ferry* with January's storm, but comes far too late. The package gives the same labels. It keeps
# each cluster as sums that add up when clusters merge, and scores a post only against the clusters
# that share a feature with it, through an **inverted index**.

# %%
rows = events.ClusterFeatures(
    counts=sparse.csr_array(features, dtype=np.float32),
    feature_weights=weights.astype(np.float32),
    feature_rates=np.zeros(len(weights), np.float32),
    moments=np.column_stack([np.ones(len(X)), ticks, ticks**2 + 100**2]),
    spans=np.column_stack([days, days]).astype(float),
)
toy_posts = events.PostVectors(
    X=sparse.csr_array(X, dtype=np.float32),
    lengths=counts.sum(axis=1),
    ticks=ticks,
    days=days,
    densities=np.full(len(X), 0.01),
)
package_labels, _ = events.assign_posts(
    toy_posts, rows.sum_by_label(start_labels), start_labels, constants.BACKGROUND_LOG_ODDS
)
assert np.array_equal(package_labels, toy_labels), "score_post must be (18.3)"

# %% [markdown]
# ## Where the clusters come from
#
# Equation (18.3) needs clusters to choose from, and nobody gives us their number. We start with
# **single-pass clustering** (Yang and others, 1998). In time order, each post joins the cluster
# whose sum of vectors has the highest cosine with it, if that exceeds $0.7 / \sqrt{L_i}$, or else
# starts its own. The bar is high on purpose. It gives many small, pure **micro-clusters**.

# %%
micro_clusters = events.seed_clusters(toy_posts)
claim(list(micro_clusters) == [0, 0, 0, 1, 2, 3, 4], "only January's storm is joined so far")
pd.Series(micro_clusters, post_names).to_frame("micro-cluster")

# %% [markdown]
# January's storm is one micro-cluster already, and April's is still two. So next we merge.
#
# Two clusters should be alike in time as well as in words. The overlap of two normal densities
# (the Bhattacharyya coefficient) has one factor for equal duration, and one that
# falls exponentially with the gap between the means. We give the second a heavy tail, and take the
# square root. This is the **temporal kernel**
#
# $$
# \nu = \Big(\frac{2 \sqrt{v_c v_{c'}}}{v_c + v_{c'}}\Big)^{1/4}
# \Big(1 + \frac{(m_c - m_{c'})^2}{4 (v_c + v_{c'})}\Big)^{-1/2} . \tag{18.4}
# $$
#
# Each cluster is linked to the 20 **nearest neighbours** by cosine times $\nu$, and all other
# cosines are taken as 0. For two groups of clusters $A$ and $B$, let $C_{AB}$ be the sum of
# $\sqrt{n_c n_{c'}} \; \mu_c \cdot \mu_{c'}$ over $c \in A$ and $c' \in B$, let $W_A$ be the sum of
# $\sqrt{n_c}$, and let $n_A$ be the number of posts. Their similarity is
#
# $$
# \frac{\nu \, C_{AB}}{\sqrt{Z_A Z_B}}, \qquad Z_A = W_A \sqrt{C_{AA}} \; \frac{n_A}{n_A + 4} .
# \tag{18.5}
# $$
#
# With $W_A^2$ for $Z_A$ this would be **average linkage**, and with $C_{AA}$ **centroid linkage**.
# The first hardly lets a large story grow, and the second lets it swallow the stream, so we take
# their geometric mean. The last factor corrects for **attenuation**: a centroid of few posts is
# noisy, which lowers its cosines. In each pass, a group joins its most similar one if that is
# larger, is not moving itself, and passes a threshold.
#
# The same linkage runs at two levels. Above 0.28, two clusters are one. Above a lower bar they are
# episodes of one **story**. No single number suits all streams there: a cosine of 0.15 is
# remarkable among disasters on different continents, and ordinary among senators. But most of a
# cluster's 20 neighbours are unrelated to it, so the median similarity of all neighbours measures
# what chance gives in this stream. The bar for stories is that median plus 0.085.
#
# The slider sets $b$ of (18.1). Each dot is a post, in the row of its true event and the colour of
# its cluster, so a perfect result has one colour per row. Before you drag it to 0: will events be
# split, or joined to each other?

# %%
frames = {boost: sl.CBTC(boost=boost).fit_predict(stream) for boost in (0, 0.5, 1.25, 3)}


def draw_clusters(boost=1.25, frames=frames, posts=stream.posts):
    title = f"boost {boost}: F1 {compute_f1(frames[boost], posts['label']):.2f}"
    return figures.plot_posts_by_event(posts, frames[boost], title)


sl.widgets.explore(draw_clusters, boost=list(frames))

distinct_counts = {
    boost: pd.crosstab(stream.posts["label"], labels).idxmax(axis=1).nunique()
    for boost, labels in frames.items()
}
claim(distinct_counts[0] < distinct_counts[1.25], "without bursts, events are joined")

# %% [markdown]
# Without bursts, events on the same subject are joined, since only their words are left.
#
# ## Event or theme?
#
# Some clusters are standing themes, such as birthday wishes. It is tempting to test whether a
# cluster's posts are close in time. But we *made* the clusters from posts close in time, so they
# would pass too easily. Words are not of our making. The **null hypothesis** is that words are
# independent of time. Say that a word is in $d$ posts, and $h$ of those lie in an interval that
# holds a share $q$ of the stream. Under the null, the count $H$ in that interval is binomial, and
# the p-value is $P(H \ge h)$.
#
# We tried many words and intervals, which makes this a **scan statistic** (Kulldorff, 1997). Only
# the $V_h$ words with at least $h$ uses could have done as well (Tarone, 1990), and sliding the
# interval multiplies a p-value by about $h / q$. So the null expects
#
# $$
# E = V_h \, \frac h q \, P(H \ge h), \qquad H \sim \text{Binomial}(d, q) \tag{18.6}
# $$
#
# results as extreme in the whole stream. Take a word with 12 uses, 9 of them in one week of a year,
# when 3,000 words have 9 uses or more.

# %%
d, h, q = 12, 9, 1 / 52
p_value = binom.sf(h - 1, d, q)
assert np.isclose(p_value, events.compute_binomial_tail(h, d, q)), "p_value must be P(H >= h)"
print(f"The p-value is {p_value:.1e}, and E = {3000 * h / q * p_value:.1e}.")

# %% [markdown]
# A cluster's intervals are the shortest that hold 100, 90, 75, 50, 30 and 20% of its posts, with
# $q$ no less than a mean window's. Its words are those in 35% of its posts or more. It is credited
# with a word's $E$ if it holds at least half of the $h$ uses, and it keeps its least $E$. The
# **Benjamini-Hochberg** procedure (1995) then sorts the clusters by $E$, finds the last rank $j$
# with $E \le 0.05 \, j$, and calls the first $j$ **events**. That aims at a **false discovery
# rate** of 5%. The others are **themes**.
#
# ### Count people, not posts
#
# The binomial takes posts as independent, and 500 posts by one bot are not. Let an author write a
# share $\phi$ of the stream and $y$ posts of the cluster. From the other authors' posts we would
# expect $(n_c - y) \, \phi / (1 - \phi)$ of them, and we count no more than that, or than one. The
# cluster's **effective size** is
#
# $$
# \sum_{\text{authors}} \min\Big(y, \, \max\big(1, \, (n_c - y) \frac{\phi}{1 - \phi}\big)\Big) ,
# \tag{18.7}
# $$
#
# over the posts that are not **near-duplicates** of an earlier one. In (18.6), the $h$ uses shrink
# by the effective size over $n_c$. Here are three clusters of 60 posts, in a stream where 1,000
# people and 6 newspapers also post.

# %%
authors_by_cluster = {
    "60 people": np.arange(60),
    "one bot": np.full(60, 2000),
    "six newspapers": 1000 + np.arange(60) % 6,
}
other_authors = np.r_[np.arange(1000), 1000 + np.arange(6000) % 6]
authors = np.concatenate([*authors_by_cluster.values(), other_authors])
author_labels = np.r_[np.repeat([0, 1, 2], 60), np.full(len(other_authors), -1)]
effective_sizes = events.compute_effective_sizes(author_labels, authors, 3)
claim(effective_sizes[1] == 1 and effective_sizes[2] > 40, "the bot counts once, the papers mostly")
pd.Series(effective_sizes, list(authors_by_cluster), name="effective size").round().astype(int)

# %% [markdown]
# The crowd counts in full, and the bot once. The newspapers write most of the stream, so their 60
# posts count almost in full: a large story keeps its rank in a stream of few accounts.
#
# Events are ranked by `strength`, the largest binomial **log-likelihood ratio**
# $h \ln \frac{h}{d q} + (d - h) \ln \frac{d - h}{d (1 - q)}$ of any of the cluster's words. There
# the word's uses outside the cluster count as evenly spread, so it is the cluster's own doing.
#
# The control is to **permute the timestamps**, which leaves the words and removes all events.

# %%
permuted = sl.CBTC().fit(streams.load("simulated chatter, shuffled"))
kinds = {"real": model.events_["kind"], "permuted": permuted.events_["kind"]}
claim((kinds["permuted"] == "event").sum() <= 1, "at most one event survives the permutation")
figures.plot_strengths(model.events_["strength"], permuted.events_["strength"])
plt.show()
pd.DataFrame({name: kind.value_counts() for name, kind in kinds.items()}).fillna(0).astype(int)

# %% [markdown]
# Both have many weak clusters, the themes. Only real times give strong ones.
#
# ## The algorithm
#
# > **Input:** a batch of posts in time order, and the clusters and stories so far.
# >
# > 1. Find **near-duplicates**: posts of one day that share 70% of their words (by MinHash). Count
# >    only the 1st, 2nd, 8th, 32nd, ... of each. All take their original's labels.
# > 2. Add the batch to the word counts, and find its words' bursts, from 60 windows before it on.
# > 3. Build the features (18.1) of the batch and of the last 2,000 posts at -1. A known cluster
# >    within 30 days has the bursts of its mean time.
# > 4. Make micro-clusters in a single pass, and drop those of one post.
# > 5. Twice: merge by (18.5) above 0.28, and reassign every post by (18.3). After each of the two,
# >    drop new clusters under 3 posts. Known clusters never merge with each other.
# > 6. Twice: merge into stories by (18.5), above the median similarity plus 0.085, with each story
# >    so far as one cluster. A post at -1 joins the story of the highest (18.3), if above 0.
# > 7. Test the clusters by (18.6) and (18.7), and name each by a frequent phrase of its best words.
#
# `fit` is one such batch, or one per 100,000 posts. `resolution` multiplies the thresholds of steps
# 4 to 6.
#
# ## What happened?
#
# Now we can read a stream: tweets on health from July to December 2014 or, without that set, the
# simulation.

# %%
is_real = bool(streams.filter_available("health"))
news = streams.load("health").between("2014-07", "2015") if is_real else stream
news_model = sl.CBTC().fit(news)
sl.plots.event_timeline(news_model, 14, by_story=True)
plt.show()

# %% tags=["prose", "raises-exception"]
# What the timeline shows
news_events = news_model.events_.query("kind == 'event'")
top_story = news_model.stories_.nlargest(1, "strength").iloc[0]
reading = f"""Of {news_model.n_clusters_:,} clusters, {len(news_events)} are events, and
    {np.mean(news_model.labels_ < 0):.0%} of the posts are in none. A grey row is a whole story,
    above its strongest events. The strongest story is "{top_story["name"]}", with
    {top_story["posts"]:,} posts in {top_story["events"]} clusters."""
if is_real:
    claim("ebola" in top_story["name"].lower(), "Ebola is the strongest story")
    reading += """ Small news stands beside it, and so do holidays, which are bursts too: strength
    measures concentration, and not importance."""
say(reading)

# %% [markdown]
# ## Day by day
#
# `partial_fit` runs the algorithm on a new batch, and no id or label that was handed out changes.
# The clusters that are still open enter the batch as their pruned centroids (18.2). A young cluster
# is tested after every batch, and an old one only when it has grown by an eighth, so that a day's
# cost depends little on the history. `new_events` then answers "what was new this week?".

# %%
weekly_model = sl.CBTC()
weekly_f1 = compute_f1(beyond_cbtc.fit_by_period(weekly_model, stream, "week")["cluster"])
claim(weekly_f1 > gap["default"] - 0.05, "week by week loses little on this stream")
print(f"F1: {weekly_f1:.2f} week by week, and {gap['default']:.2f} in one fit")
latest = weekly_model.new_events(until="2024-02-20").head(5)
latest[["name", "posts", "story"]].assign(start=latest["start"].dt.date)

# %% [markdown]
# ## Against the baselines
#
# These results are on eight real streams. Some label small events, and some whole stories, so the
# **two-level F1** lets each true event take the better of a cluster and a story. `senate tags` and
# `needles` hide their events in chatter. The baselines are the single pass on TF-IDF centroids, and
# sentence embeddings (all-MiniLM-L6-v2) clustered by UMAP and HDBSCAN, which cannot read `tdt2`, as
# its words are only numbers. Each has the best single one of its settings over all the streams.
# Our constants were chosen on these streams too, and there are more of them:
# `studies/beyond_cbtc.py` has the record, and [the manual](../docs/events.md) has scores on days
# that were held out.

# %%
RERUN = False  # True recomputes the rows of CBTC
tables = studies.tables("beyond_cbtc", RERUN)
stream_names = list(streams.EVENT_STREAMS)
own_scores = tables["scores"].query("data in @stream_names")
default_scores = own_scores.query("variant == 'default'")
baselines = {"single pass": "event_rivals", "sentence embeddings": "embedding_rival_events"}
runs_by_method = {
    "CBTC, clusters and stories": default_scores.assign(
        f1=default_scores["two_level_f1"], ari=default_scores["story_ari"]
    ),
    "CBTC, clusters alone": default_scores,
} | {
    method: event_rivals.select_best_setting(studies.read_stored_table(name), stream_names)
    for method, name in baselines.items()
}
runs = pd.concat(rows.assign(method=method) for method, rows in runs_by_method.items())
runs = runs.query("data in @stream_names")
figures.plot_method_scores(runs, stream_names)
plt.show()
runs.groupby("method", sort=False).agg(
    F1=("f1", "mean"), ARI=("ari", "mean"), streams=("f1", "size")
).round(2)

# %% tags=["prose", "raises-exception"]
# What the scores show
f1_by_method = runs.pivot_table("f1", "data", "method")
two_level_f1 = f1_by_method["CBTC, clusters and stories"]
losses = f1_by_method.index[f1_by_method[list(baselines)].max(axis=1) > two_level_f1]
by_variant = own_scores.groupby("variant")[["f1", "two_level_f1"]].mean()
permuted_counts = tables["permuted"].query("times == 'permuted'")["events"]
planted = tables["planted"][["planted", "found"]].sum()
claim(f1_by_method.mean().idxmax() == two_level_f1.name, "the two levels have the best mean F1")
say(f"""{studies.describe_origin(own_scores)}: the mean two-level F1 is {two_level_f1.mean():.2f}.
    A baseline has the better F1 on {listed(losses, "`{}`") if len(losses) else "no stream"}. Where
    the labels are whole stories, as in `crisis` and `tdt2`, clusters alone score lower, because
    they are episodes. All methods are low on `senate tags`, where a post on an event counts as an
    error if it lacked the event's hashtag.

    **Bursts do work:** without their features, the two-level F1 is
    {by_variant["two_level_f1"]["no burst features"]:.2f}. Fed window by window, with no label ever
    corrected, it is {by_variant["two_level_f1"]["window by window"]:.2f}. With permuted timestamps,
    {len(permuted_counts)} streams have {permuted_counts.sum()} events in all. Of
    {planted["planted"]} events of eight headlines, each planted within a week of a year of tweets,
    {planted["found"]} are found.""")

# %% [markdown]
# ## Every constant
#
# This **ablation** changes one setting at a time, to a lower and a higher value. A threshold of 10
# switches its stage off, and so does an overlap of 2. The two-level F1 is the mean over the parts
# of the eight streams that were tuned on. The test's constants cannot change that, so the last
# columns count the events of the simulated stream, fed week by week. It has 40 true ones.

# %%
ablation = tables["ablation"].set_index(["side", "name"])
default_values = vars(constants) | vars(OnlineParameters())
sides = {side: ablation.loc[side] for side in ("low", "high")}
default_row = ablation.loc["default", "default"]
default_f1, default_event_count = default_row[["two_level_f1", "weekly_events"]]
print(f"The defaults give a two-level F1 of {default_f1:.3f} and {default_event_count:.0f} events.")
pd.DataFrame(
    {"value": [f"{default_values[name]:,g}" for name in sides["low"].index]}
    | {side: rows["value"].map("{:,.7g}".format) for side, rows in sides.items()}
    | {f"F1, {side}": rows["two_level_f1"].round(3) for side, rows in sides.items()}
    | {f"events, {side}": rows["weekly_events"] for side, rows in sides.items()}
).rename_axis(None)

# %% [markdown]
# No value is critical: most changes cost 0.02 or less, and a few gain a little. The largest losses
# come from switching off the stories or the burst features. Without merging there are too many
# events, and so there are without `MIN_BURST_SHARE`, as several clusters then claim one burst.
#
# ## With $k$ given
#
# `CBTC(n_clusters=k)` answers the slides' own question, and keeps their plan: make too many
# clusters, merge them, and assign every post. It changes three things.
#
# **A smaller space, with context.** Latent semantic analysis (LSA) projects the TF-IDF rows on
# their leading singular vectors, so that posts with related words come out close. Let $z_i$ be such
# a row less the mean row. A vague post on the day of a storm is probably about the storm, so we add
# to each row a weighted mean of the *other* posts near its time:
#
# $$
# g_i = \frac{\sum_{j \ne i} K_{ij}\, z_j}{\sum_{j \ne i} K_{ij} + \alpha},
# \qquad K_{ij} = e^{-|t_i - t_j| / \ell}. \tag{18.8}
# $$
#
# This is **kernel smoothing**, with time in windows. As $g_i$ leaves post $i$ out, the bandwidth
# $\ell$ and the pseudo-count $\alpha$ can be chosen as the pair with which $g_i$ predicts $z_i$
# best. Time is used only if that gain is three standard errors above zero (`uses_time_`). Here are
# six posts on a storm (first axis) and then on an election.

# %%
z = np.array([[1, 0], [0.9, 0.1], [0.5, 0.5], [0.1, 0.9], [0, 1], [0.2, 0.8]])
t = np.array([0, 0, 1, 5, 5, 6])


def compute_context(z, t, bandwidth, pseudo_count):
    K = np.exp(-abs(t[:, None] - t) / bandwidth) - np.eye(len(t))
    return K @ z / (K.sum(axis=1) + pseudo_count)[:, None]


centred = z - z.mean(axis=0)
contexts = [
    compute_context(centred, t, bandwidth, pseudo_count)
    for bandwidth in sl.events.smoothing.BANDWIDTHS
    for pseudo_count in sl.events.smoothing.PSEUDO_COUNTS
]
best = min(contexts, key=lambda c: ((centred - c) ** 2).sum())
assert np.allclose(best, sl.events.compute_time_context(z, t)[0], atol=1e-5), (
    "compute_context must be (18.8)"
)
claim(best[2, 0] > 0 > best[2, 1], "the undecided post leans to the storm")
pd.DataFrame(z + best, pd.Index(t, name="day"), ["storm", "election"]).round(2).T

# %% [markdown]
# The third post was undecided, and now leans to the storm.
#
# **Consensus clustering.** On a sample of 5,000 posts, $3k$ clusters are merged down to $k$. The
# pair with the least $(1 - \cos) \, (n_c n_{c'} / (n_c + n_{c'}))^{1/4}$ goes first, so that a
# handful of odd posts does not survive as an event. There are eight such runs. A post is described
# by the clusters that it fell in, and spherical k-means clusters those descriptions. Bursts seed
# only one of the runs, so with $k$ given they matter little.
#
# **Words and time to the end.** The last stage is again a von Mises-Fisher mixture, now with no
# background. The log-probability of cluster $c$ is, up to a constant,
#
# $$
# \kappa \cos(x_i, \mu_c) + \ln p(c \mid t_i). \tag{18.9}
# $$
#
# We take $\kappa = 90$, and for $p(c \mid t)$ the cluster's share of the posts near $t$. Each post
# goes to its best cluster, left out of its own, five times over. Here the changes are added one at
# a time, on the simulated news without chatter. [Chapter 16](16_cbtc_tables.ipynb) has the real
# streams.

# %%
plain_news = streams.load("simulated news")
true_k = plain_news.posts["label"].nunique()
given = {
    "published": sl.CBTC.published(true_k),
    "LSA and consensus": sl.CBTC(true_k, use_time=False, refine=0),
    "with context": sl.CBTC(true_k, refine=0),
    "the default, with (18.9)": sl.CBTC(true_k),
}
scores = {
    name: sl.metrics.score_documents(plain_news.posts["label"], each.fit_predict(plain_news))["nmi"]
    for name, each in given.items()
}
claim(list(scores.values())[-1] > scores["published"], "the default beats the published method")
pd.Series(scores, name="NMI").round(2)

# %% [markdown]
# ## Where the default fails
#
# - **What counts as one story** is a matter of scale. Stories that share their people and their
#   days, such as those of an election campaign, may be joined, and episodes that lie weeks apart
#   may stay apart. Try `resolution`.
# - **Other words for the same thing.** Posts in two languages, or with no word in common, stay
#   apart.
# - **A story as long as the stream** is a theme, since there is no quiet time to compare it with.
# - **Small themes** are many, and often loose. Rank by `strength`, or raise `min_posts`.
# - **A much-quoted post** can pass for an event, if people add enough words of their own.
# - **Day by day**, an event's first posts keep their -1, and an early split is never mended,
#   because ids must stay.
#
# ## Recap
#
# Each burst is a feature (18.1). A post belongs to the cluster that explains its words and its time
# best, or to the background (18.3). One linkage (18.5) merges micro-clusters into clusters, and
# clusters into stories. A cluster is an event if one of its words is too concentrated in time for
# chance (18.6), counting people and not posts (18.7).
#
# ## Exercises
#
# **1.** Two posts have the same words, and all are in bursts of weight 10, but in *different*
# bursts. What is their cosine at $b = 1.25$? Take $r = 0$.

# %%
cosine = ...
check("18.1", cosine, show_solution=False)

# %% [markdown]
# **2.** A stream has 365 equally busy days and no other event. A new word is used only on one day,
# by different people in one cluster. With $V_h = 10{,}000$, how many uses make that an event?

# %%
use_count = ...
check("18.2", use_count, show_solution=False)

# %% [markdown]
# **3.** By (18.9), a post's cosine with a quiet event is 0.02 higher than with one that is in the
# news. How many times commoner must the second be on that day to win the post?

# %%
share_ratio = ...
check("18.3", share_ratio, show_solution=False)

# %% [markdown]
# ## References
#
# - Banerjee, A., Dhillon, I. S., Ghosh, J. and Sra, S. (2005). Clustering on the unit hypersphere
#   using von Mises-Fisher distributions. *Journal of Machine Learning Research* 6, 1345–1382.
# - Benjamini, Y. and Hochberg, Y. (1995). Controlling the false discovery rate: a practical and
#   powerful approach to multiple testing. *Journal of the Royal Statistical Society B* 57(1),
#   289–300.
# - Deerwester, S., Dumais, S. T., Furnas, G. W., Landauer, T. K. and Harshman, R. (1990). Indexing
#   by latent semantic analysis. *Journal of the American Society for Information Science* 41(6),
#   391–407.
# - Kalogeratos, A., Zagorisios, P. and Likas, A. *Improving text stream clustering using term
#   burstiness and co-burstiness*. Slides.
# - Kleinberg, J. (2002). Bursty and hierarchical structure in streams. *Proceedings of KDD*,
#   91–101.
# - Kulldorff, M. (1997). A spatial scan statistic. *Communications in Statistics: Theory and
#   Methods* 26(6), 1481–1496.
# - Tarone, R. E. (1990). A modified Bonferroni method for discrete data. *Biometrics* 46(2),
#   515–522.
# - Yang, Y., Pierce, T. and Carbonell, J. (1998). A study of retrospective and on-line event
#   detection. *Proceedings of SIGIR*, 28–36. The single-pass baseline.

# %% [markdown]
# [← 17. Beyond the paper](17_beyond_ucit.ipynb) · [Contents](00_start_here.ipynb#Contents) ·
# [19. Events in communities →](19_events_in_communities.ipynb)

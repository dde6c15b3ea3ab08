# %% [markdown]
# # 0. Start here
#
# Take the tweets of the US senators, and hide their parties. **Can a program find the two sides,
# month by month, and say what each talks about?** This page does that with UCIT, which clusters
# *users* over time. It then finds the news with CBTC, which clusters *posts* into events.
# The other chapters derive both methods, rerun their sources' experiments, and improve on them.
#
# Prerequisites: none. Choose **Run → Run All Cells** to bring the sliders to life.
# Run time: about 15 s, and more the first time, when data is downloaded and code is compiled.
#
# Skip to: [contents](#Contents) · [map of the sources](#Map-of-the-sources) ·
# [what held](#What-held) · [working with the chapters](#Working-with-the-chapters) ·
# [notation and terms](../docs/notation.md)

# %%
import matplotlib.pyplot as plt
import pandas as pd

import streamlab as sl
from course import claim, listed, say
from figures.overview import compute_log_odds, format_claims, plot_log_odds, plot_scores
from studies import read_stored_table, streams, verdicts

pd.set_option("display.max_colwidth", 100)
sl.plots.use_style()

# %% [markdown]
# ## The stream
#
# A **stream** is a table of posts, each with a user, a time and a text, and a table of who follows
# whom. We take the last twelve months of the data set `senate`. (If it cannot be downloaded, the
# next cell says so, and two groups of simulated users stand in for the parties.)

# %%
name, stream = streams.load_user_stream("2021-04", n_months=12)
stream.summary().to_frame(name)

# %% [markdown]
# ## Two sides
#
# To make the task harder, and the fit quick, we keep at most 4 random posts per user and month.
# UCIT reads them one month at a time and never looks ahead. It judges a user both by their own
# words and by their **followees**, the accounts that they follow, and puts similar users into
# **clusters**. It also learns **topics**, which are sets of words used together, and each user's
# interest in them.

# %%
sample = sl.datasets.cap_posts(stream, 4)
users = sl.UCIT(n_clusters=2, period="month", progress=False, random_state=0).fit(sample)
users.clusters().set_index("cluster")

# %% [markdown]
# These are the last month's two clusters, with the words that set each apart and the users nearest
# its middle. Are they the parties? **NMI**, normalised mutual information, is 1 when clusters match
# the true labels exactly, and near 0 when they say nothing about them.
#
# The weight of followees against a user's own posts is called **λ**. By default the model estimates
# it from the data; here we set it to four values ourselves. At λ = 0 it uses no follow graph at
# all. As a **baseline**, we also cluster the follow graph alone, with no text.

# %%
settings = {"n_clusters": 2, "progress": False, "random_state": 0}
fits = {lam: sl.UCIT(lam=lam, **settings).fit(sample) for lam in (0, 0.2, 0.5, 0.8)}
graph_alone = sl.baselines.GraphOnly(n_dimensions=2, **settings).fit(sample)


def score_months(model):
    return sl.metrics.score_users(model.labels_, stream).set_index("period")["nmi"]


scores = {lam: score_months(model) for lam, model in fits.items()}
controls = {"no graph (λ = 0)": scores[0], "graph alone": score_months(graph_alone)}
log_odds = {lam: compute_log_odds(model, stream) for lam, model in fits.items()}

# %% [markdown]
# In the upper panel each dot is a user in a month. The dashed line parts the two clusters, and the
# further from it, the higher the model's **posterior probability**. Colour is the true label, which the model never saw.
# Before you drag λ to 0, predict: with only a few posts a month to go on, how long will the text
# alone take to sort the users?


# %%
def draw_fit(lam=0.5):
    figure, (top, bottom) = plt.subplots(2, figsize=(8.5, 5.2), sharex=True, height_ratios=[2, 1])
    plot_log_odds(top, log_odds[lam])
    top.set(title=f"{name}, fitted at λ = {lam}", xlabel="")
    plot_scores(bottom, {"UCIT": scores[lam]} | controls)
    return figure


sl.widgets.explore(draw_fit, lam=sorted(fits))

# %% [markdown]
# A dot among the other colour is a mistake. Here is the same again, with no follow graph.

# %%
_, ax = plt.subplots(figsize=(8.5, 3))
plot_log_odds(ax, log_odds[0])
ax.set_title(f"{name}, text alone")
plt.show()

# %% tags=["prose", "raises-exception"]
# What the two figures show
alone = scores[0]
helped = scores[0.5]
say(f"""
    On text alone, NMI is {alone.iloc[0]:.2f} in the first month and {alone.iloc[-1]:.2f} in the
    last, as the months add evidence. At λ = 0.5 it is {helped.iloc[0]:.2f} and
    {helped.iloc[-1]:.2f}. But these users mostly follow their own side, so the graph alone averages
    {controls["graph alone"].mean():.2f}, and a high score with it proves little. Nor do they change
    sides: where users do, and keep their old followees, a lower λ can be better.
""")
claim(alone.iloc[-3:].mean() > alone.iloc[0], "the months add evidence")
claim(controls["graph alone"].mean() > 0.8, "the graph alone scores well")

# %% [markdown]
# Here are the stored results of the full-size runs. They cover all 27 months of `senate`, and give
# the mean NMI over the second half of them and over five seeds. `senate` has every post.
# `quiet senate` keeps only 4 posts a month and 3 followees per user, too few for the graph alone.

# %%
full = read_stored_table("beyond_ucit_rivals").pivot_table("nmi", "data", "method")
full = full.loc[["senate", "senate, no graph", "quiet senate"], ["UCIT", "graph alone"]]
claim(full.loc["quiet senate", "graph alone"] < 0.3, "three followees are too few for the graph")
full.style.format(precision=2, na_rep="").set_uuid("full")

# %% [markdown]
# ## Who groups with whom
#
# Nothing says that there are only two groups. Left to itself the model chooses their number, and
# reports a single group if a permutation test finds no more. Here we ask for four, from up to 30
# posts per user and month.

# %%
fine = sl.UCIT(n_clusters=4, progress=False, random_state=0)
fine.fit(sl.datasets.cap_posts(stream, 30))
sl.plots.user_map(fine)
plt.show()

# %% [markdown]
# Users who lie close on this map are alike to the model. The legend gives each cluster's most
# distinctive words, and one user near the middle of each is named. Clusters keep their numbers from
# month to month, so we can follow people between them.

# %%
sl.plots.cluster_flows(fine)
plt.show()

# %% tags=["prose", "raises-exception"]
# The sizes of the four clusters
sizes = fine.clusters()["size"].sort_values(ascending=False)
say(f"""
    In the last month the clusters have {listed(sizes)} members who posted. The model does not force
    them to be of like size: where the data hold fewer than four groups, the rest stay tiny.
""")

# %% [markdown]
# A bar is a cluster in one month, as tall as the number of its members who posted. Pale ribbons are
# users who stay. A dark ribbon is drawn only for a move with high posterior probability, so a user who
# wavers on a faint line between two clusters draws none.
#
# ## What they talk about
#
# Of the model's 50 topics, these eight had the highest peaks. A topic's share is counted in
# **biterms**, the pairs of words that UCIT reads in place of whole posts.

# %%
sl.plots.topic_shares(fine)
plt.show()

# %% [markdown]
# A band swells when its subject is in the news. The same can be drawn for one user, here the most
# typical member of the first cluster.

# %%
sl.plots.user_interests(fine, fine.typical_users(n=1)["user"].iloc[0])
plt.show()

# %% [markdown]
# After the first month, which has no history, these bands change slowly, as a user's interests
# carry over from month to month.
#
# ## What happened
#
# CBTC ignores who wrote a post, and attends to when. It looks for **bursts**, spells in which a
# word is used far more than usual, and builds **events** from posts that share bursting words. It
# is not told how many there are, and it may leave a post in none. We give it the senators' last
# three months in full or, without those, simulated news amid chatter.

# %%
real = name == "senate"
recent = stream.between(users.periods_[-3]) if real else streams.load("simulated chatter")
events = sl.CBTC().fit(recent)
sl.plots.event_timeline(events, n=14)
plt.show()

# %% tags=["prose", "raises-exception"]
# What the timeline shows
kinds = events.events_["kind"].value_counts()
say(f"""
    Each row is an event, with its id, its name and its count of posts. In all, the
    {len(recent.posts):,} posts hold {kinds.get("event", 0):,} events, and {kinds.get("theme", 0):,}
    **themes**: clusters whose concentration in time is not significant. Related clusters form
    {len(events.stories_):,} **stories**. Another
    {(events.labels_ == -1).mean():.0%} of the posts belong to nothing. To read an event, pass its
    id to `events.typical_posts`.
""")

# %% [markdown]
# `partial_fit` adds further posts to these events, and `new_events` says what was new in a week.
# [Chapter 19](19_events_in_communities.ipynb) puts the two methods together, to ask which side took
# up each event first.
#
# ## Working with the chapters
#
# - **Change things.** Any cell can be edited and run again. If the text then describes other
#   settings than yours, one printed line says so.
# - **Exercises** have a cell to work in, which checks your answer. `show_solution=True` shows ours.
# - **Stored or live.** Chapters 7 to 10 and 16 to 18 show stored tables. `RERUN = True` in the
#   chapter recomputes them, and `python start.py rerun rq1` also stores a study's new tables.
# - **To reset a chapter,** close it and run `python start.py reset 03` in a terminal, in the
#   project's directory. Saving changes only the `.ipynb`.
#
# ## Contents
#
# Each chapter runs by itself. Chapters 1 to 10 and 11 to 16 are two courses, which can be taken in
# either order; they assume probability and NumPy. To use your own data now, go to chapter 20.
#
# | Chapter | Subject | Seconds to run |
# |:--|:--|--:|
# | [1. Short texts and biterms](01_biterms.ipynb) | The biterm topic model, and why it reads pairs of words | 10 |
# | [2. Priors that remember](02_priors.ipynb) | Dirichlet priors, by which one period informs the next | 5 |
# | [3. Collapsed Gibbs sampling](03_sampling.ipynb) | From the marginal likelihood to the full conditional | 20 |
# | [4. Learning the concentrations](04_precisions.ipynb) | How much to remember, by empirical Bayes | 15 |
# | [5. Clustering users](05_clustering_users.ipynb) | From interests to clusters, and how to score them | 15 |
# | [6. From the plain loop to the fast kernel](06_fast_kernel.ipynb) | The same sampler, made fast step by step | 20 |
# | [7. UCIT against its baselines](07_rq1_baselines.ipynb) | RQ1: a benchmark with seven baselines and two controls | 20 |
# | [8. The length of a period](08_rq2_period_length.ipynb) | RQ2: from a week to a year | 15 |
# | [9. What followees add](09_rq3_followees.ipynb) | RQ3: λ from 0 to 1, and a shuffled graph | 15 |
# | [10. Topics: representation and prediction](10_rq4_rq5_topics.ipynb) | RQ4 and RQ5: H-score and perplexity | 5 |
# | [11. Spherical k-means, and why its initialization matters](11_spherical_kmeans.ipynb) | Documents as vectors, and local optima | 10 |
# | [12. Bursts: Kleinberg's automaton](12_bursts.ipynb) | Burst detection by a hidden Markov model | 10 |
# | [13. Eight ways to weight a document by its bursts](13_representations.ipynb) | Bursts as term weights | 10 |
# | [14. The co-burst graph and spectral clustering](14_coburst_graph.ipynb) | Words that burst together | 10 |
# | [15. Prototypes, merging and the whole of CBTC](15_prototypes.ipynb) | From clusters of words to clusters of posts | 15 |
# | [16. The slides' tables, rerun](16_cbtc_tables.ipynb) | CBTC against random restarts, on real text | 10 |
# | [17. Beyond the paper: the default UCIT](17_beyond_ucit.ipynb) | Groups of any size, with confidence and moves | 25 |
# | [18. Beyond the slides: the default CBTC](18_beyond_cbtc.ipynb) | Events and stories amid chatter, day by day | 20 |
# | [19. Events in communities](19_events_in_communities.ipynb) | Which community took up an event first | 20 |
# | [20. Your own posts](20_your_own_posts.ipynb) | From an export to a report, with no code | 15 |
#
# ## Map of the sources
#
# Functions are named as they follow `sl.`. Chapters 1 to 16 study `UCIT.published()` and
# `CBTC.published()`, the methods as their sources describe them. Plain `UCIT()` and `CBTC()`, as on
# this page, add the changes of chapters 17 and 18.
#
# ### The UCIT paper
#
# Liang, Ren, Yilmaz and Kanoulas, *Collaborative User Clustering for Short Text Streams*.
#
# | In the source | Chapter and section | Function |
# |:--|:--|:--|
# | Algorithm 1: overview | [5. Algorithm 1, complete](05_clustering_users.ipynb#Algorithm-1,-complete) | `ucit.track_period`, `UCIT.published` |
# | Algorithm 1, step 1: biterms | [1. Biterms](01_biterms.ipynb#Biterms) | `ucit.make_biterms` |
# | Eq. 1: prior of a user's interests θ | [2. Equations 1 to 3: centre the prior on the last period](02_priors.ipynb#Equations-1-to-3:-centre-the-prior-on-the-last-period) | `ucit.compute_dynamic_prior` |
# | Eq. 2: prior of the collaborative interests ψ | [2. Equations 1 to 3: centre the prior on the last period](02_priors.ipynb#Equations-1-to-3:-centre-the-prior-on-the-last-period) | `ucit.compute_dynamic_prior` |
# | Eq. 3: prior of the topics φ | [2. Equations 1 to 3: centre the prior on the last period](02_priors.ipynb#Equations-1-to-3:-centre-the-prior-on-the-last-period) | `ucit.compute_dynamic_prior` |
# | Figure 1: plate diagram | [2. The generative process](02_priors.ipynb#The-generative-process) | in the chapter only |
# | Eq. 4: marginal likelihood | [3. Equation 4: integrate out the distributions](03_sampling.ipynb#Equation-4:-integrate-out-the-distributions) | in the chapter only |
# | Eq. 5: full conditional | [3. Equation 5: the full conditional](03_sampling.ipynb#Equation-5:-the-full-conditional) | `ucit.GibbsSampler.compute_conditional` |
# | Algorithm 2: sampling | [3. Algorithm 2: Gibbs sampling](03_sampling.ipynb#Algorithm-2:-Gibbs-sampling) | `ucit.GibbsSampler.sweep` |
# | Eq. 6: concentrations α, β and γ | [4. Equation 6: a fixed point](04_precisions.ipynb#Equation-6:-a-fixed-point) | `ucit.update_precision` |
# | Eq. 7: estimates of θ, ψ and φ | [4. Equation 7: reading off the estimates](04_precisions.ipynb#Equation-7:-reading-off-the-estimates) | `ucit.compute_posterior_mean` |
# | Algorithm 2: a whole period | [4. Algorithm 2, complete](04_precisions.ipynb#Algorithm-2,-complete) | `ucit.infer_period` |
# | Eq. 8: mixed interests ρ | [5. Equation 8: one vector for each user](05_clustering_users.ipynb#Equation-8:-one-vector-for-each-user) | `ucit.mix_interests` |
# | Precision, purity, ARI and NMI | [5. Scoring a clustering](05_clustering_users.ipynb#Scoring-a-clustering) | `metrics.score_users` |
# | Table 1: RQ1 | [7. Table 1, rerun](07_rq1_baselines.ipynb#Table-1,-rerun) | `experiments.run_grid` |
# | Figure 2: RQ2 | [8. Figure 2, rerun](08_rq2_period_length.ipynb#Figure-2,-rerun) | `Stream.by_period` |
# | Figure 3: RQ3 | [9. Figure 3, rerun](09_rq3_followees.ipynb#Figure-3,-rerun) | `ucit.mix_interests` |
# | Figure 4a: RQ4 | [10. Figure 4a, rerun: H-score](10_rq4_rq5_topics.ipynb#Figure-4a,-rerun:-H-score) | `metrics.h_score` |
# | Figure 4b: RQ5 | [10. Figure 4b, rerun: perplexity](10_rq4_rq5_topics.ipynb#Figure-4b,-rerun:-perplexity) | `metrics.perplexity` |
#
# ### The CBTC slides
#
# Kalogeratos, Zagorisios and Likas, *Improving Text Stream Clustering Using Term Burstiness and
# Co-burstiness*. The slides number only their algorithms.
#
# | In the source | Chapter and section | Function |
# |:--|:--|:--|
# | The stream S, and its figures | [11. A stream of documents](11_spherical_kmeans.ipynb#A-stream-of-documents) | `Stream.by_period` |
# | TF-IDF vectors | [11. Documents as vectors](11_spherical_kmeans.ipynb#Documents-as-vectors) | `cbtc.compute_tfidf` |
# | Cohesion | [11. Cohesion](11_spherical_kmeans.ipynb#Cohesion) | `cbtc.compute_cohesion`, `cbtc.run_spherical_kmeans` |
# | Purity, F1 and NMI | [11. Evaluating a clustering](11_spherical_kmeans.ipynb#Evaluating-a-clustering) | `metrics.score_documents` |
# | Kleinberg's cost σ | [12. The cost of a window](12_bursts.ipynb#The-cost-of-a-window) | `detect_bursts` |
# | The automaton's figure | [12. The trellis](12_bursts.ipynb#The-trellis) | `detect_bursts` |
# | Burst weight w | [12. The weight of a burst](12_bursts.ipynb#The-weight-of-a-burst) | `cbtc.compute_burst_weights` |
# | Figure of bursts in a stream | [12. A whole stream's bursts](12_bursts.ipynb#A-whole-stream's-bursts) | `cbtc.count_posts_by_window` |
# | B-VSM, SAB, SMB and the employed B-VSM | [13. Keep every term, and boost the bursty ones](13_representations.ipynb#Keep-every-term,-and-boost-the-bursty-ones) | `cbtc.build_representation` |
# | BAB, BMB, BT and Burst-VSM | [13. Keep only the bursty terms](13_representations.ipynb#Keep-only-the-bursty-terms) | `cbtc.build_representation` |
# | Co-burstiness of two terms | [14. The weight of an edge](14_coburst_graph.ipynb#The-weight-of-an-edge) | `cbtc.build_coburst_graph` |
# | Algorithm 2: segmenting the graph | [14. Algorithm 2: segmenting the term graph](14_coburst_graph.ipynb#Algorithm-2:-segmenting-the-term-graph) | `cbtc.segment_graph` |
# | Figure of term and document spaces | [15. From terms to documents](15_prototypes.ipynb#From-terms-to-documents) | `cbtc.compute_burst_weights` |
# | Synthetic prototype, and its figure | [15. The synthetic prototype](15_prototypes.ipynb#The-synthetic-prototype) | `cbtc.build_synthetic_prototype` |
# | Algorithm 3: bursty prototypes | [15. Algorithm 3: a prototype for each term cluster](15_prototypes.ipynb#Algorithm-3:-a-prototype-for-each-term-cluster) | `cbtc.build_bursty_prototypes` |
# | Algorithm 4: merging | [15. Algorithm 4: merging down to k](15_prototypes.ipynb#Algorithm-4:-merging-down-to-k) | `cbtc.merge_clusters` |
# | Algorithm 1: CBTC | [15. Algorithm 1: all of CBTC](15_prototypes.ipynb#Algorithm-1:-all-of-CBTC) | `cbtc.algorithm_1`, `CBTC.published` |
# | Temporal entropy $H_S$ | [16. How mixed is a stream?](16_cbtc_tables.ipynb#How-mixed-is-a-stream?) | `cbtc.compute_temporal_entropy` |
# | Timeline parameters and stream plots | [16. Generating a timeline](16_cbtc_tables.ipynb#Generating-a-timeline) | `datasets.generate_timeline` |
# | Data table | [16. The data table](16_cbtc_tables.ipynb#The-data-table) | `datasets.sample_classes` |
# | Results table | [16. The results table](16_cbtc_tables.ipynb#The-results-table) | `experiments.run_grid` |
#
# ## What held
#
# Every claim of both sources, against our reruns. Neither source's own streams are available, apart
# from the newsgroup and Reuters texts, so a claim that did not hold here may hold there. The
# verdicts are computed from the tables in `results/`, and the chapters give the details.

# %%
say(verdicts.RULE)
format_claims(verdicts.judge_all_studies())

# %% [markdown]
# ## References
#
# - Liang, Ren, Yilmaz and Kanoulas. *Collaborative User Clustering for Short Text Streams*.
# - Kalogeratos, Zagorisios and Likas. *Improving Text Stream Clustering Using Term Burstiness and
#   Co-burstiness*. Slides.

# %% [markdown]
# [1. Short texts and biterms →](01_biterms.ipynb)

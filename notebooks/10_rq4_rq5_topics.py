# %% [markdown]
# # 10. Topics: representation and prediction
#
# So far we have judged clusters. The paper's last two questions judge the model beneath them.
# **Do users of one group get similar interests (RQ4), and can the model predict words that it has
# not seen (RQ5)?** Its Figure 4 puts UCIT first on the one, and second only to GSDMM on the other.
#
# Prerequisites: the H-score and perplexity of [chapter 5](05_clustering_users.ipynb), and
# [chapter 7](07_rq1_baselines.ipynb). Run time: about 5 s.

# %%
from copy import copy

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import streamlab as sl
import studies
from course import check, claim, listed, say
from figures.comparisons import format_verdict_table, plot_dot_panels
from studies import describe_origin, protocol, rivals, rq4, streams, verdicts

sl.plots.use_style()

# %% [markdown]
# Each result below is marked **live** or **stored**. Set `RERUN = True` to compute the stored ones
# again on your own machine. An interrupted rerun resumes where it stopped. A stream that cannot be
# downloaded keeps its stored rows, and the captions say so.

# %%
RERUN = False
results = studies.tables("rq4", rerun=RERUN)

# %% [markdown]
# ## Held-out perplexity
#
# The models have different generative processes, over words, biterms or whole posts, so their own
# likelihoods cannot be compared. But each ends with interests $\rho_u$ and topics $\phi_z$, which
# give a probability to every word that a user might write. We hold out a random tenth of the posts,
# fit on the rest, and score all models by one formula, the **held-out perplexity** (Blei and
# others, 2003):
#
# $$
# \text{perplexity} = \exp\Big(-\frac{1}{N} \sum_{u, v} n_{uv} \ln \sum_z \rho_{uz}\,
# \phi_{zv}\Big), \tag{10.1}
# $$
#
# where user $u$ wrote word $v$ in the held-out posts $n_{uv}$ times, and $N$ is the total. Words
# and users that the fitted posts lack are left out, for all models alike. Wallach and others (2009)
# compare estimators for the harder case, in which a held-out document's topic proportions are
# unknown.
#
# Two reference models give the number a scale. A uniform model over $V$ words scores exactly $V$.
# The **unigram** model, which knows only how common each word is in the period, is the one to beat.

# %%
stream, period = streams.load_small_streams("simulated")["simulated"]
train, test = rq4.split_posts(stream, seed=0)
model = rivals.make_model("UCIT published", period, 0).fit(train)
rho = model.interests()
phi = model.phi_
last = model.periods_[-1]
held_out = rq4.count_user_words(test.between(last), rho.index, model.vocabulary_)
training_counts = (
    rq4.count_user_words(train.between(last), rho.index, model.vocabulary_).sum(axis=0) + 0.5
)


def compute_perplexity(probabilities):
    return np.exp(-(held_out.toarray() * np.log(probabilities)).sum() / held_out.sum())


V = len(model.vocabulary_)
predictions = {
    "uniform": np.full(V, 1 / V),
    "unigram": training_counts / training_counts.sum(),
    "UCIT": rho.values @ phi,
}
scores = pd.Series({name: compute_perplexity(table) for name, table in predictions.items()})
uniform = sl.metrics.perplexity(held_out, rho, np.full_like(phi, 1 / V))
expected = [uniform, sl.metrics.perplexity(held_out, rho, phi)]
assert np.allclose(scores[["uniform", "UCIT"]], expected, rtol=1e-4), "the code must follow (10.1)"
assert np.isclose(uniform, V, rtol=1e-4), "V must be the size of the model's vocabulary"
claim(scores["UCIT"] < scores["unigram"] < V / 4, "word frequencies go most of the way to UCIT")
say("*Live: the last of four simulated months.*")
scores.to_frame(f"perplexity, V = {V}").T.round().astype(int)

# %% [markdown]
# Word frequencies alone go most of the way from the uniform model to UCIT. So a perplexity far
# below $V$ proves nothing, and only the last step is owed to topics and interests.
#
# ## What followees do to each score
#
# The H-score is the mean distance within true groups over that between them. Like perplexity, it is
# better when lower, and 1 means that the interests know nothing of the groups. Below we keep the
# fit above, and vary only the $\lambda$ of Eq. 8.
#
# **Predict, then drag.** Followees make users of one group look alike. Will they also help to
# predict what one particular user writes next?

# %%
groups = stream.labels_at(last)[rho.index].sort_values(kind="stable")
frames = {}
points = {}
for lam in rivals.WEIGHTS:
    mixture = copy(model).set_params(psi_weight=lam).interests()
    roots = np.sqrt(mixture.loc[groups.index].to_numpy())
    frames[lam] = roots @ roots.T
    h_score = sl.metrics.h_score(*protocol.select_labelled(mixture, stream, last))
    points[lam] = {"H-score": h_score, "perplexity": sl.metrics.perplexity(held_out, mixture, phi)}
curve = pd.DataFrame(points).T


def draw_frame(lam=0.6, frames=frames, curve=curve):
    figure, (left, *panels) = plt.subplots(1, 3, figsize=(8.8, 2.9), width_ratios=[1.2, 1, 1])
    figure.colorbar(left.imshow(frames[lam], vmin=0, vmax=1), label="Bhattacharyya coefficient")
    left.set(xlabel="users, by group", ylabel="users, by group", title=f"Live, at λ = {lam}")
    for ax, measure in zip(panels, curve, strict=True):
        ax.plot(curve[measure], "o-", color=sl.plots.color("UCIT ψ"))
        ax.axvline(lam, color=sl.plots.GREY, zorder=0)
        ax.set(xlabel="λ in Eq. 8", ylabel=measure)
    return figure


sl.widgets.explore(draw_frame, lam=list(frames))
claim(curve.idxmin().between(0.2, 0.8), "both scores are best between the ends")

# %% [markdown]
# They do, in moderation: both scores are best between the ends. The left panel shows the overlap
# $\sum_z \sqrt{\rho_{uz} \rho_{u'z}}$ of each two users, their Bhattacharyya coefficient. The
# brighter blocks on the diagonal are the groups. A user's own $\theta$ rests on few posts and gives
# most topics almost no weight, so the followees **smooth** it, with probability for what the user
# has not yet written about. At $\lambda = 1$, nothing of the user's own $\theta$ is left.
#
# ## Figure 4a, rerun: H-score
#
# The full runs use chapter 9's streams. They go by quarter, or by year for `acl`, and score the
# test periods. Nothing is tuned. Filled dots mix in followees at $\lambda = 0.6$, by Eq. 8 for UCIT
# and by (7.1) for all the others, and lines span three seeds. Open dots use a user's own interests
# alone. The paper gives GSDMM no H-score, but a user's proportions of posts per topic serve for
# one. The default UCIT is run with `shared_words=False`, so that all have the same words.

# %%
runs = results.assign(relative=results["perplexity"] / results["unigram"])
mixed = runs.query("mix == 0.6")
own = runs.query("mix == 0")
say(f"*{describe_origin(results)}: the H-score. Further left is better.*")
plot_dot_panels(mixed, "h_score", rq4.MODELS, open_dots=own)
plt.show()

# %% tags=["prose", "raises-exception"]
# What the H-scores show
h_mixed, h_own = (
    rows.pivot_table("h_score", "method", "data", sort=False) for rows in (mixed, own)
)
worst = h_mixed.drop(rivals.DEFAULT).idxmax() == "UCIT published"
helped = (h_mixed < h_own - 0.005).sum()
say(f"""
    The paper has UCIT first. We find the published model behind every baseline on {worst.sum()} of
    the {len(worst)} streams. Of the {len(h_mixed)} models, followees help
    {"; ".join(f"{count} on {data}" for data, count in helped.items())}. The simulated graph is
    noisy. It helped above, with one month of a user's own posts, but a quarter of them is enough.
""")
claim(helped.idxmin() == "simulated", "followees help least on the simulated stream")

# %% [markdown]
# ## Figure 4b, rerun: perplexity
#
# Vocabularies differ, so we divide each perplexity by the unigram model's. A model to the right of
# the dashed line predicts worse than word frequencies do.

# %%
say(f"*{describe_origin(results)}: perplexity over the unigram model's. Further left is better.*")
for ax in plot_dot_panels(mixed, "relative", rq4.MODELS, open_dots=own):
    ax.axvline(1, color=sl.plots.INK, ls="--", lw=0.8)
plt.show()

# %%
models = mixed.pivot_table("perplexity", "method", "data", sort=False)
scale = mixed.groupby("data")[["unigram", "words"]].mean().T.rename({"words": "uniform, V"})
say(f"*{describe_origin(results)}: the perplexities themselves, with followees.*")
pd.concat([models, scale]).round().astype(int)

# %% tags=["prose", "raises-exception"]
# What the perplexities show
ratio = models / scale.loc["unigram", models.columns]
published = ratio.loc["UCIT published"]
short = ["simulated", "acl"]
default_wins = ratio.loc[rivals.DEFAULT] < 1
say(f"""
    Here the streams disagree. Where posts are short, in {listed(short)}, the published UCIT is
    level with the best baseline or ahead (filled dots). On the senators' longer tweets it falls
    behind, and for the quiet ones its perplexity is {published["quiet senate"]:.1f} times that of
    mere word frequencies.
    This is the overconfidence of chapter 7 again: a long post yields many biterms, which swamp the
    prior, and a word that the model then did not expect is very costly. The default UCIT beats word
    frequencies on {default_wins.sum()} of the {len(default_wins)} streams.
""")
best = ratio.drop(rivals.DEFAULT).min()
claim((published > 1.02 * best).drop(short), "it falls behind on the senators' tweets")
claim((published < 1.02 * best)[short], "the published UCIT is level with the best on short posts")
claim(
    published["quiet senate"] > 1 and worst["acl"],
    "it predicts long posts and separates `acl` badly",
)

# %% [markdown]
# ## What held

# %%
say(f"{verdicts.RULE}\n\n*{describe_origin(results)}: the claims of RQ4 and RQ5.*")
format_verdict_table(verdicts.judge_study("rq4", results))

# %% [markdown]
# ## Recap
#
# Models with different generative processes can be compared by the probability that they give to
# the same held-out words, with the unigram model as the baseline. Predicting words and separating
# groups are different skills: on `acl`, the published UCIT is among the best at one and last at the
# other. Nor need a low perplexity mean topics that people find coherent (Chang and others, 2009).
#
# ## Exercises
#
# **1.** Compute the live model's perplexity on its training posts. Why must a comparison of models
# not be made that way?

# %%
fitted_counts = ...  # like held_out, but from the last month of train
on_fitted = ...
check("10.1", on_fitted, show_solution=False)

# %% [markdown]
# **2.** Blend every user's interests with the mean of all users', one part to nine. All users now
# look alike. What is the H-score now, and why has it changed so little?

# %%
interests, truth = protocol.select_labelled(rho, stream, last)
before = sl.metrics.h_score(interests, truth)
blended = ...  # nine parts interests.mean(axis=0), and one part a user's own
after = ...
check("10.2", after, show_solution=False)

# %% [markdown]
# ## References
#
# - Blei, D. M., Ng, A. Y. and Jordan, M. I. (2003). Latent Dirichlet allocation. *Journal of
#   Machine Learning Research* 3, 993–1022.
# - Chang, J., Boyd-Graber, J., Gerrish, S., Wang, C. and Blei, D. M. (2009). Reading tea leaves:
#   how humans interpret topic models. *NIPS*, 288–296.
# - Liang, S., Ren, Z., Yilmaz, E. and Kanoulas, E. *Collaborative User Clustering for Short Text
#   Streams.*
# - Wallach, H. M., Murray, I., Salakhutdinov, R. and Mimno, D. (2009). Evaluation methods for topic
#   models. *ICML*.

# %% [markdown]
# [← 9. What followees add](09_rq3_followees.ipynb) · [Contents](00_start_here.ipynb#Contents) ·
# [11. Spherical k-means →](11_spherical_kmeans.ipynb)

"""Solutions to the exercises of chapter 13."""

# %% 13.1
# Those that use a bursty term outside its burst, where SMB multiplies by 0.
answer = set(texts[(schemes["SMB"] != schemes["employed B-VSM"]).any(axis=1)])

# %% 13.2
# It does so if $w < 1$. A burst must save more than its transition cost, so
# $w > \gamma \ln T$, and $\gamma \ge 1 / \ln T$ is enough.
answer = 1 / np.log(len(docs.dates))
assert docs.detect_bursts(gamma=answer)["weight"].min() >= 1, "Restore docs to daily windows."
print(f"At γ = 0, the smallest weight is {docs.detect_bursts(gamma=0)['weight'].min():.3f}.")

# %% 13.3
# The logarithm keeps a large weight from dominating its document.
damped = W.copy()
damped.data = 1 + np.log1p(damped.data)
answer = compute_mean_nmi(cbtc.build_representation(tfidf, damped, "employed B-VSM"))
plain = live_results["TF-IDF"][0]
raw = live_results["employed B-VSM"][0]
print(f"TF-IDF {plain:.2f}, raw weight {raw:.2f}, damped {answer:.2f}")

"""Fill numba's cache and matplotlib's font list, so that the first chapter does not wait for them.

`start.py` and Binder's `postBuild` run this once, after installing.
"""

import matplotlib.pyplot  # noqa: F401
import numpy as np

import streamlab as sl

POST_COUNT = 3_000  # enough for language detection to take a sample

print("Compiling the kernels, once.", flush=True)
users = sl.datasets.simulate_users(n_users=40, n_posts=POST_COUNT, n_months=2)
sl.UCIT(progress=False).fit(users)
sl.ucit.make_biterms(sl.text.encode(users.posts["text"][:1]), np.zeros(1, int), 1)
news = sl.datasets.simulate_news(POST_COUNT)
sl.CBTC().fit(news)
sl.CBTC(n_clusters=10).fit(news)

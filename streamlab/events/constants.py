"""Every constant that the online algorithm's clusters, stories and events depend on.

Other modules read them from here at call time. The study `beyond_cbtc` varies each one, and records
the streams on which they were chosen. Chapter 18 has the equations.
"""

# Tuned on labelled streams.
WINDOW_POSTS = 100  # the clock's resolution in ticks, and the posts that make a window dense
CENTROID_EXPONENT = 0.75  # below 1, so that one dominant word cannot decide for a post
MIN_CENTROID_WEIGHT = 0.02  # smaller entries of a unit centroid are set to 0
MAX_CLUSTERS_PER_FEATURE = 120  # a centroid keeps a feature if it has 1 / this of its squares
SEED_THRESHOLD = 0.7  # the single pass needs a cosine of this over sqrt(words in the post)
CONCENTRATION = 33.0  # the von Mises-Fisher kappa, which grows with the 4th root of those words
BACKGROUND_LOG_ODDS = 7.5  # the background's score, in nats
ROUND_COUNT = 2  # of merging, at each level
NEIGHBOR_COUNT = 20  # per cluster, in the graph on which clusters merge
HALF_RELIABILITY_POSTS = 4  # a centroid of n posts has reliability n / (n + this)
EVENT_THRESHOLD = 0.28  # the similarity above which two clusters are one
STORY_THRESHOLD = 0.085  # that above which they share a story, beyond the stream's chance level
MIN_WORD_SHARE = 0.35  # of a cluster's posts, for a word to be tested
MIN_BURST_SHARE = 0.5  # of a word's uses in an interval, for a cluster to be credited with them

# Set by convention or by what they stand for.
FALSE_DISCOVERY_RATE = 0.05
DEGREES_OF_FREEDOM = 3  # of a cluster's Student-t density in time
MIN_DUPLICATE_OVERLAP = 0.7  # of the longer post's words
DENSE_FRACTION = 0.1  # of the posts must lie in dense windows, for windows under a day
HORIZON = 30  # days, or windows if those are longer: a longer silence ends a cluster

# Bounds on time and memory.
POSTING_LIST_CAPACITY = 16  # clusters per feature in the single pass
OUTLIER_BUFFER_SIZE = 2_000  # unassigned posts that are clustered again with the next batch
RETEST_GROWTH = 1.125  # a cluster older than 2 x HORIZON is tested once per growth by this factor
CHUNK_SIZE = 100_000  # a longer batch is processed as several

"""A cluster's name: a short phrase of its best words, spelled as in one of its posts."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd
import pyarrow as pa
import regex
from scipy import sparse

from streamlab.kernels.sorting import argsort_by_label, select_top_entries
from streamlab.text import Corpus
from streamlab.text.escapes import unescape
from streamlab.text.folding import fold_text

SAMPLE_SIZE = 24  # posts searched per cluster
CANDIDATE_WORD_COUNT = 15  # a phrase is coded by its words' ranks, in four bits each
MAX_PHRASE_WORDS = 4
BIGRAMS_PER_WORD = 2.5  # in scripts without spaces, whose tokens are overlapping character pairs
SINGLE_WORD_FACTOR = 0.6  # a phrase is a better name than a word

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_SPACED_LETTER = regex.compile(rf"(?!{_UNSPACED.pattern}|[\p{{Katakana}}ー])[\p{{L}}\p{{N}}]")
# What may stand between two words of a phrase: short stop words and numbers, but no punctuation.
_GAP = re.compile(r"(?:(?:'s)?[ '/-]?#?|\w{1,2}|(?:'s)?[ -](?:[\w&]{1,4}[ '-]){1,2})")


@dataclass(frozen=True, kw_only=True)
class Phrase:
    """A run of words in the posts of a cluster."""

    text: str
    post_count: float  # estimated from the sample


@dataclass(frozen=True, kw_only=True)
class PhraseIndex:
    """The phrases of K clusters, best first within each cluster."""

    table: dict[str, np.ndarray]  # per phrase: post, first token, length, post_count
    offsets: np.ndarray  # (K + 1,): each cluster's rows of `table`
    corpus: Corpus
    texts: pa.Array

    def iterate_phrases(self, cluster: int) -> Iterator[Phrase]:
        """Yield the cluster's phrases that a post spells without punctuation, best first."""
        for row in range(self.offsets[cluster], self.offsets[cluster + 1]):
            start = self.table["start"][row]
            tokens = self.corpus.tokens[start : start + self.table["length"][row]]
            words = self.corpus.vocabulary[tokens].tolist()
            text = find_spelling(words, self.texts[self.table["post"][row]].as_py())
            if text or len(words) == 1:  # a custom tokenizer's words may occur in no text
                yield Phrase(text=text or words[0], post_count=self.table["post_count"][row])

    def choose_phrase(
        self, cluster: int, used_names: Sequence[set[str]] = (), own_name: str = ""
    ) -> Phrase:
        """Return the best phrase that is `own_name`, or in no set of case-folded `used_names`."""

        def is_available(text: str) -> bool:
            name = text.casefold()
            return name == own_name.casefold() or not any(name in names for names in used_names)

        best = None
        for phrase in self.iterate_phrases(cluster):
            if is_available(phrase.text):
                return phrase
            best = best or phrase
        text = best.text if best else "Unnamed"
        texts = (f"{text} ({number})" if number > 1 else text for number in count(1))
        return Phrase(text=next(filter(is_available, texts)), post_count=0)


def build_phrase_index(
    posts: pd.DataFrame, corpus: Corpus, word_indices: np.ndarray, scores: sparse.csr_array
) -> PhraseIndex:
    """Rank the runs of each cluster's best words, on a sample of its posts.

    A run in m posts scores sqrt(m - 0.8) times the sum of the square roots of its words' scores.

    Args:
        posts: text, similarity, and cluster, a row of `scores` or -1.
        corpus: the tokens of `posts`.
        word_indices: the column of `scores` for each word of `corpus.vocabulary`.
        scores: (K, V), from `score_words`.
    """
    cluster_count = scores.shape[0]
    rows, sample_weights = _sample_posts(posts, cluster_count)
    sample = corpus.take(rows)
    token_posts = np.repeat(np.arange(len(rows)), sample.lengths)
    token_clusters = posts["cluster"].to_numpy()[rows][token_posts].astype(np.int64)
    top_words, top_scores = select_top_entries(scores, CANDIDATE_WORD_COUNT)
    is_match = top_words.take(token_clusters, axis=0) == word_indices[sample.tokens][:, None]
    ranks = is_match.argmax(axis=1)
    is_candidate = is_match[np.arange(len(ranks)), ranks]
    token_scores = np.sqrt(top_scores[token_clusters, ranks])
    token_sizes = np.ones(len(corpus.vocabulary))
    used_words = np.flatnonzero(np.bincount(sample.tokens[is_candidate]))
    bigrams = [word for word in used_words.tolist() if _UNSPACED.match(corpus.vocabulary[word])]
    token_sizes[bigrams] = 1 / BIGRAMS_PER_WORD

    # Runs grow by one token per iteration. `codes` identifies a run's cluster and words.
    starts = np.flatnonzero(is_candidate)
    codes = token_clusters[starts]
    word_masks = np.zeros(len(starts), int)
    sizes = np.zeros(len(starts))
    score_sums = np.zeros(len(starts))
    tables = []
    for length in count(1):
        ends = starts + length - 1
        word_masks = word_masks | 1 << ranks[ends]
        sizes = sizes + token_sizes[sample.tokens[ends]]
        score_sums = score_sums + token_scores[ends]
        _, firsts, codes = np.unique(16 * codes + ranks[ends], True, True)
        post_counts = np.bincount(codes)
        factors = np.where(sizes[firsts] <= 1, SINGLE_WORD_FACTOR, 1)
        tables.append(
            {
                "start": starts[firsts],
                "length": np.full(len(firsts), length),
                "post_count": post_counts,
                "score": factors * np.sqrt(post_counts - 0.8) * score_sums[firsts],
            }
        )
        following = np.minimum(ends + 1, len(ranks) - 1)
        continues = is_candidate[following] & (token_posts[following] == token_posts[starts])
        continues &= word_masks >> ranks[following] & 1 == 0  # no word twice
        continues &= sizes + token_sizes[sample.tokens[following]] <= MAX_PHRASE_WORDS + 1e-6
        if not continues.any():
            break
        starts, codes, word_masks, sizes, score_sums = (
            values[continues] for values in (starts, codes, word_masks, sizes, score_sums)
        )

    table = {name: np.concatenate([part[name] for part in tables]) for name in tables[0]}
    clusters = token_clusters[table["start"]]
    table["post"] = token_posts[table["start"]]
    table["post_count"] = table["post_count"] * sample_weights[clusters]
    order = argsort_by_label(clusters, table.pop("score"))
    return PhraseIndex(
        table={name: column[order] for name, column in table.items()},
        offsets=clusters[order].searchsorted(np.arange(cluster_count + 1)),
        corpus=sample,
        texts=pa.array(posts["text"].iloc[rows].astype("str")),
    )


def _sample_posts(posts: pd.DataFrame, cluster_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return up to `SAMPLE_SIZE` rows per cluster, and the posts (K,) that each one stands for.

    The rows are evenly spaced by similarity. Near-duplicates, which share theirs, count once.
    """
    labels = posts["cluster"].to_numpy()
    similarities = posts["similarity"].to_numpy()
    rows = np.flatnonzero(labels >= 0)
    rows = rows[argsort_by_label(labels[rows], similarities[rows])]
    is_distinct = np.diff(similarities[rows], prepend=np.inf) != 0
    rows = rows[is_distinct | (np.diff(labels[rows], prepend=-1) != 0)]
    labels = labels[rows]
    strides = np.ceil(np.bincount(labels, minlength=cluster_count) / SAMPLE_SIZE).astype(int)
    ranks = np.arange(len(rows)) - labels.searchsorted(labels)
    return rows[ranks % strides[labels] == 0], strides


def find_spelling(words: list[str], text: str) -> str:
    """Return the part of `text` that holds the tokens `words` in turn, or "" if there is none."""
    if spelling := _match_words(words, text, text.lower()):  # most posts need no normalization
        return spelling
    text = unicodedata.normalize("NFKC", unescape(text))
    return _match_words(words, text, fold_text(text))


def _match_words(words: list[str], text: str, folded: str) -> str:
    if len(folded) != len(text):  # offsets into `text` would be wrong
        text = folded
    start = -1
    while (start := _find_word(words[0], folded, start + 1)) >= 0:
        offset = start
        end = start + len(words[0])
        for word in words[1:]:
            offset = _find_word(word, folded, offset + 1)
            if offset < 0 or (offset > end and not _GAP.fullmatch(folded, end, offset)):
                break
            end = offset + len(word)
        else:
            return text[start:end].replace("#", "")
    return ""


def _find_word(word: str, text: str, start: int) -> int:
    """Return the first offset from `start` at which `word` is a whole word of `text`, or -1."""
    while (start := text.find(word, start)) >= 0:
        end = start + len(word)
        is_inside_word = _SPACED_LETTER.search(text[start - 1 : start] + text[end : end + 1])
        if not is_inside_word or not _SPACED_LETTER.match(word):
            return start
        start += 1
    return -1

"""From a column of texts to a `Corpus`: stop words, batches and the sorted vocabulary."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from itertools import chain, pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from streamlab.jit import inplace_kernel
from streamlab.kernels.sorting import find_ties
from streamlab.kernels.threads import map_in_threads, use_threads
from streamlab.text.corpus import Corpus, compute_offsets, gather_tokens
from streamlab.text.detection import detect_stop_words
from streamlab.text.folding import fold_text, normalize_posts
from streamlab.text.languages import StopList, get_language_stop_list, normalize_stop_words
from streamlab.text.scanner import (
    HASH_MULTIPLIER,
    TokenizedPosts,
    UnspacedStopWords,
    scan_posts,
    select_unspaced_stop_words,
)

type Tokenizer = Callable[[str], Iterable[str]]
type StopWords = Collection[str] | str | None

BATCH_BYTES = 1_000_000  # text that is scanned at a time, which bounds the memory
SAMPLE_SIZE = 2_000  # posts from which the languages are detected
MAX_SAMPLE_CHARACTERS = 1_000  # per post
MAX_SINGLE_PASS_POSTS = 5 * SAMPLE_SIZE  # up to here, detection reuses the scan of all posts


def choose_stop_words(
    texts: Iterable[str],
    stop_words: StopWords = None,
    extra_stop_words: Collection[str] | None = None,
) -> StopList:
    """Return the stop words of the detected languages, of a named one, or those given.

    `extra_stop_words` are added to them. Pass the result's `words` to `encode`, to tokenize later
    posts alike. Detection does not depend on the order of the posts, and defaults to English.
    """
    if isinstance(stop_words, str):
        stop_list = get_language_stop_list(stop_words)
    elif stop_words is not None:
        stop_list = StopList((), normalize_stop_words("stop_words", stop_words))
    else:
        column = _to_arrow(texts)
        sample = column.take(_sample_posts(column))
        sample = pc.utf8_slice_codeunits(sample, 0, MAX_SAMPLE_CHARACTERS)
        stop_list = detect_stop_words(_tokenize_column(sample, _tokenize_batch), slice(None))
    return _add_stop_words(stop_list, extra_stop_words)


def encode(
    texts: Iterable[str],
    tokenizer: Tokenizer | None = None,
    stop_words: StopWords = None,
    extra_stop_words: Collection[str] | None = None,
) -> Corpus:
    """Tokenize posts into a `Corpus` with a sorted vocabulary.

    `tokenizer` replaces `tokenize`. `stop_words` is a list of words, which match in any letter
    case, or a language such as "spanish"; None detects the languages, and `()` keeps every word.
    `extra_stop_words` are dropped as well.
    """
    return encode_with_stop_words(texts, tokenizer, stop_words, extra_stop_words)[0]


def encode_with_stop_words(
    texts: Iterable[str],
    tokenizer: Tokenizer | None,
    stop_words: StopWords,
    extra_stop_words: Collection[str] | None = None,
) -> tuple[Corpus, StopList]:
    """Return the results of `encode` and `choose_stop_words`, in one pass over a short stream."""
    column = _to_arrow(texts)
    if stop_words is None and tokenizer is None and len(column) <= MAX_SINGLE_PASS_POSTS:
        posts = _tokenize_column(column, _tokenize_batch)
        stop_list = detect_stop_words(posts, _sample_posts(column))
        stop_list = _add_stop_words(stop_list, extra_stop_words)
        if not select_unspaced_stop_words(stop_list.words):
            return _build_corpus(posts, stop_list.words), stop_list
    else:
        stop_list = choose_stop_words(column, stop_words, extra_stop_words)
    if tokenizer:
        with use_threads(1):  # the caller's function need not be thread-safe
            posts = _tokenize_column(column, partial(_apply_tokenizer, tokenizer=tokenizer))
        dropped = [word for word in posts.words.to_pylist() if fold_text(word) in stop_list.words]
        return _build_corpus(posts, dropped), stop_list
    unspaced = select_unspaced_stop_words(stop_list.words)
    posts = _tokenize_column(column, partial(_tokenize_batch, stop_words=unspaced))
    return _build_corpus(posts, stop_list.words), stop_list


def _add_stop_words(stop_list: StopList, extra_stop_words: Collection[str] | None) -> StopList:
    if extra_stop_words is None:
        return stop_list
    extra_words = normalize_stop_words("extra_stop_words", extra_stop_words)
    return StopList(stop_list.languages, stop_list.words | extra_words)


def _to_arrow(texts: Iterable[str]) -> pa.ChunkedArray:
    if not isinstance(texts, pa.ChunkedArray):
        strings = pd.Series(texts, dtype="str").array
        texts = pa.chunked_array(pa.array(strings, pa.large_string()))
    return pc.fill_null(texts, "") if texts.null_count else texts  # type: ignore[attr-defined]


def _tokenize_column(
    column: pa.ChunkedArray, tokenize_batch: Callable[[pa.Array], TokenizedPosts]
) -> TokenizedPosts:
    """Tokenize `column` in batches of about `BATCH_BYTES`, and merge their vocabularies."""
    byte_counts = pc.binary_length(column).to_numpy() + 1
    boundaries = 1 + np.flatnonzero(np.diff(np.cumsum(byte_counts) // BATCH_BYTES))
    batches = map_in_threads(
        lambda bounds: tokenize_batch(column[slice(*bounds)].combine_chunks()),
        pairwise([0, *boundaries, len(column)]),
    )
    if len(batches) == 1:
        return batches[0]
    words = pa.chunked_array([batch.words for batch in batches])
    words = words.dictionary_encode().combine_chunks()
    word_offsets = np.cumsum([len(batch.words) for batch in batches])
    merged_indices = np.split(words.indices.to_numpy(), word_offsets)
    offsets = compute_offsets(np.concatenate([np.diff(batch.offsets) for batch in batches]))
    tokens = np.empty(offsets[-1], np.int32)
    end = offsets[-1]
    while batches:  # each batch is freed once it is copied
        batch_tokens = batches.pop().tokens
        tokens[end - len(batch_tokens) : end] = merged_indices[len(batches)].take(batch_tokens)
        end -= len(batch_tokens)
    return TokenizedPosts(words.dictionary, tokens, offsets)


def _tokenize_batch(posts: pa.Array, stop_words: UnspacedStopWords | None = None) -> TokenizedPosts:
    text, offsets = normalize_posts(posts)
    return scan_posts(text, offsets, stop_words)


def _apply_tokenizer(posts: pa.Array, tokenizer: Tokenizer) -> TokenizedPosts:
    word_lists = [list(tokenizer(post)) for post in posts.to_pylist()]
    encoded = pa.array(chain.from_iterable(word_lists), pa.large_string()).dictionary_encode()
    offsets = compute_offsets(np.array(list(map(len, word_lists)), np.int64))
    return TokenizedPosts(encoded.dictionary, encoded.indices.to_numpy().copy(), offsets)


def _sample_posts(column: pa.ChunkedArray) -> np.ndarray:
    """Return the indices of up to `SAMPLE_SIZE` distinct posts, selected by a hash of the text."""
    indices = np.arange(len(column))
    if len(indices) > SAMPLE_SIZE:
        hashes = np.concatenate([_hash_texts(chunk) for chunk in column.chunks])
        indices = np.argpartition(hashes, SAMPLE_SIZE)[:SAMPLE_SIZE]
        column = column.take(indices)
    # Codes are assigned in order, so a first occurrence raises the running maximum.
    codes = pc.dictionary_encode(column.combine_chunks()).indices.to_numpy()
    return indices[np.diff(np.maximum.accumulate(codes), prepend=-1) > 0]


def _build_corpus(posts: TokenizedPosts, dropped_words: Collection[str]) -> Corpus:
    """Return `posts` without `dropped_words`, over a sorted vocabulary. Overwrites their tokens."""
    words, tokens, offsets = posts
    is_dropped = np.asarray(pc.is_in(words, pa.array(dropped_words, words.type)))
    order = _argsort_words(words)
    order = order[~is_dropped[order]]
    new_indices = np.full(len(words), -1, np.int32)
    new_indices[order] = np.arange(len(order))
    offsets = gather_tokens(tokens, offsets[:-1], offsets[1:], new_indices, tokens)
    return Corpus(tokens[: offsets[-1]], offsets, words.take(order).to_numpy(zero_copy_only=False))


def _argsort_words(words: pa.Array) -> np.ndarray:
    """Return the sort order of `words`. Most differ in their first 8 bytes, an integer key."""
    prefixes = pc.binary_slice(pc.ascii_rpad(words, 8, "\0").view(pa.large_binary()), 0, 8)
    keys = np.frombuffer(prefixes.buffers()[2], ">u8", len(words)).astype(np.uint64)
    order = np.argsort(keys)
    tied = find_ties(keys[order])
    order[tied] = order[tied][pc.sort_indices(words.take(order[tied]))]
    return order


def _hash_texts(texts: pa.Array) -> np.ndarray:
    """Return a hash of each text's length and about 16 of its bytes; the maximum if it is empty."""
    _, offsets, data = texts.buffers()
    # Arrow's buffers may be read-only or not, and each combination would be compiled.
    offsets, data = (memoryview(buffer or b"").toreadonly() for buffer in (offsets, data))
    offsets = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    hashes = np.empty(len(texts), np.uint64)
    _hash_bytes(np.frombuffer(data, np.uint8), offsets, hashes)
    return hashes


@inplace_kernel
def _hash_bytes(data: np.ndarray, offsets: np.ndarray, hashes: np.ndarray) -> None:
    for text in range(len(hashes)):
        start = offsets[text]
        end = offsets[text + 1]
        hash_value = np.uint64(end - start + 1)
        for index in range(start, end, 1 + (end - start) // 16):
            hash_value = (hash_value + np.uint64(data[index])) * HASH_MULTIPLIER
        hashes[text] = hash_value if end > start else ~np.uint64(0)

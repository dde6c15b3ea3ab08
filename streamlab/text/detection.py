"""Language detection from the stop words and scripts in a sample of posts."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from streamlab.jit import inplace_kernel
from streamlab.text.folding import to_code_points
from streamlab.text.languages import (
    MARKUP_WORDS,
    STOP_WORDS,
    StopList,
    get_language_names,
    load_stop_words,
)
from streamlab.text.scanner import TokenizedPosts, build_class_table

MAX_TOKENS_PER_POST = 50
MIN_MARGIN = 2  # stop words by which a post must favour a language over those already selected
MIN_DENSITY = 0.2  # fraction of a post's distinct words that must be the language's stop words
MIN_POST_FRACTION = 0.02  # fraction of the posts that must favour the language

# These languages are recognized by script, as spaces do not delimit their stop words.
_SCRIPTS = {"ja": r"\p{Hiragana}", "zh": r"\p{Han}", "th": r"\p{Thai}", "ko": r"\p{Hangul}"}
_FIRST_SCRIPT_CHARACTER = "\u0e00"  # none of those scripts has a lower code point

# English content words and names that are stop words elsewhere. They are evidence of no language,
# or headlines such as "Fire at harbour" would be Danish, and lose "fire".
ENGLISH_HOMOGRAPHS = """ad ai air akin alas ali alias allen alt amen ant april asia asian aura
    australia bad bag bald ban bank bar bare bat bell ben bent bet bin bio bout bravo brutal cam car
    care cat cent certain china cia circa cite come comment comparable conform dam dan dana december
    deed dell dem design dice die dies different dig din dire diverse dock doe dog don door doug
    dove dr drug eden elf elk ellen email embargo encore end era ex exact face fall fan far fare
    favor feb fed fin final fine fire folk font force fun gal gene general global god gross gut ham
    hat hay heel hen hi hindi hit hop hue ill india inn inter ion islam jam jan jim ken kent kim kin
    kit kong lad later lies like lima link lite local logo lot mac mad malaysia male man mar mare
    mat mate mayor med media meme memes men mere met mind minimal mint minus miss mod modal mode mr
    mrs multi multiple net nice noon nov november oh ok okay opt ore pad pan parole pat pen pet pie
    plus pod pole possible post pot premier press primer pro probable prof program proton pun pure
    quest rag ran rare recent relative sale sam sara save sea sean seas sedan seize sell sen sense
    sent sept september sex sin sit slab sob solo son sons sort start state stop store sub sue suit
    sun super tag tale tan tandem taps tar tenant tend tens tie tied ties till tim toe tom ton tons
    total tout unique unit usa vain valor van vat vice vile visa visas volt wake want war word
    zero"""


class _StopWordTable(NamedTuple):
    words: pa.Array  # the stop words of every language
    is_listed: np.ndarray  # (languages, words)
    is_evidence: np.ndarray  # (words, languages)
    is_unambiguous: np.ndarray  # (words,): markup, or in one of `_SCRIPTS`


def detect_stop_words(posts: TokenizedPosts, sample: np.ndarray | slice) -> StopList:
    """Return the stop words of the languages of `posts[sample]`.

    Languages are selected greedily, each for posts that the earlier ones do not explain, so that
    Spanish does not add Galician. In a mixed stream, a word is dropped only if most of its uses
    are in a language that lists it: German "war" is kept in a stream that is mainly English.
    """
    names = get_language_names()
    codes = list(names)
    table = _build_stop_word_table()
    word_indices = pc.index_in(table.words, posts.words).fill_null(-1).to_numpy()
    table_rows = np.full(len(posts.words), -1, np.int32)
    table_rows[word_indices[word_indices >= 0]] = np.flatnonzero(word_indices >= 0)
    script_languages = np.array([-1, *map(codes.index, _SCRIPTS)])[_find_scripts(posts.words)]

    starts = posts.offsets[:-1][sample]
    ends = np.minimum(posts.offsets[1:][sample], starts + MAX_TOKENS_PER_POST)
    hits = np.zeros((len(starts), len(codes)), np.int8)
    word_counts = np.zeros(len(starts), np.int32)
    uses = np.empty((len(starts) * MAX_TOKENS_PER_POST, 2), np.int32)
    word_data = table_rows, script_languages, np.full(len(posts.words), -1, np.int32)
    use_count = _count_evidence(
        posts.tokens, starts, ends, word_data, table.is_evidence, (hits, word_counts, uses)
    )
    use_posts, use_rows = uses[:use_count].T.astype(np.intp)
    hits = np.ascontiguousarray(hits.T)
    hits[codes.index("zh"), hits[codes.index("ja")] > 0] = 0  # Japanese has Han characters too
    hits *= hits >= np.ceil(MIN_DENSITY * word_counts).astype(np.int8)
    languages = _select_languages(hits)
    english = codes.index("en")
    if languages in ([], [english]):
        return StopList(("English",), STOP_WORDS)

    language_names = tuple(names[codes[language]] for language in languages)
    languages.append(english)  # a few posts of any stream are in English
    is_listed = table.is_listed[languages]
    is_dropped = is_listed[0] | (table.is_unambiguous & is_listed.any(axis=0))
    post_languages = hits[languages].argmax(axis=0)
    votes = np.where(is_listed[post_languages[use_posts], use_rows], 1, -1)
    is_dropped[use_rows] = np.bincount(use_rows, votes)[use_rows] > 0
    return StopList(language_names, frozenset(table.words.filter(is_dropped).to_pylist()))


def _select_languages(hits: np.ndarray) -> list[int]:
    """Return rows of `hits`, shape (languages, posts), in order of greedy selection."""
    min_post_count = max(MIN_POST_FRACTION * hits.shape[1], MIN_MARGIN)
    selected = []
    candidates = np.arange(len(hits))
    margins = hits
    while (is_supported := (margins >= MIN_MARGIN).sum(axis=1) >= min_post_count).any():
        candidates = candidates[is_supported]
        margins = margins[is_supported]
        best = (margins * (margins >= MIN_MARGIN)).sum(axis=1).argmax()
        selected.append(int(candidates[best]))
        margins = margins - np.maximum(margins[best], 0)
    return selected


def _find_scripts(words: pa.Array) -> np.ndarray:
    """Return each word's index in `_SCRIPTS`, counting from 1, or 0 for any other script.

    The first character decides, unless the second is Hiragana.
    """
    scripts = np.zeros(len(words), np.intp)
    is_candidate = np.asarray(pc.greater_equal(words, _FIRST_SCRIPT_CHARACTER))
    if is_candidate.any():
        text, offsets = to_code_points(words.filter(is_candidate))
        class_table = build_class_table(tuple(_SCRIPTS.values()))
        first = class_table.take(text[offsets[:-1]], mode="clip")
        second = class_table.take(text[offsets[:-1] + 1], mode="clip")
        _, bit_lengths = np.frexp(np.where(second == 1, second, first).astype(np.float32))
        scripts[is_candidate] = bit_lengths
    return scripts


@cache
def _build_stop_word_table() -> _StopWordTable:
    stop_lists = [load_stop_words(code) for code in get_language_names()]
    indices, words = pd.factorize(np.array([w for words in stop_lists for w in words], object))
    is_listed = np.zeros((len(stop_lists), len(words)), bool)
    is_listed[np.repeat(np.arange(len(stop_lists)), list(map(len, stop_lists))), indices] = True
    arrow_words = pa.array(words, pa.large_string())
    is_unambiguous = (_find_scripts(arrow_words) > 0) | pd.Index(words).isin(MARKUP_WORDS)
    is_homograph = pd.Index(words).isin(ENGLISH_HOMOGRAPHS.split())
    is_evidence = np.ascontiguousarray((is_listed & ~is_unambiguous & ~is_homograph).T, np.int8)
    return _StopWordTable(arrow_words, is_listed, is_evidence, is_unambiguous)


@inplace_kernel
def _count_evidence(
    tokens: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    word_data: tuple,
    is_evidence: np.ndarray,
    results: tuple,
) -> int:
    """Count each post's distinct words, and those among them that are evidence of each language.

    Each array of `word_data` has one entry per word, -1 for none. `uses` gets the post and the
    table row of each use of a stop word, and the number of those is returned.
    """
    table_rows, script_languages, last_posts = word_data
    hits, word_counts, uses = results
    use_count = 0
    for post in range(len(starts)):
        for index in range(starts[post], ends[post]):
            word = tokens[index]
            if last_posts[word] == post:
                continue
            last_posts[word] = post
            word_counts[post] += 1
            if script_languages[word] >= 0:
                hits[post, script_languages[word]] += 1
            row = table_rows[word]
            if row >= 0:
                for language in range(is_evidence.shape[1]):
                    hits[post, language] += is_evidence[row, language]
                uses[use_count, 0] = post
                uses[use_count, 1] = row
                use_count += 1
    return use_count

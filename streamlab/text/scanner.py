"""The tokenizer: one compiled pass over the characters of many posts."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from numba import int64, uint64

from streamlab.jit import inline_helper, inplace_kernel
from streamlab.text.folding import MAX_CODE_POINT, decode_code_points, normalize_post

HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 divided by the golden ratio

_UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_WORD = regex.compile(rf"[{_UNSPACED_SCRIPTS}]+")
_KATAKANA_SCRIPT = r"\p{Katakana}\u30fc"

# Bit n of a character's entry in the class table says whether it matches pattern n.
_CLASS_PATTERNS = (
    rf"[\w--[{_UNSPACED_SCRIPTS}{_KATAKANA_SCRIPT}]]",
    rf"[{_KATAKANA_SCRIPT}]",
    rf"[[{_UNSPACED_SCRIPTS}]&&\w]",
    r"\p{L}",
    r"[\p{GCB=Extend}\p{GCB=SpacingMark}]",
    r"[가-힣]",
    r"[_\u200c\u200d]",
    r"[a-z0-9.-]",
)
_SPACED = 1 << 0
_KATAKANA = 1 << 1
_UNSPACED = 1 << 2
_LETTER = 1 << 3
_MARK = 1 << 4
_HANGUL_SYLLABLE = 1 << 5
_JOINER = 1 << 6
_HOSTNAME = 1 << 7

_SPACE = ord(" ")
_APOSTROPHE = ord("'")
_DOT = ord(".")
_SLASH = ord("/")
_AT_SIGN = ord("@")
_LOWER_A = ord("a")
_LOWER_S = ord("s")
_LOWER_Z = ord("z")
_TILDE = ord("~")
_HTTP = np.array([*map(ord, "http://")])
_HTTPS = np.array([*map(ord, "https://")])
_WWW = np.array([*map(ord, "www.")])

# French, Italian and Catalan function words that lose their vowel before another: l'affaire.
ELIDED_WORDS = """c d j l m n s t qu jusqu lorsqu puisqu quoiqu
    all coll com cos dall dell dov nell quell quest sull un""".split()  # noqa: SIM905
ELISION_INITIALS = "aeiouyhàáâæèéêëìíîïòóôœùúû0123456789"
_ELIDED_PREFIXES = np.array([f"{word}'" for word in ELIDED_WORDS], "U8").view(np.uint32)
_ELIDED_PREFIXES = _ELIDED_PREFIXES.reshape(len(ELIDED_WORDS), -1)  # rows are padded with 0
_ELISION_INITIALS = np.array([*map(ord, ELISION_INITIALS)])


class TokenizedPosts(NamedTuple):
    """Posts as indices into `words`: post `i` is `tokens[offsets[i]:offsets[i + 1]]`."""

    words: pa.Array
    tokens: np.ndarray
    offsets: np.ndarray


class UnspacedStopWords(NamedTuple):
    """Stop words of scripts without spaces, which are removed before characters are paired.

    `code_points` has one zero-padded row per word. The rows of the words that start with
    character `c` are `row_offsets[c]:row_offsets[c + 1]`, longest first.
    """

    code_points: np.ndarray
    row_offsets: np.ndarray


def tokenize(text: str) -> list[str]:
    """Split a post into lower-case words, stop words included.

    URLs, numbers, single letters and elided articles (the l' of l'affaire) are dropped, and escapes
    are decoded. `#Vote` becomes `vote`, and `@Ann` becomes `@ann`. Scripts without spaces (Chinese,
    Japanese, Thai) give overlapping pairs of characters.
    """
    text = normalize_post(text) + " "
    starts, ends = _find_tokens(np.array([text]).view(np.uint32))
    return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def scan_posts(
    text: np.ndarray, offsets: np.ndarray, stop_words: UnspacedStopWords | None = None
) -> TokenizedPosts:
    """Tokenize the result of `normalize_posts`, overwriting `text`."""
    if stop_words:
        _blank_stop_words(text, stop_words.code_points, stop_words.row_offsets, build_class_table())
    starts, ends = _find_tokens(text)
    slots = np.full(2 ** int(1.25 * len(starts)).bit_length(), -1, np.int32)
    tokens = np.empty(len(starts), np.int32)
    word_offsets = np.zeros(len(starts) + 1, np.uint32)
    word_text = np.empty(3 * len(text), np.uint32)  # a character is in at most two bigrams
    size = _index_words(text, starts, ends, slots, tokens, word_offsets, word_text)
    joined = decode_code_points(word_text[:size])
    words = pc.split_pattern(pa.array([joined], pa.large_string()), " ").values[:-1]
    return TokenizedPosts(words, tokens, np.searchsorted(starts, offsets.astype(np.int32)))


@lru_cache(8)
def select_unspaced_stop_words(stop_words: frozenset[str]) -> UnspacedStopWords | None:
    """Return the lookup table of the `stop_words` in scripts without spaces, or None if empty."""
    words = sorted(filter(_UNSPACED_WORD.fullmatch, stop_words), key=lambda w: (w[0], -len(w)))
    if not words:
        return None
    code_points = np.array(words).view(np.uint32).reshape(len(words), -1)
    row_offsets = np.searchsorted(code_points[:, 0], np.arange(MAX_CODE_POINT + 2))
    return UnspacedStopWords(code_points, row_offsets.astype(np.int32))


@cache
def build_class_table(patterns: tuple[str, ...] = _CLASS_PATTERNS) -> np.ndarray:
    """Return, for each code point, a bit mask of the `patterns` that it matches."""
    characters = decode_code_points(np.arange(MAX_CODE_POINT))
    table = np.zeros(MAX_CODE_POINT + 1, np.uint8)
    for bit, pattern in enumerate(patterns):
        for match in regex.finditer(f"{pattern}+", characters, regex.V1):
            table[match.start() : match.end()] |= 1 << bit
    return table


def _find_tokens(text: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the start and end of each token. `text` must end in a space, the loops' sentinel."""
    _blank_urls(text, build_class_table())
    starts = np.empty(len(text), np.int32)
    ends = np.empty(len(text), np.int32)
    token_count = _find_token_spans(text, build_class_table(), starts, ends)
    return starts[:token_count], ends[:token_count]


@inline_helper
def _get_classes(text: np.ndarray, index: int, table: np.ndarray) -> int:
    character = text[index]
    return int64(table[character]) if character <= MAX_CODE_POINT else 0


@inline_helper
def _match_prefix(text: np.ndarray, index: int, prefix: np.ndarray) -> int:
    """Return the length of the zero-padded `prefix` if `text` has it at `index`, or else 0."""
    length = 0
    while length < len(prefix) and prefix[length]:
        if text[index + length] != prefix[length]:
            return 0
        length += 1
    return length


@inline_helper
def _is_elision(text: np.ndarray, start: int, apostrophe: int) -> bool:
    """Return whether `text[start:apostrophe]` is an elided word, followed by a vowel."""
    for initial in _ELISION_INITIALS:
        if text[apostrophe + 1] == initial:
            for row in range(len(_ELIDED_PREFIXES)):
                if _match_prefix(text, start, _ELIDED_PREFIXES[row]) == apostrophe + 1 - start:
                    return True
    return False


@inplace_kernel
def _blank_stop_words(
    text: np.ndarray, code_points: np.ndarray, row_offsets: np.ndarray, table: np.ndarray
) -> None:
    """Overwrite each longest match of a stop word with spaces, unless a combining mark follows."""
    for index in range(len(text)):
        character = min(text[index], MAX_CODE_POINT)
        for row in range(row_offsets[character], row_offsets[character + 1]):
            length = _match_prefix(text, index, code_points[row])
            if length and not _get_classes(text, index + length, table) & _MARK:
                for offset in range(length):
                    text[index + offset] = _SPACE
                break


@inplace_kernel
def _blank_urls(text: np.ndarray, table: np.ndarray) -> None:
    """Overwrite with spaces each URL that starts with http(s)://, www. or a host like bit.ly/."""
    for index in range(len(text)):
        start = -1
        if text[index] == _SLASH:
            if index >= 6 and _match_prefix(text, index - 6, _HTTPS):
                start = index - 6
            elif index >= 5 and _match_prefix(text, index - 5, _HTTP):
                start = index - 5
            else:
                dot = index - 1
                while _LOWER_A <= text[dot] <= _LOWER_Z:
                    dot -= 1
                if text[dot] == _DOT and 3 <= index - dot <= 4:
                    start = dot
                    while _get_classes(text, start - 1, table) & _HOSTNAME:
                        start -= 1
                    start = -1 if start == dot else start
        elif text[index] == _DOT and index >= 3 and _match_prefix(text, index - 3, _WWW):
            word_follows = _get_classes(text, index + 1, table) & _SPACED
            if word_follows and not _get_classes(text, index - 4, table) & _HOSTNAME:
                start = index - 3
        while start >= 0 and _SPACE < text[start] <= _TILDE:
            text[start] = _SPACE
            start += 1


@inplace_kernel
def _find_token_spans(
    text: np.ndarray, table: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> int:
    """Fill `starts` and `ends`, and return the number of tokens."""
    token_count = 0
    index = int64(0)  # a literal would compile the helpers twice
    while index < len(text):
        script = _get_classes(text, index, table) & (_SPACED | _KATAKANA | _UNSPACED)
        start = index
        index += 1
        if script == _UNSPACED:  # bigrams of characters, each character with its marks
            last_character = start
            while _get_classes(text, index, table) & _UNSPACED:
                if not _get_classes(text, index, table) & _MARK:
                    if last_character > start:
                        starts[token_count] = start
                        ends[token_count] = index
                        token_count += 1
                    start = last_character
                    last_character = index
                index += 1
            starts[token_count] = start
            ends[token_count] = index
            token_count += 1
        elif script:
            classes = _get_classes(text, start, table)
            while _get_classes(text, index, table) & script or (
                text[index] == _APOSTROPHE
                and _get_classes(text, index + 1, table) & script & _SPACED
            ):
                classes |= _get_classes(text, index, table)
                if text[index] == _APOSTROPHE and _is_elision(text, start, index):
                    start = index + 1
                    classes = 0
                index += 1
            end = index
            if text[end - 1] == _LOWER_S and text[end - 2] == _APOSTROPHE and end - start > 2:
                end -= 2
                classes = 0
                for inner_index in range(start, end):
                    classes |= _get_classes(text, inner_index, table)
            if not classes & _LETTER:
                continue
            is_mention = (
                text[start - 1] == _AT_SIGN and not _get_classes(text, start - 2, table) & _SPACED
            )
            start -= is_mention and script == _SPACED
            while _get_classes(text, start, table) & _JOINER:
                start += 1
            while _get_classes(text, end - 1, table) & _JOINER:
                end -= 1
            if end - start > 1 or classes & _HANGUL_SYLLABLE:
                starts[token_count] = start
                ends[token_count] = end
                token_count += 1
    return token_count


@inplace_kernel
def _index_words(
    text: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    slots: np.ndarray,
    tokens: np.ndarray,
    word_offsets: np.ndarray,
    word_text: np.ndarray,
) -> int:
    """Fill `tokens` with word indices, in order of first occurrence.

    `slots` is an open-addressed hash table of word indices, whose size is a power of 2. Each
    distinct word and a space are appended to `word_text`, and its size is returned.
    """
    one = uint64(1)  # unsigned indices skip numba's test for negative ones
    mask = uint64(len(slots) - 1)
    word_count = 0
    for token in range(len(starts)):
        start = uint64(starts[token])
        length = uint64(ends[token] - starts[token])
        hash_value = uint64(0)
        for index in range(start, start + length):
            hash_value = (hash_value + uint64(text[index])) * HASH_MULTIPLIER
        slot = (hash_value >> uint64(33)) & mask
        while slots[slot] >= 0:
            offset = uint64(word_offsets[slots[slot]])
            matched = uint64(0)
            while matched < length and text[start + matched] == word_text[offset + matched]:
                matched += one
            if matched == length and word_text[offset + length] == _SPACE:
                break
            slot = (slot + one) & mask
        if slots[slot] < 0:
            offset = uint64(word_offsets[word_count])
            for index in range(length):
                word_text[offset + index] = text[start + index]
            word_text[offset + length] = _SPACE
            slots[slot] = word_count
            word_count += 1
            word_offsets[word_count] = offset + length + one
        tokens[token] = slots[slot]
    return word_offsets[word_count]

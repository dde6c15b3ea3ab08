"""Unicode normalization and case folding, for one text and for many posts at once."""

import re
import unicodedata
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from streamlab.jit import inplace_kernel
from streamlab.text.escapes import unescape

MAX_CODE_POINT = 0x33FFF  # no letter has a higher one

_REPLACEMENTS = {"’": "'", "\ufe0f": " ", "™": " ", "…": " ", "\u00ad": ""}
_TATWEEL = "\u0640"  # stretches an Arabic word
# Marks that writers mostly omit: Hebrew and Arabic vowels, and the stress accent of Cyrillic.
_OPTIONAL_MARKS = re.compile(
    "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
    f"\u0610-\u061a{_TATWEEL}\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e4\u06e7\u06e8\u06ea-\u06ed]"
)
_STRESS_ACCENT = re.compile("(?<=[\u0400-\u04ff])\u0301")

_TURKISH_LETTERS = "ıİğĞşŞ"
_TURKISH_LETTER = re.compile(f"[{_TURKISH_LETTERS}]")
_ROMANIAN_LETTER = re.compile("[ăĂţŢ]")  # older Romanian text also has ş
_WORD_WITH_CAPITAL_I = re.compile(r"\b\w*I\w*")
# By vowel harmony, Turkish has ı in a word whose only other vowel is A, as in YANGIN.
_BACK_VOWEL_WORD = re.compile(r"(?!.*[AI]{2})[AIBCÇDFGHJKLMNPRSTVYZ]{3,}")

# Each entry of the folding table holds a code point, and these flags in its high bits.
_CODE_POINT_MASK = 2**21 - 1
_NEEDS_CONTEXT = 1 << 21
_CAPITAL_I = 1 << 22
_TURKISH = 1 << 23
_OPENS_TAG = 1 << 24
_CONTEXT_DEPENDENT = r"[&\p{NFKC_QC=M}\P{ccc=0}]"  # HTML escapes, and combining marks
_CHANGED_BY_FOLDING = (
    rf"[\p{{NFKC_QC=N}}\p{{Changes_When_Lowercased}}{''.join(_REPLACEMENTS)}{_TATWEEL}]"
)
_LESS_THAN = ord("<")
_GREATER_THAN = ord(">")
_PLUS = ord("+")


def fold_text(text: str) -> str:
    """Return `text` in lower case and in Unicode's NFKC form, without optional marks."""
    if text.isascii():
        return text.lower()
    for character, replacement in _REPLACEMENTS.items():
        text = text.replace(character, replacement)
    text = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKC", text))
    if "\u0301" in text:
        text = _STRESS_ACCENT.sub("", text)
    if "I" in text and _TURKISH_LETTER.search(text) and not _ROMANIAN_LETTER.search(text):
        text = _WORD_WITH_CAPITAL_I.sub(_fold_turkish_i, text)
    return text.replace("İ", "i").lower()


def _fold_turkish_i(match: re.Match[str]) -> str:
    """Return the word with ı for I if it is spelled as Turkish, so that COVID keeps its i."""
    word = match[0]
    if _TURKISH_LETTER.search(word) or _BACK_VOWEL_WORD.fullmatch(word):
        return word.replace("I", "ı")
    return word


def normalize_post(text: str) -> str:
    """Return `text` unescaped and folded."""
    return fold_text(unescape(text))


def normalize_posts(posts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return `to_code_points` of each post's `normalize_post`.

    A lookup table folds most posts character by character. `normalize_post` gets the rest.
    """
    text, offsets = to_code_points(posts)
    needs_context = np.empty(len(posts), bool)
    _fold_characters(text, offsets, _build_folding_table(), needs_context)
    if not needs_context.any():
        return text, offsets
    normalized = map(normalize_post, posts.filter(needs_context).to_pylist())
    new_text, new_offsets = to_code_points(pa.array(normalized, pa.large_string()))
    parts: list[np.ndarray] = []
    end = 0
    for index, post in enumerate(np.flatnonzero(needs_context).tolist()):
        parts += text[end : offsets[post]], new_text[new_offsets[index] : new_offsets[index + 1]]
        end = offsets[post + 1]
    lengths = np.diff(offsets)
    lengths[needs_context] = np.diff(new_offsets)
    return np.concatenate([*parts, text[end:]]), np.append(0, np.cumsum(lengths))


def to_code_points(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return the concatenated code points of `texts`, each followed by a space, and the offsets."""
    single_list = pa.LargeListArray.from_arrays([0, len(texts)], texts)
    joined = pc.binary_join(single_list, pa.scalar(" ", texts.type))[0].as_py() + " "
    offsets = np.append(0, np.cumsum(pc.utf8_length(texts).to_numpy() + 1))
    return np.array([joined]).view(np.uint32), offsets


def decode_code_points(code_points: np.ndarray) -> str:
    """Return the string of `code_points`."""
    return code_points.astype("<u4", copy=False).tobytes().decode("utf-32-le", "surrogatepass")


@cache
def _build_folding_table() -> np.ndarray:
    table = np.arange(MAX_CODE_POINT + 1, dtype=np.uint32)
    characters = decode_code_points(table)
    for character in regex.findall(_CONTEXT_DEPENDENT, characters):
        table[ord(character)] = _NEEDS_CONTEXT
    for character in regex.findall(_CHANGED_BY_FOLDING, characters):
        folded = fold_text(character)
        # A capital sigma has another lower case at the end of a word.
        is_context_free = len(folded) == 1 and folded != "σ" and table[ord(folded)] < _NEEDS_CONTEXT
        table[ord(character)] = ord(folded) if is_context_free else _NEEDS_CONTEXT
    for character in regex.findall(rf"[\p{{NFKC_QC=N}}I{_TURKISH_LETTERS}]", characters):
        normal_form = unicodedata.normalize("NFKC", character)
        table[ord(character)] |= _CAPITAL_I * (normal_form == "I")
        table[ord(character)] |= _TURKISH * bool(_TURKISH_LETTER.fullmatch(normal_form))
    table[_LESS_THAN] |= _OPENS_TAG
    return table


@inplace_kernel
def _fold_characters(
    text: np.ndarray, offsets: np.ndarray, table: np.ndarray, needs_context: np.ndarray
) -> None:
    """Fold `text` in place from `table`, and mark the posts that need `normalize_post`."""
    for post in range(len(needs_context)):
        flags = np.int64(0)
        for index in range(np.uint64(offsets[post]), np.uint64(offsets[post + 1])):
            if text[index] <= MAX_CODE_POINT:
                entry = np.int64(table[text[index]])
                text[index] = entry & _CODE_POINT_MASK
                flags |= entry
        if flags & _OPENS_TAG:  # every R escape contains "<U+" or "><"
            for index in range(offsets[post], offsets[post + 1] - 2):
                if (text[index] == _LESS_THAN and text[index + 2] == _PLUS) or (
                    text[index] == _GREATER_THAN and text[index + 1] == _LESS_THAN
                ):
                    flags |= _NEEDS_CONTEXT
        needs_context[post] = flags & _NEEDS_CONTEXT or (flags & _CAPITAL_I and flags & _TURKISH)

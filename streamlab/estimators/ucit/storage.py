"""The saved format of a fitted UCIT. `migrations` reads the earlier ones."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from streamlab.estimators.ucit import migrations
from streamlab.estimators.ucit.batches import HashedPosts, IndexMaps
from streamlab.estimators.ucit.clusterers import ClusterState, KMeansClusterer, MixtureClusterer
from streamlab.estimators.ucit.records import Memory, PeriodResult
from streamlab.estimators.ucit.state import Activity, Checkpoint, FittedPeriod, State
from streamlab.estimators.ucit.topic_models import DecayTopicModel, Interests, PrecisionTopicModel
from streamlab.groups.clustering import Assignment
from streamlab.groups.decay import DecayedTopics
from streamlab.groups.embedding import Embedding
from streamlab.groups.mixture import Mixture
from streamlab.groups.points import View
from streamlab.groups.profiles import WordProfiles
from streamlab.groups.top_words import TopWords
from streamlab.groups.updating import GroupModel, GroupState
from streamlab.io.archive import read_archive, write_archive
from streamlab.text import Corpus, StopList
from streamlab.ucit import Estimates

VERSION = 3
MAX_POOLED_SIZE = 100_000  # a larger array is stored by itself, which saves a copy

# The file stores each record under this name, with its fields under their attribute names. To
# change either needs a new VERSION, with a migration.
RECORD_TYPES: frozendict[str, type] = frozendict(
    state=State,
    stop_list=StopList,
    index_maps=IndexMaps,
    checkpoint=Checkpoint,
    hashed_posts=HashedPosts,
    corpus=Corpus,
    fitted_period=FittedPeriod,
    activity=Activity,
    assignment=Assignment,
    memory=Memory,
    period_result=PeriodResult,
    precision_topic_model=PrecisionTopicModel,
    decay_topic_model=DecayTopicModel,
    estimates=Estimates,
    decayed_topics=DecayedTopics,
    interests=Interests,
    top_words=TopWords,
    kmeans_clusterer=KMeansClusterer,
    mixture_clusterer=MixtureClusterer,
    cluster_state=ClusterState,
    group_state=GroupState,
    group_model=GroupModel,
    word_profiles=WordProfiles,
    embedding=Embedding,
    mixture=Mixture,
    view=View,
)
_RECORD_NAMES = frozendict({record_type: name for name, record_type in RECORD_TYPES.items()})


def write_model(
    path: str | os.PathLike[str], params: dict[str, Any], state: State, compress: bool
) -> None:
    """Replace `path` atomically, so that a failure leaves any earlier file intact."""
    encoder = _Encoder()
    encoded_state = encoder.encode_value(_xor_checkpoint(state))
    contents = {"params": params, "state": encoded_state, "pools": encoder.concatenate_pools()}
    write_archive(path, "UCIT", VERSION, contents, compress)


def read_model(path: str | os.PathLike[str]) -> tuple[dict[str, Any], State]:
    """Return the parameters and state in a file of any format so far."""
    version, contents = read_archive(path, "UCIT", VERSION)
    params = contents["params"]
    if version == 1:
        state = migrations.convert_format_1_state(params, contents["state"])
        return migrations.convert_format_1_params(params), state
    if version == 2:
        params = migrations.convert_format_2_params(params)
    build_record = _build_format_2_record if version == 2 else _build_record
    state = _decode_value(contents["state"], contents["pools"], build_record)
    state = _xor_checkpoint(state)
    return params, migrations.convert_format_2_moves(state) if version == 2 else state


def _build_record(name: str, fields: dict[str, Any]) -> Any:
    if name == "stop_list":
        return StopList(languages=tuple(fields["languages"]), words=frozenset(fields["words"]))
    return RECORD_TYPES[name](**fields)


def _build_format_2_record(name: str, fields: dict[str, Any]) -> Any:
    if name in migrations.FORMAT_2_NESTED_RECORDS:
        return fields
    return _build_record(*migrations.convert_format_2_record(name, fields))


def _xor_checkpoint(state: State) -> State:
    """Return `state` with the checkpoint's θ, ψ and φ XORed with the latest ones.

    The result is mostly zeros, so it compresses well. The function is its own inverse.
    """
    checkpoint = state.checkpoint
    if checkpoint is None or checkpoint.memory is None:
        return state
    old_topics = checkpoint.memory.topics
    new_topics = state.memory.topics
    if not isinstance(old_topics, DecayedTopics) or not isinstance(new_topics, DecayedTopics):
        return state
    tables = {}
    for name in ("theta", "psi", "scaled_phi"):
        old_bits = getattr(old_topics, name).view(np.uint32)
        new_bits = getattr(new_topics, name).view(np.uint32)
        tables[name] = (old_bits ^ new_bits[: len(old_bits)]).view(np.float32)
    memory = replace(checkpoint.memory, topics=replace(old_topics, **tables))
    return replace(state, checkpoint=replace(checkpoint, memory=memory))


class _Encoder:
    """Turns records into JSON values, and concatenates small arrays of one dtype into a pool.

    A year of hourly periods has 100,000 arrays, too many for one archive entry each.
    """

    def __init__(self) -> None:
        self._arrays_by_pool: dict[str, list[np.ndarray]] = defaultdict(list)
        self._pool_sizes: Counter[str] = Counter()
        self._references: dict[int, dict[str, Any]] = {}  # by id(): θ and ψ can be one array

    def encode_value(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.dtype != object:
            return self._encode_array(value)
        if isinstance(value, sparse.csr_array):
            arrays = [value.data, value.indices, value.indptr]
            return {"sparse": [*self.encode_value(arrays), value.shape]}
        if name := _RECORD_NAMES.get(type(value)):
            fields = vars(value) if is_dataclass(value) else value._asdict()
            return {"record": name} | {key: self.encode_value(item) for key, item in fields.items()}
        if isinstance(value, dict):
            return {"periods": [[index, self.encode_value(item)] for index, item in value.items()]}
        if isinstance(value, list):
            return [self.encode_value(item) for item in value]
        return sorted(value) if isinstance(value, frozenset) else value

    def _encode_array(self, array: np.ndarray) -> dict[str, Any]:
        if id(array) not in self._references:
            pool = array.dtype.str if array.size < MAX_POOLED_SIZE else str(len(self._references))
            order = "F" if np.isfortran(array) else "C"
            reference = {"array": [pool, self._pool_sizes[pool], array.shape, order]}
            self._references[id(array)] = reference
            self._arrays_by_pool[pool].append(array)
            self._pool_sizes[pool] += array.size
        return self._references[id(array)]

    def concatenate_pools(self) -> dict[str, np.ndarray]:
        pools = {}
        for pool, arrays in self._arrays_by_pool.items():
            flat_arrays = [array.ravel("A") for array in arrays]
            pools[pool] = np.concatenate(flat_arrays) if len(arrays) > 1 else flat_arrays[0]
        return pools


def _decode_value(
    value: Any, pools: dict[str, np.ndarray], build_record: Callable[[str, dict[str, Any]], Any]
) -> Any:
    def decode(item: Any) -> Any:
        match item:
            case {"array": [pool, start, shape, order]}:
                return pools[pool][start : start + math.prod(shape)].reshape(shape, order=order)
            case {"sparse": [*arrays, shape]}:
                return sparse.csr_array(tuple(decode(arrays)), tuple(shape))
            case {"record": name}:
                fields = {key: decode(field) for key, field in item.items() if key != "record"}
                return build_record(name, fields)
            case {"periods": periods}:
                return {index: decode(period) for index, period in periods}
            case list():
                return [decode(element) for element in item]
        return item

    return decode(value)

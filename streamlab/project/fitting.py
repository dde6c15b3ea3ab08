"""Fitting and updating a project's two models, and deciding when an update needs a refit."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from streamlab.estimators import CBTC, UCIT
from streamlab.events.timing import choose_event_window
from streamlab.kernels.threads import run_in_threads, use_threads
from streamlab.progress import ProgressCallback
from streamlab.project.analysis import Analysis, assign_posts
from streamlab.project.batches import has_users
from streamlab.project.naming import choose_automatic_names
from streamlab.project.settings import AUTO, Settings, choose_period
from streamlab.stream import Stream
from streamlab.stream.periods import find_timestamp_outliers
from streamlab.text import choose_stop_words


@dataclass(frozen=True, kw_only=True)
class RefitReasons:
    """Why an update must fit each model again on all posts, as a clause; None if it need not."""

    users: str | None
    events: str | None

    def describe(self) -> list[str]:
        """Return one sentence for each refit."""
        subjects = {"groups": self.users, "events": self.events}
        if self.users == self.events:
            subjects = {"groups and events": self.users}
        return [
            f"The {subject} were fitted again on all posts, because {reason}."
            for subject, reason in subjects.items()
            if reason
        ]


def fit_users(stream: Stream, settings: Settings) -> UCIT | None:
    """Fit the model of groups, or return None if no post has a user."""
    if not has_users(stream.posts):
        return None
    model = UCIT(
        n_clusters=settings.n_groups,
        period=_resolve_period(stream, settings),
        progress=False,
        random_state=0,
        **settings.get_text_parameters(),
    )
    if not has_usable_follows(stream):
        model.set_params(lam=0)
    return model.fit(stream)


def has_usable_follows(stream: Stream) -> bool:
    """Return whether any follow links two users who post."""
    users = stream.posts["user"].dropna().unique()
    return bool(stream.follows[["follower", "followee"]].isin(users).all(axis=1).any())


def fit_events(stream: Stream, settings: Settings) -> CBTC:
    """Fit the model of events."""
    window = None if settings.window == AUTO else settings.window
    model = CBTC(resolution=settings.resolution, window=window, **settings.get_text_parameters())
    return model.set_params(progress=False).fit(stream)


def run_concurrently(*tasks: Callable[[], Any]) -> list[Any]:
    """Return the results of `tasks`, which each get a thread if the machine has the cores."""
    with use_threads(-1):
        return run_in_threads(*tasks)


def fit_analysis(stream: Stream, settings: Settings, progress: ProgressCallback) -> Analysis:
    """Fit both models on all of `stream`."""
    progress("Finding events and groups", 0.1)
    event_fields, users = run_concurrently(
        partial(_fit_event_fields, stream, settings), partial(fit_users, stream, settings)
    )
    return Analysis(stream=stream, users=users, **event_fields)


def _fit_event_fields(stream: Stream, settings: Settings) -> dict[str, Any]:
    events = fit_events(stream, settings)
    return {
        "events": events,
        "assignments": assign_posts(stream, events),
        "automatic_names": choose_automatic_names(events),
    }


def update_analysis(
    old: Analysis,
    stream: Stream,
    batch: Stream,
    settings: Settings,
    reasons: RefitReasons,
    progress: ProgressCallback,
) -> Analysis:
    """Continue the models of `old` with `batch`, or refit them on `stream`, which includes it."""

    def update_event_fields() -> dict[str, Any]:
        if reasons.events:
            return _fit_event_fields(stream, settings)
        if not old.events or batch.posts.empty:
            return {}
        events = copy.deepcopy(old.events).set_params(progress=False).partial_fit(batch)
        return {
            "events": events,
            "assignments": pd.concat([old.assignments, assign_posts(batch, events)]),
            "automatic_names": choose_automatic_names(events, old.automatic_names),
        }

    def update_users() -> UCIT | None:
        if reasons.users:
            return fit_users(stream, settings)
        return old.users and copy.deepcopy(old.users).partial_fit(batch)

    progress("Finding events and groups", 0.1)
    event_fields, users = run_concurrently(update_event_fields, update_users)
    return copy.replace(
        old, stream=stream, users=users, new_post_count=len(batch.posts), **event_fields
    )


def find_refit_reasons(
    old: Analysis, old_settings: Settings, stream: Stream, batch: Stream, settings: Settings
) -> RefitReasons:
    """Compare the choices in force in `old` with those that a fit on `stream` would make."""
    assert old.events is not None
    text_reason = None
    if settings.get_text_parameters() != old_settings.get_text_parameters():
        text_reason = "the stop words were changed"
    elif settings.stop_words == AUTO:
        languages = choose_stop_words(stream.posts["text"]).languages
        if added := [language for language in languages if language not in old.events.languages_]:
            text_reason = f"there are now posts in {' and '.join(added)}"
    user_reason = None
    if has_users(stream.posts):
        user_reason = text_reason or _find_user_reason(old, old_settings, stream, batch, settings)
    event_reason = text_reason or _find_event_reason(old.events, old_settings, stream, settings)
    return RefitReasons(users=user_reason, events=event_reason)


def _find_event_reason(
    model: CBTC, old_settings: Settings, stream: Stream, settings: Settings
) -> str | None:
    if settings.resolution != old_settings.resolution:
        return f"the resolution was changed to {settings.resolution}"
    window = settings.window
    if window == AUTO:
        window = choose_event_window(stream.posts["time"])
    if window != model.window_:
        return f"the window is now {window}, and was {model.window_}"
    return None


def _find_user_reason(
    old: Analysis, old_settings: Settings, stream: Stream, batch: Stream, settings: Settings
) -> str | None:
    if old.users is None:
        return "the posts now have users"
    if settings.n_groups != old_settings.n_groups:
        return "the number of groups was changed"
    if (period := _resolve_period(stream, settings)) != old.users.period_:
        return f"the period is now {period}, and was {old.users.period_}"
    if batch.posts.empty or (old.users.lam == 0 and has_usable_follows(stream)):
        return "follows were added"
    times = batch.posts["time"]
    is_outlier = find_timestamp_outliers(times, old.users.period_, old.users.periods_)
    if (times[~is_outlier] < old.users.periods_[-1]).any():
        return f"some new posts are from before the latest {period}"
    return None


def _resolve_period(stream: Stream, settings: Settings) -> str:
    if settings.period != AUTO:
        return settings.period
    return choose_period(stream.posts["time"][stream.posts["user"].notna()])


def get_used_settings(analysis: Analysis) -> dict[str, Any]:
    """Return the values in force in the fitted models, with None where a model is absent."""
    users = analysis.users
    events = analysis.events
    text_model = events or users
    return {
        "period": users and users.period_,
        "n_groups": users and users.n_clusters_,
        "window": events and events.window_,
        "resolution": events and events.resolution,
        "languages": text_model and list(text_model.languages_),
        "extra_stop_words": sorted(getattr(text_model, "extra_stop_words", None) or ()),
    }

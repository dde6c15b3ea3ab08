"""An analyst's jobs on the senators' tweets, from a CSV file to an exported project."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import streamlab as sl


def measure_jobs(post_count: int) -> dict[str, float]:
    """Return the seconds of each job on the first `post_count` posts of senate."""
    senate = sl.datasets.load("senate")
    posts = senate.posts.sort_values("time")[["user", "time", "text"]][:post_count]
    seconds = {}

    def time_job(name: str, job: Callable[[], object]) -> None:
        start = perf_counter()
        job()
        seconds[name] = perf_counter() - start

    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "posts.csv")
        posts.to_csv(path, index=False)
        # Compiling is not timed.
        sl.Project(Path(directory, "warm-up")).fit(posts[:1000], senate.follows).export()
        project = sl.Project(Path(directory, "project"))
        time_job("read and fit", lambda: project.fit(path, senate.follows))
        time_job("export", project.export)
        results = project.results()
        end = posts["time"].max()
        events = results.event_table.index[:2].tolist()
        time_job("list stories", lambda: project.results().between(None, end).story_table)
        time_job("search posts", lambda: results.search_posts("health care"))
        time_job("search events", lambda: results.search_events("health care"))
        time_job("compare events", lambda: results.compare_events(by="group"))
        time_job("merge two events", lambda: project.merge_events(events).results().event_table)
        time_job(
            "rename an event", lambda: project.rename_event(events[0], "A").results().event_table
        )
        time_job("hide an event", lambda: project.hide_event(events[0]).results().event_table)
        time_job("export with pseudonyms", lambda: project.export(pseudonymize=True))
        removed_users = [posts["user"].iloc[0]]
        time_job("erase a user", lambda: project.remove_users(removed_users, progress=print))
    return seconds

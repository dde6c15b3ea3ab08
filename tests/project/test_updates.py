"""Fits, updates, settings and group names."""

import io
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tqdm import tqdm

import streamlab as sl
from streamlab import progress, tracking
from streamlab.project import Settings, choose_period
from streamlab.project.naming import match_groups
from tests.project.helpers import get_event, get_group, read_files, read_report
from tests.project.simulation import SETTINGS, make_month, make_months, write_months


def swap_group_ids(monkeypatch):
    match_cluster_ids = tracking.match_cluster_ids
    monkeypatch.setattr(tracking, "match_cluster_ids", lambda *args: 1 - match_cluster_ids(*args))


def test_updates_add_up_to_one_fit_and_change_no_earlier_run(project):
    files_before = read_files(project.directory)
    first = project.results()
    for name, month in {"march.csv": 3, "april.csv": 4}.items():
        sl.Project("trades").update(write_months(name, month))
    results = project.results()
    expected = sl.Project("whole").fit(make_months(1, 2, 3, 4), **SETTINGS).results()

    assert results.stream.files == ("winter.csv", "march.csv", "april.csv")
    pd.testing.assert_frame_equal(results.users.labels_, expected.users.labels_)
    assert results.posts["event"][: len(first.posts)].equals(first.posts["event"])
    assert files_before.items() <= read_files(project.directory).items()
    assert len(project.results(run=1).posts) == len(first.posts)
    assert results.names == {get_group(project, "cook1"): "Cooks"}
    assert project.get_run_info().messages == ()


def test_what_is_new_is_marked(project):
    assert not project.results().event_table["new"].any()
    results = project.update(make_months(3, 4)).results()
    assert results.posts["new"].equals(results.posts["time"] >= "2024-03")
    for word, is_new in {"volcano": False, "bridge": True, "comet": True}.items():
        assert results.event_table["new"][get_event(project, word)] == is_new
    assert results.moves[["user", "new"]].to_numpy().tolist() == [["cook0", True]]
    assert not results.groups["new"].any()


@pytest.mark.parametrize("dropped_columns", [[], ["id"]])
def test_files_may_overlap_and_end_anywhere(project, dropped_columns):
    posts = make_months(1, 2).drop(columns=dropped_columns)
    expected = project.results().memberships
    project.fit(posts[posts["time"] < "2024-02-03"], **SETTINGS)
    results = project.update(posts[posts["time"] >= "2024-01-20"]).results()
    assert sorted(results.posts["text"]) == sorted(posts["text"])
    assert results.stream.left_out_rows.empty
    pd.testing.assert_frame_equal(results.memberships, expected)


def test_files_that_each_number_their_rows_from_one_may_overlap(project):
    posts = make_months(2, 3)
    project.update(posts.assign(id=np.arange(len(posts)) + 1))
    assert len(project.results().posts) == len(make_months(1, 2, 3))


def test_a_timestamp_outlier_neither_blocks_an_update_nor_goes_unmentioned(project):
    march = make_month(3)
    march.loc[0, "time"] = pd.Timestamp("2099-01-01")
    with pytest.warns(UserWarning):
        project.update(march)
    assert list(project.update(make_month(4)).results().users.periods_.month) == [1, 2, 3, 4]
    assert "1 post with a stray date" in read_report(project).text


def test_a_forgotten_month_can_be_added_later(project):
    with pytest.warns(UserWarning, match="missing"):
        project.update(make_month(4))
    results = project.update(make_month(3)).results()
    assert list(results.users.periods_.month) == [1, 2, 3, 4]
    assert results.names == {get_group(project, "cook1"): "Cooks"}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (make_month(2), {}, "already holds every post"),
        (make_month(3).drop(columns="user"), {}, "user"),
        (make_month(3).drop(columns="time"), {}, "time"),
        (make_month(3), {"resolution": -1}, "resolution"),
        (make_month(3), {"extra_stop_words": "oven"}, "list of words"),
        (None, {}, "Give a file"),
    ],
)
def test_a_refused_update_changes_nothing(project, table, options, message):
    files_before = read_files(project.directory)
    with pytest.raises(ValueError, match=message):
        project.update(table, **options)
    assert read_files(project.directory) == files_before


def test_a_failed_first_fit_makes_no_directory(tmp_path):
    with pytest.raises(ValueError):
        sl.Project(tmp_path / "new").fit(make_month(1).drop(columns="text"))
    assert not list(tmp_path.iterdir())


def test_fit_and_update_take_streams_and_report_progress(tmp_path):
    stream = sl.read_stream(make_months(1, 2))
    stages = []
    project = sl.Project(tmp_path).fit(stream.between(end="2024-02"), **SETTINGS)
    project.update(stream, progress=lambda *stage: stages.append(stage))
    assert project.results().posts["text"].tolist() == stream.posts["text"].tolist()
    labels, fractions = zip(*stages, strict=True)
    assert "Finding events and groups" in labels
    assert list(fractions) == sorted(set(fractions))


def test_settings_reach_the_models_and_outlast_a_refit(project):
    project.fit(resolution=1.25, window="week", extra_stop_words=["Lava"], description="narrow")
    assert project.get_run_info().description == "narrow"
    results = project.fit(n_groups=3).results()
    info = sl.Project("trades").get_run_info()
    assert info.settings == Settings(
        period="month", n_groups=3, resolution=1.25, window="week", extra_stop_words=("Lava",)
    )
    assert [info.used[name] for name in ("period", "n_groups", "window")] == ["month", 3, "week"]
    assert results.events.resolution == 1.25
    assert "crater" in results.events.vocabulary_
    assert "lava" not in {*results.events.vocabulary_, *results.users.vocabulary_}
    new_files_info = project.fit(make_month(1)).get_run_info()
    assert new_files_info.settings == Settings(extra_stop_words=("Lava",))


def test_an_update_with_another_setting_refits_and_says_so(project):
    info = project.update(make_month(3), resolution=2).get_run_info()
    assert project.results().events.resolution == 2
    assert len(info.messages) == 1
    assert "events were fitted again" in info.messages[0]


def test_a_run_can_be_described_later(project):
    info = sl.Project(project.describe_run("first try").directory).get_run_info()
    assert info.description == "first try"
    assert info.summary == "Fitted 416 posts from winter.csv"
    assert list(info.group_names.values()) == ["Cooks"]


def test_a_short_first_file_does_not_settle_the_project(tmp_path):
    posts = make_months(1, 2)
    project = sl.Project(tmp_path / "grown").fit(posts[posts["time"] < "2024-01-03"])
    assert project.get_run_info().used["period"] == "hour"
    results = project.update(posts).results()
    expected = sl.Project(tmp_path / "whole").fit(posts).results()
    pd.testing.assert_frame_equal(results.memberships, expected.memberships)
    assert results.events.window_ == expected.events.window_
    assert "the period is now week, and was hour" in " ".join(project.get_run_info().messages)


@pytest.mark.parametrize("later_months", [(2,), (1, 2), (1,)])
def test_a_user_column_that_arrives_later_is_used(tmp_path, later_months):
    project = sl.Project(tmp_path).fit(make_month(1).drop(columns=["user", "id"]), **SETTINGS)
    results = project.update(make_months(*later_months)).results()
    assert len(results.posts) == len(make_months(*{1, *later_months}))
    assert list(results.users.periods_.month) == list(later_months)
    assert get_group(project, "cook1") != get_group(project, "sailor1")


def test_a_language_that_arrives_later_is_used(project):
    posts = make_months(3, 4)
    posts["text"] = "pero los " + posts["text"] + " para que las cosas también están con nosotros"
    results = project.update(posts).results()
    assert "nosotros" not in {*results.events.vocabulary_, *results.users.vocabulary_}
    assert "posts in Spanish" in project.get_run_info().messages[0]


def test_follows_can_be_added_alone_and_a_fit_of_new_files_forgets_them(project):
    Path("follows.csv").write_text("follower,followee\ncook1,cook2\n")
    events_before = project.results().posts["event"]
    results = project.update(follows="follows.csv").results()
    assert len(results.stream.follows) == 1
    assert results.users.lam != 0
    assert results.posts["event"].equals(events_before)
    with pytest.raises(ValueError, match="no follow that the project lacks"):
        project.update(follows="follows.csv")
    assert len(project.update(make_month(3)).results().stream.follows) == 1
    stream = project.fit(write_months("may.csv", 5)).results().stream
    assert stream.files == ("may.csv",)
    assert stream.follows.empty


@pytest.mark.filterwarnings("ignore:Every follow is dated")
def test_links_can_be_turned_on_later(tmp_path):
    posts = make_months(1, 2)
    posts.loc[[0, 400], "text"] += [" @sailor7", " @cook7"]
    project = sl.Project(tmp_path).fit(posts[:208], **SETTINGS).update(links=True)
    assert project.results().stream.follows["followee"].tolist() == ["sailor7"]
    follows = project.update(posts[208:]).results().stream.follows
    assert follows["followee"].tolist() == ["sailor7", "cook7"]


def test_columns_are_remembered_and_an_encoding_is_only_a_fallback(tmp_path):
    paths = []
    for month, encoding in {1: "cp1252", 2: "utf-8", 3: "cp1252"}.items():
        table = make_month(month)
        paths.append(tmp_path / f"{month}.csv")
        table["Beitrag"] = table.pop("text") + " café"
        table.to_csv(paths[-1], index=False, encoding=encoding)
    project = sl.Project(tmp_path / "p").fit(
        paths[0], text="Beitrag", encoding="cp1252", **SETTINGS
    )
    texts = project.update(paths[1]).update(paths[2]).results().posts["text"]
    assert texts.str.endswith(" café").all()


def test_names_follow_the_people_and_outlast_a_wrong_file(project, monkeypatch):
    strangers = make_month(1).assign(user=lambda posts: "x" + posts["user"])
    assert project.fit(strangers, **SETTINGS).names() == {}
    assert project.get_run_info().messages == ("No group now has the same people as Cooks.",)
    names = project.fit(make_month(2), **SETTINGS).names()
    assert names == {get_group(project, "cook1"): "Cooks"}
    swap_group_ids(monkeypatch)
    swapped_names = project.fit(make_month(2), **SETTINGS).names()
    assert swapped_names == {get_group(project, "cook1"): "Cooks"} != names


def test_names_follow_groups_that_the_rest_of_their_first_period_renumbers(tmp_path, monkeypatch):
    project = sl.Project(tmp_path).fit(make_month(1)[:150], **SETTINGS)
    project.rename(get_group(project, "cook1"), "Cooks")
    names = project.update(make_month(1)).names()
    assert names == {get_group(project, "cook1"): "Cooks"}
    swap_group_ids(monkeypatch)
    swapped_names = project.update(make_month(1), run=1).names()
    assert swapped_names == {get_group(project, "cook1"): "Cooks"} != names


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("00001111", "11110000", {0: 1, 1: 0}),
        ("00001111", "11100000", {0: 1, 1: 0}),  # one user moved
        ("00001111", "00112222", {1: 2}),  # an even split
        ("00001111", "00000000", {}),  # a merge of equals
        ("00001111", "0", {}),  # one user in common
    ],
)
def test_match_groups(old, new, expected):
    old_members, new_members = (
        pd.DataFrame({"user": range(len(labels)), "group": map(int, labels)})
        for labels in (old, new)
    )
    assert match_groups(old_members, new_members) == expected


def test_groups_can_be_renamed_and_a_removed_name_stays_removed(project):
    cooks = get_group(project, "cook1")
    sailors = get_group(project, "sailor1")
    with pytest.raises(ValueError, match="already called Cooks"):
        project.rename(sailors, " Cooks ")
    with pytest.raises(ValueError, match="no group 7"):
        project.rename(7, "Nobody")
    names = project.fit().rename(sailors, "بحارة").rename(cooks, "").results().group_names
    assert names == {sailors: "بحارة", cooks: f"Group {cooks}"}
    assert project.rename(sailors, "").fit().names() == {}


@pytest.mark.parametrize(
    ("days", "expected"), [(1, "hour"), (10, "day"), (30, "week"), (800, "month"), (5000, "year")]
)
def test_the_period_suits_the_span_despite_an_outlier(days, expected):
    times = pd.date_range("2010-01-01", pd.Timestamp("2010") + pd.Timedelta(days=days), 200)
    assert choose_period(pd.Series([*times, pd.Timestamp("1970")])) == expected


def test_long_work_draws_a_bar_unless_a_callback_is_given(tmp_path, monkeypatch):
    output = io.StringIO()
    monkeypatch.setattr(progress, "tqdm", partial(tqdm, file=output, disable=False))
    project = sl.Project(tmp_path).fit(make_months(1), progress=lambda *_: None, **SETTINGS)
    assert output.getvalue() == ""
    project.export()
    assert "Writing the report:  30%" in output.getvalue()

"""The short forms of benchmarks/drills. Each raises if a promise is broken."""

import pytest

from benchmarks.drills import access, crashes, rates, replicas
from benchmarks.drills.audit import BrokenPromiseError, audit
from benchmarks.drills.load import Act, Load, perform, posting
from benchmarks.drills.stage import Stage, tiny_model
from earlyrisk.service.client import Client
from tests import servers


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    servers.need_redis()
    folder = tmp_path_factory.mktemp("drills")
    return Stage(folder, tiny_model(folder))


def test_the_audit_notices_a_post_that_is_lost_or_counted_twice(stage):
    with stage.server("--data-dir", str(stage.new_folder())) as server:
        with Load([server], posting, stage.seed) as load:
            load.advance(1)
        first = next(iter(load.answers))
        unsent = Act(first.user, "deletion", "unsent")
        load.record([unsent], [])
        with pytest.raises(BrokenPromiseError, match="was answered for"):
            audit(stage, server, load)
        del load.answers[unsent]
        with Client(server.url) as client:
            perform(client, [first._replace(id="again")])
        with pytest.raises(BrokenPromiseError, match="was answered for"):
            audit(stage, server, load)


@pytest.mark.parametrize("store", ["sqlite", "redis"])
def test_killing_the_server_loses_and_doubles_nothing(stage, store):
    assert crashes.kills(stage, 3, store=store)["failed requests"]


def test_redis_killed_paused_and_cut_off_loses_and_doubles_nothing(stage):
    assert crashes.outages(stage, 1)["resent though stored"]


def test_one_primary_killed_and_paused_loses_and_doubles_nothing(stage):
    assert crashes.cluster_outages(stage, 1)["failed requests"]


def test_a_full_disk_loses_nothing(stage):
    if not crashes.can_make_a_disk(stage.new_folder()):
        pytest.skip("this system gives its users no mount namespace")
    assert crashes.full_disk(stage, 1)["failed requests"]


def test_servers_racing_on_one_redis_leave_no_gap_and_one_alert(stage):
    assert replicas.races(stage, 200, cluster=False)["commits that lost a race"]


def test_servers_racing_on_a_cluster_carry_on_through_a_resharding(stage):
    assert replicas.resharding(stage, 300)["commits that lost a race"]


def test_what_a_failover_loses_is_noticed_and_mended_by_sending_again(stage):
    assert replicas.failovers(stage, 1, behind=True)["answered posts lost"]


@pytest.mark.parametrize("cluster", [False, True])
def test_tls_and_passwords_work_and_any_primary_that_would_evict_is_refused(stage, cluster):
    assert access.access(stage, 30, cluster=cluster)["posts"]


def test_ten_times_capacity_gets_429s_that_store_nothing(stage):
    counts = rates.overload(stage, 1, queue=60)
    assert counts["lone: 429s"] and counts["large: 429s"]


def test_recorded_commits_play_again_on_both_stores(stage):
    assert rates.ceiling(stage, 2, users=5, rounds=3)["posts"] == 30

"""The queue alone, with the test as its worker."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earlyrisk.model.corpus import Post
from earlyrisk.service.engine.jobs import Request
from earlyrisk.service.engine.queue import Load, Queue
from earlyrisk.service.errors import BusyError, UnavailableError
from earlyrisk.service.limits import Limits


def put(queue, users, size=1):
    request = Request("c", [(user, Post("x" * size)) for user in users])
    queue.put(request)
    return request


def crowd(count, prefix="u"):
    return [f"{prefix}{n}" for n in range(count)]


def requests_of(batch):
    return list(dict.fromkeys(job.request for job in batch))


def test_waiting_requests_share_a_batch():
    queue = Queue(Limits())
    waiting = [put(queue, [user]) for user in crowd(5)]
    assert requests_of(queue.take_small()) == waiting


def test_large_requests_take_turns():
    queue = Queue(Limits())
    first, second = put(queue, crowd(3_000, "a")), put(queue, crowd(3_000, "b"))
    assert [requests_of(queue.take_large()) for _ in range(3)] == [[first], [second], [first]]


def test_a_job_too_big_to_share_a_batch_keeps_its_turn():
    queue = Queue(Limits())
    before = put(queue, crowd(40, "a"))
    history = put(queue, ["prolific"] * 2_000)
    after = put(queue, crowd(40, "b"))
    assert [requests_of(queue.take_large()) for _ in range(3)] == [[before], [history], [after]]


def test_a_lone_post_pulls_its_users_earlier_posts_ahead_of_their_rounds():
    queue = Queue(Limits())
    rounds = [put(queue, crowd(2_000)) for _ in range(2)]
    lone = put(queue, ["u1999"])
    put(queue, crowd(2_000))
    for expected in (*rounds, lone):
        batch = queue.take_small()
        assert [(job.request, job.key.user) for job in batch] == [(expected, "u1999")]
        queue.finish(batch)
    assert lone.future.done()
    assert queue.take_small() == []


def test_bytes_are_bounded_as_well_as_posts():
    queue = Queue(Limits(max_queue_bytes=100_000))
    put(queue, ["a"], 80_000)
    with pytest.raises(BusyError):
        put(queue, ["b"], 15_000)
    put(queue, ["c"], 9_000)
    assert queue.load == Load(2, 89_000)


def test_room_is_free_by_the_time_a_request_is_answered():
    queue, seen = Queue(Limits()), []
    task = Request(task=list)
    queue.put(task)
    for request in (task, put(queue, ["a"])):
        request.future.add_done_callback(lambda _: seen.append(queue.load.posts))
    queue.answer(queue.take_large())
    queue.finish(queue.take_small())
    assert seen == [1, 0]


def test_a_closed_queue_is_drained_and_takes_no_more():
    queue = Queue(Limits())
    put(queue, ["a"])
    queue.close()
    with pytest.raises(UnavailableError):
        put(queue, ["b"])
    assert queue.wait()
    queue.finish(queue.take_small())
    assert not queue.wait()


_ARRIVAL = st.tuples(
    st.lists(st.sampled_from("abcd"), min_size=1), st.sampled_from([1, 4_000, 90_000])
)


@given(st.lists(_ARRIVAL | st.sampled_from(["small", "large"]), min_size=10, max_size=40))
def test_each_users_jobs_leave_once_in_order_and_one_at_a_time(events):
    queue, came, left, running = Queue(Limits()), [], [], []

    def work(lane):
        """As in the worker, small batches run while a large one is under way."""
        if lane == "large":
            queue.finish(running)
            running.clear()
        batch = queue.take_large() if lane == "large" else queue.take_small()
        keys = [job.key for job in (*running, *batch)]
        assert len(keys) == len(set(keys))
        left.extend(batch)
        (running.extend if lane == "large" else queue.finish)(batch)

    for event in events:
        if isinstance(event, str):
            work(event)
        else:
            came += put(queue, *event).jobs
    queue.close()
    while running or queue.wait():
        work("small")
        work("large")
    assert sorted(left, key=lambda job: job.key) == sorted(came, key=lambda job: job.key)
    assert all(job.request.future.done() for job in came)
    assert queue.load == Load()


def history(queue, *users):
    request = Request("c", [(user, Post("x")) for user in users], can_wait=True)
    queue.put(request)
    return request


def test_history_waits_for_live_posts_unless_it_holds_one_up():
    queue = Queue(Limits())
    old = history(queue, "a", "b", "c")
    live = Request("c", [(user, Post("x")) for user in ["b", *map(str, range(40))]])
    queue.put(live)
    assert queue.take_small() == []
    batches = []
    while batch := queue.take_large():
        batches.append([(job.request is old, job.key.user) for job in batch])
        queue.finish(batch)
    assert (len(batches[0]), (True, "b") in batches[0]) == (41, True)
    assert batches[1:] == [[(False, "b")], [(True, "a"), (True, "c")]]


def test_history_leaves_half_the_room_and_a_full_queue_refuses_before_a_body_is_read():
    queue = Queue(Limits(max_queue_posts=200))
    history(queue, *map(str, range(60)))
    with pytest.raises(BusyError):
        history(queue, *map(str, range(60)))
    with pytest.raises(BusyError):
        queue.refuse_if_full("later")
    queue.refuse_if_full("large")
    queue.finish(queue.take_large())
    queue.refuse_if_full("later")

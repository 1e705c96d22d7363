"""Each response is stored once, and only by the run that it belongs to."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from server.served import NO_READING, Visitor, small_bandit, small_grid
from sqlalchemy.exc import IntegrityError

from cogtransfer.server.runs.responses import Refused, StoredResponse
from cogtransfer.server.screens.screen import ScreenList
from cogtransfer.server.store.schema import responses, scripts
from cogtransfer.server.web import limits
from cogtransfer.server.web.batching import Batcher


def test_two_workers_store_a_response_once(host, database):
    first, second = (host(small_bandit(**NO_READING), database) for _ in range(2))
    visitor = Visitor(first, "a").go_to("choice")
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda own: visitor.post(3, 1, client=own), [first, second] * 4))
    assert [reply.json()["stored"] for reply in replies] == [3] * 8
    assert visitor.post(3, 1, 2, client=second).json()["stored"] == 4
    assert visitor.post(4, 0).status_code == 409  # the first worker has not heard of number 4
    assert visitor.post(6, 0).status_code == 409
    assert visitor.post(5, 0).json()["screen"]["kind"] == "form"
    assert [entry.answer for entry in first.study.responses(1)[2:]] == ["1", "2", "0"]


def test_a_new_server_resumes_in_the_middle_of_a_walk(host, database):
    visitor = Visitor(host(small_grid(**NO_READING), database), "a").go_to("walk")
    view = visitor.answer(0, 4)
    assert view["screen"]["presses"] == 2
    assert Visitor(host(small_grid(**NO_READING), database), "a").view == view


@pytest.mark.parametrize("design", [small_bandit, small_grid])
def test_the_page_is_told_no_secret_and_the_code_comes_last(host, design):
    visitor = Visitor(host(design(**NO_READING, completion_code="S3CRET")), "a").go_to("end")
    before = json.dumps(visitor.seen[:-1])
    for secret in ("S3CRET", "outcomes", "expected", "target", "rewarded", "-transfer", "train-"):
        assert secret not in before
    assert visitor.screen["code"] == "S3CRET"
    assert visitor.post(visitor.view["stored"] + 1, True).status_code == 409


def test_the_quiz_must_be_passed(host):
    quiz = [{"text": "Two and two?", "options": ["3", "4"], "answer": "4"}]
    client = host(small_bandit(quiz=quiz, quiz_attempts=2))
    passer, failer = (Visitor(client, name).go_to("quiz") for name in "ab")
    for visitor in (passer, failer):
        view = visitor.answer({"quiz_1": "3"})
        assert (view["retry"], view["screen"]["title"]) == (True, "How to play")
    assert passer.go_to("quiz").answer({"quiz_1": "4"})["screen"]["title"] == "Practice"
    assert failer.go_to("quiz").answer({"quiz_1": "3"})["status"] == "failed quiz"
    assert failer.post(failer.view["stored"] + 1, True).status_code == 409


def test_bad_requests_are_refused_and_store_nothing(host):
    client = host(small_bandit(**NO_READING | {"demographics": None}))
    visitor = Visitor(client, "a").go_to("form")
    for answer in (0, {"age": 17}, {"age": "20"}, {"gender": "x"}, {"unasked": "x"}, [[1]]):
        assert visitor.post(2, answer).status_code == 422
    count = visitor.go_to("choice").view["stored"]
    for answers in ([3], [-1], [True], [0.5], [0] * 101):
        assert visitor.post(count + 1, *answers).status_code == 422
    for content, status in (("{", 422), ("[" * 5000, 422), (" " * (limits.LARGEST_BODY + 1), 413)):
        reply = client.post("/api/responses", content=content, headers=visitor.headers)
        assert reply.status_code == status
    assert len(client.study.responses(1)) == count


def test_each_token_opens_only_its_own_door(host):
    client = host(small_bandit(**NO_READING))
    ahead, behind = Visitor(client, "a").go_to("choice"), Visitor(client, "b")
    assert client.get("/api/run", headers=behind.headers).json()["stored"] == 0
    assert client.get("/api/run").status_code == 401
    assert client.get("/api/run", headers=client.admin).status_code == 401
    for path in ("", "/overview", "/choices.csv", "/payments.csv", "/design.toml", "/study"):
        assert client.get(f"/admin{path}").status_code == 401
        assert client.get(f"/admin{path}", headers=ahead.headers).status_code == 403
    assert client.post("/admin/pilots").status_code == 401
    assert client.put("/admin/runs/x").status_code == 401


def test_a_rate_limit_runs_out_and_refills(monkeypatch):
    monkeypatch.setattr(limits.time, "monotonic", lambda: 0)
    limit = limits.RateLimit(rate=2, burst=3)
    for now, granted in ((0, 3), (1, 2), (100, 3)):
        monkeypatch.setattr(limits.time, "monotonic", lambda now=now: now)
        for _ in range(granted):
            limit.spend()
        with pytest.raises(Refused, match="2 a second"):
            limit.spend()


def test_a_duplicate_fails_its_whole_request_and_no_other_in_its_batch(host, database):
    client, sizes = host(small_bandit(), database), []
    Visitor(client, "a")
    odd = StoredResponse(
        answer=json.dumps("it's %s \0 é"), rt_ms=0.1 + 0.2, reward=-1e-300, panel="%(a)s 形"
    )

    def store(requests):
        sizes.append(len(requests))
        entries = [odd._replace(number=number) for own in requests for number in own]
        rows = [each._asdict() | {"run": 1, "stored_at": 0} for each in entries]
        client.study.database.insert(responses, rows)
        return requests

    async def crowd():
        batcher = Batcher(store)
        return await asyncio.gather(*map(batcher, ([1], [3, 1], [2])), return_exceptions=True)

    with ThreadPoolExecutor(1) as pool:  # the browser's driver may hold this thread's event loop
        first, refused, last = pool.submit(asyncio.run, crowd()).result()
    assert (first, type(refused), last, sizes[0]) == ([1], IntegrityError, [2], 3)
    assert client.study.responses(1) == [odd._replace(number=1), odd._replace(number=2)]


def test_a_crowd_that_meets_a_new_server_each_go_on_from_their_own_place(host, database):
    old, new = (host(small_bandit(**NO_READING), database) for _ in range(2))
    visitors = [Visitor(old, str(name)) for name in range(12)]
    for visitor in visitors[::2]:
        visitor.go_to("choice")
    headers = [*(visitor.headers for visitor in visitors), {"Authorization": "Bearer nobody"}]
    with ThreadPoolExecutor(len(headers)) as pool:
        *replies, stranger = pool.map(lambda own: new.get("/api/run", headers=own), headers)
    assert [reply.json() for reply in replies] == [visitor.view for visitor in visitors]
    assert stranger.status_code == 401


def test_a_trials_screen_is_stored_with_the_response_that_led_to_it(host, database):
    client = host(small_bandit(**NO_READING), database)
    visitor = Visitor(client, "a").go_to("choice")
    opening = client.study.opening(1)
    kinds = [opening.at(index).kind for index in range(len(opening.lines))]
    assert kinds == ["consent", "pages", "choice"]
    shown = visitor.answer(0)["screen"]
    (issued,) = ScreenList().extended(client.study.responses(1)[-1].issued).lines
    assert {"kind": "choice", **json.loads(issued)[1]} == shown
    assert visitor.go_to("end").view["progress"] == 1


def draw_otherwise(monkeypatch, design):
    """As a later release might."""
    draw = type(design).draw
    monkeypatch.setattr(
        type(design), "draw", lambda own, name, seed, *more: draw(own, name, seed + 1, *more)
    )


def as_before_tasks_were_stored(client):
    client.study.database.write(scripts.update().values(dealt=None, lasting=None))


@pytest.mark.slow
@pytest.mark.parametrize(("design", "kind"), [(small_bandit, "choice"), (small_grid, "walk")])
def test_a_run_keeps_its_trials_when_new_code_draws_others(
    host, monkeypatch, tmp_path, design, kind
):
    design, paths = design(**NO_READING), [tmp_path / f"{n}.sqlite" for n in range(3)]
    undisturbed, begun, older = (Visitor(host(design, path), "a").go_to(kind) for path in paths)
    undisturbed.go_to("end")
    as_before_tasks_were_stored(older.client)
    host(design, paths[2])  # which stores its task
    draw_otherwise(monkeypatch, design)
    for visitor, path in ((begun, paths[1]), (older, paths[2])):
        visitor.client = host(design, path)
        assert visitor.go_to("end").seen[:-1] == undisturbed.seen[:-1]


def test_a_run_stops_if_its_task_was_not_stored_and_cannot_be_had_again(host, monkeypatch):
    design = small_bandit(**NO_READING, later_sessions=[{}])
    visitor = Visitor(client := host(design), "a").go_to("choice")
    Visitor(client, "b").go_to("end")
    as_before_tasks_were_stored(client)
    draw_otherwise(monkeypatch, design)
    upgraded, number = host(design), visitor.view["stored"] + 1
    assert visitor.post(number, 0, client=upgraded).status_code == 410
    assert len(upgraded.study.responses(1)) == number - 1
    assert upgraded.post("/api/join", json={"participant": "b", "session": 2}).status_code == 410


def test_whatever_can_be_read_answers_head(host):
    client = host(small_bandit())
    for path in ("/", "/api/health", "/api/study", "/static/main.js", "/admin", "/admin/overview"):
        reply = client.head(path, headers=client.admin)
        assert (reply.status_code, reply.content) == (200, b"")

import base64
import json
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import httpx
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError

from factify.examples import EXAMPLES
from factify.review.access import AccessError, Visitor, reviewer_name
from tests.conftest import running_app
from tests.endpoints import asked, called
from tests.reviewing import fill
from tests.scripted import ScriptedChecker
from tests.servers import serving
from tests.tiny import encoded, photo

ACTIONS = "next label skip flag undo open explain search overview export push retrain cancel switch status".split()
LOCAL = {"host": "127.0.0.1:7860"}


def review(client, url, **message):
    return json.loads(
        client.post(f"{url}gradio_api/run/review", json={"data": [json.dumps(message)]}).json()["data"][0]
    )


def call(url, handler, data, headers=None):
    """Runs any handler through the queue, as the page does, and returns all that it sent back."""
    with httpx.Client(base_url=url, headers=headers, timeout=60) as client:
        [index] = [one["id"] for one in client.get("config").json()["dependencies"] if one["api_name"] == handler]
        client.post(
            "gradio_api/queue/join", json={"data": data, "fn_index": index, "session_hash": "s"}
        ).raise_for_status()
        return client.get("gradio_api/queue/data", params={"session_hash": "s"}).text


def test_check_gives_the_same_numbers_and_plain_errors(app, checker, tmp_path):
    photo(1).save(tmp_path / "a.png")
    (tmp_path / "b.png").write_text("no picture")
    client = Client(app[0], verbose=False, analytics_enabled=False)
    texts, picture = {"claim": "The bridge", "document": "The river"}, handle_file(tmp_path / "a.png")
    answer = client.predict(**texts, claim_image=picture, document_image=picture, api_name="/check")
    assert answer == checker.check(*texts.values(), photo(1), photo(1)).to_dict()
    assert list(client.view_api(return_format="dict")["named_endpoints"]) == ["/check"]
    for change, message in (
        ({"claim": " "}, "The claim is empty"),
        ({"claim": "a" * 20_001}, "The claim has 20,001"),
        ({"document_image": handle_file(tmp_path / "b.png")}, "The document image is not a picture"),
    ):
        with pytest.raises(AppError, match=message):
            client.predict(**texts | change, api_name="/check")


def test_check_takes_pictures_left_out_or_bare_and_says_what_is_wrong_with_others():
    bare = base64.b64encode(encoded(photo(1))).decode()
    inline, texts = f"data:image/jpeg;base64,{bare}", ["The bridge", "The bridge fell."]
    with running_app(ScriptedChecker()) as (url, _):
        assert called(url, "check", *texts)[0]["label"] == "Support_Text"
        assert called(url, "check", *texts, inline, {"url": inline})[0]["label"] == "Support_Multimodal"
        for picture in (bare, "post.jpg", 7, [inline], {"data": inline}, {"path": 7}):
            assert "The claim image is in no form that is read" in called(url, "check", *texts, picture)["error"]
        assert "not uploaded" in called(url, "check", *texts, {"path": "a\0.jpg"})["error"]
        assert "The document is empty" in called(url, "check", "The bridge")["error"]
        assert "The claim must be text" in called(url, "check", ["The bridge"], "It fell.")["error"]
        event = httpx.post(f"{url}gradio_api/call/v2/check", json={"claim": texts[0], "document": texts[1]}).json()
        assert "Support_Text" in httpx.get(f"{url}gradio_api/call/v2/check/{event['event_id']}").text


def test_the_pages_own_requests_are_checked_too(tmp_path):
    (tmp_path / "own.txt").write_text("A private note.")
    checker, pair = (
        ScriptedChecker(),
        {"claim": "The bridge \ud83d", "picture": "", "sources": [{"document": "A bridge"}]},
    )
    with running_app(checker) as (url, _):
        assert "not uploaded" in asked(url, "check_inputs", "open_files", paths=[str(tmp_path / "own.txt")])["error"]
        for action, values in (("_checked", {"token": ""}), ("check", {"claim": 1}), ("open", {"token": []})):
            assert "malformed" in asked(url, "check_answers", action, **values)["error"]
        assert "at most 20" in asked(url, "check_answers", "check", **pair | {"sources": pair["sources"] * 21})["error"]
        token = asked(url, "check_answers", "check", **pair)["token"]
        checker.name = "another"
        assert "has been switched" in asked(url, "check_answers", "explain", token=token, source=0, heat={})["error"]


@pytest.mark.parametrize(("language", "runner"), [("python", [sys.executable, "-c"]), ("bash", ["bash", "-ec"])])
def test_the_documented_examples_run(app, tmp_path, language, runner):
    if language == "bash" and not shutil.which("curl"):
        pytest.skip("curl is not installed")
    page = (Path(__file__).parents[2] / "docs" / "http.md").read_text(encoding="utf-8")
    [code] = re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)
    for name in ("post.jpg", "article.jpg"):
        photo(1).save(tmp_path / name)
    printed = subprocess.check_output(
        [*runner, code.replace("http://127.0.0.1:7860/", app[0])], cwd=tmp_path, text=True
    )
    assert "the pictures show the same photo" in printed


def test_no_input_makes_the_server_fetch_or_read(app, tmp_path):
    photo(1).save(tmp_path / "own.jpg")
    url, fetched, meta = app[0], [], {"meta": {"_type": "gradio.FileData"}}
    with serving(lambda *request: fetched.append(request) or (200, encoded(photo(1)), {})) as host:
        remote = {"path": f"{host}/a.jpg", **meta}
        for data in (["a", "b", remote, None], [remote, "b", None, None]):
            assert "fetches no URL" in call(url, "check", data)
        for route in ("file=", "proxy="):
            assert "fetches no URL" in httpx.get(f"{url}gradio_api/{route}{host}/a.jpg").text
    assert not fetched
    for own in ({"path": str(tmp_path / "own.jpg")}, {"path": str(tmp_path / "own.jpg"), **meta}):
        assert '"success":false' in call(url, "check", ["a", "b", own, own])
    inline = {"url": "data:image/jpeg;base64," + base64.b64encode(encoded(photo(1))).decode()}
    assert "same photo" in call(url, "check", ["a", "b", inline, inline])


def test_a_request_past_the_limit_is_refused(app, monkeypatch):
    monkeypatch.setattr("factify.inputs.limits.REQUEST_BYTES", 1000)
    for body in (b" " * 2000, iter([b" " * 600] * 3)):
        answer = httpx.post(
            f"{app[0]}gradio_api/queue/join", content=body, headers={"content-type": "application/json"}
        )
        assert answer.status_code == 413


def test_past_capacity_the_answer_is_busy_and_review_goes_on(checker, monkeypatch):
    monkeypatch.setattr("factify.inputs.limits.QUEUE_LENGTH", 2)
    release, judge = threading.Event(), checker.engine.judge
    monkeypatch.setattr(checker.engine, "judge", lambda pairs: release.wait(60) and judge(pairs))
    with running_app(checker) as (url, studio):
        fill(studio.store(), 1)
        answers = [httpx.post(f"{url}gradio_api/call/check", json={"data": ["a", "b", None, None]}) for _ in range(8)]
        ticket = review(httpx, url, action="next")["ticket"]
        release.set()
    assert answers[-1].status_code == 503 and "busy" in answers[-1].text and ticket


def test_large_requests_share_one_limit_and_small_ones_pass(checker, monkeypatch):
    monkeypatch.setattr("factify.inputs.limits.QUEUE_BYTES", 5_000_000)
    release, judge = threading.Event(), checker.engine.judge
    monkeypatch.setattr(checker.engine, "judge", lambda pairs: release.wait(60) and judge(pairs))
    with running_app(checker) as (url, _):

        def send(words):
            return httpx.post(f"{url}gradio_api/call/check", json={"data": ["a", "word " * words, None, None]})

        answers = [send(words) for words in (400_000, 400_000, 400_000, 199_000, 199_000)]
        release.set()
        assert [answer.status_code for answer in answers] == [200, 200, 503, 200, 200]
        assert "busy" in answers[2].text
        for answer in filter(lambda answer: answer.is_success, answers):
            httpx.get(f"{url}gradio_api/call/check/{answer.json()['event_id']}", timeout=60)
        assert send(400_000).status_code == 200


def test_every_review_endpoint_refuses_a_stranger(app):
    url, studio = app
    fill(studio.store(), 2)
    ticket, stranger = review(httpx, url, action="next")["ticket"], {"x-forwarded-for": "203.0.113.9"}
    with httpx.Client(headers=stranger) as client:
        for action in ACTIONS:
            reply = review(client, url, action=action, ticket=ticket, label="Refute")
            assert reply.keys() == {"error", "refused"} and reply["refused"]
    send = json.dumps({"action": "send", "values": {"token": "", "source": 0}})
    [table_form] = [
        one for one in httpx.get(f"{url}config").json()["dependencies"] if one["api_name"] == "import_table"
    ]
    for handler, data in (("import_table", [None] * len(table_form["inputs"])), ("check_answers", [send])):
        assert "Review is open only" in call(url, handler, data, stranger)
        assert "Review is open only" not in call(url, handler, data)
    assert httpx.get(f"{url}gradio_api/file={studio.store().folder}/review.sqlite3").status_code == 403
    assert studio.store().totals()["done"] == 0
    export = url + review(httpx, url, action="export")["download"]
    assert [httpx.get(export).status_code for _ in range(2)] == [200, 404]


def test_passwords_lock_the_app_and_name_the_reviewer(checker, monkeypatch):
    monkeypatch.setenv("FACTIFY_REVIEWERS", "ana:se:cret, bo")
    with running_app(checker) as (url, studio), httpx.Client() as client:
        fill(studio.store(), 1)
        assert client.post(f"{url}gradio_api/run/review", json={"data": ["{}"]}).status_code == 401
        logins = (("bo", " "), ("ana", "wrong"), ("ana", "se:cret"))
        assert [
            client.post(f"{url}login", data={"username": name, "password": word}).is_success for name, word in logins
        ] == [False, False, True]
        review(client, url, action="label", label="Refute", ticket=review(client, url, action="next")["ticket"])
        assert [record.reviewer for record in studio.store().records_of_kind("decision")] == ["ana"]
        export = url + review(client, url, action="export")["download"]
        assert [visitor.get(export).status_code for visitor in (httpx, client)] == [401, 200]


@pytest.mark.parametrize(
    ("visitor", "local_only"),
    [
        (Visitor("127.0.0.1", LOCAL), False),
        (Visitor("203.0.113.9", LOCAL), True),
        (Visitor("127.0.0.1", {"host": "other.example"}), True),
        (Visitor("127.0.0.1", LOCAL | {"origin": "https://other.example"}), True),
        (Visitor("127.0.0.1", LOCAL | {"Forwarded": "for=x"}), True),
        (Visitor("203.0.113.9", {}, "ana", "ana"), False),
    ],
)
def test_who_is_not_local(visitor, local_only):
    assert reviewer_name(Visitor("::1", LOCAL), True)
    with pytest.raises(AccessError):
        reviewer_name(visitor, local_only)


def test_on_a_space_only_listed_names_review(monkeypatch):
    monkeypatch.setenv("SPACE_ID", "team/studio")
    monkeypatch.setenv("FACTIFY_REVIEWERS", "Ana,")
    assert reviewer_name(Visitor("", {}, hub_name="ana"), False) == "Ana"
    with pytest.raises(AccessError, match="another site"):
        reviewer_name(Visitor("", {"sec-fetch-site": "cross-site"}, hub_name="ana"), False)
    for hub_name in (None, "", "bo"):
        with pytest.raises(AccessError):
            reviewer_name(Visitor("127.0.0.1", LOCAL, hub_name=hub_name), True)


def test_a_space_without_a_backup_has_only_the_demo(checker, monkeypatch):
    from factify.review.store import StoreError
    from factify.studio import Studio

    monkeypatch.setenv("SPACE_ID", "team/studio")
    studio = Studio()
    studio.use(checker)
    assert studio.is_demo(studio.queue()) and studio.queue().store.totals()["open"] == len(EXAMPLES)
    with pytest.raises(StoreError, match="factify deploy"):
        studio.store()

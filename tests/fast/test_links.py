"""Every address here is that of a server which the test has started."""

import asyncio
import gzip
import socket
import threading
from contextlib import suppress

import pytest

from factify.errors import InputError
from factify.inputs.fetch import download, fetch_image
from factify.sources.library import Library
from factify.sources.reading import source_from_link
from tests.servers import serving
from tests.tiny import encoded, photo

TEXT = "The ferry will stop sailing in October, the harbour board said on Monday after a long meeting."
PICTURE = encoded(photo(0))


def site(picture="/lead.jpg", away=""):
    page = (
        f'<html><head><title>Ferry to stop</title><meta property="og:image" content="{picture}">'
        '<meta property="article:published_time" content="2020-03-04T10:00:00Z"></head>'
        f"<body><article><p>{TEXT}</p></article></body></html>"
    )
    answers = {
        "/story": (200, page.encode(), {"Content-Type": "text/html; charset=utf-8"}),
        "/lead.jpg": (200, PICTURE, {}),
        "/moved": (302, b"", {"Location": "/story"}),
        "/away": (302, b"", {"Location": away}),
        "/loop": (302, b"", {"Location": "/loop"}),
        "/bomb": (200, gzip.compress(bytes(3_000_000)), {"Content-Encoding": "gzip"}),
    }
    return serving(lambda _method, path, *_: answers.get(path, (404, b"", {})))


def allow(monkeypatch, url):
    monkeypatch.setattr("factify.inputs.fetch.ALLOWED_PRIVATE", {url.removeprefix("http://")})


@pytest.mark.parametrize("public_only", [False, True])
def test_a_link_gives_its_text_title_date_and_lead_picture(public_only, monkeypatch):
    with site() as url:
        allow(monkeypatch, url)
        source = source_from_link(f"{url}/moved", public_only)
    assert TEXT in source.document and source.document_image == PICTURE
    assert (source.id, source.title, source.date) == (f"{url}/moved", "Ferry to stop", "2020-03-04")


def test_the_app_reaches_no_private_address_by_any_way(monkeypatch):
    asked = []
    with serving(lambda *request: asked.append(request) or (200, PICTURE, {})) as private:
        fetch_image(f"{private}/cached.jpg", "picture")
        asked.clear()
        with site(picture=f"{private}/a.jpg", away=private) as url, Library() as library:
            allow(monkeypatch, url)
            rows = [{"document": private}, {"document": TEXT, "document_image": f"{private}/cached.jpg"}]
            links = [private, private.replace("127.0.0.1", "localhost"), f"{url}/away"]
            table = library.folder / "rows.jsonl"
            table.write_text("\n".join(str(row).replace("'", '"') for row in rows))
            *_, report = library.adding([*links, table, f"{url}/story"], uploaded=True)
            assert ["private address" in problem.reason for problem in report.problems] == [True] * 5
            assert [source.document_image for source in library] == [None]
            assert source_from_link(f"{url}/story").document_image is None
    assert not asked


@pytest.mark.parametrize(("path", "reason"), [("/bomb", "over 1 MB"), ("/loop", "redirects"), ("/gone", "HTTP 404")])
def test_a_bad_link_is_refused_in_a_sentence(path, reason):
    with site() as url, pytest.raises(InputError, match=reason):
        download(url + path, "link", 1_000_000)


def test_a_link_can_be_fetched_inside_an_event_loop():
    async def as_in_a_notebook(url):
        return download(url, "link", 1_000_000).data

    with site() as url:
        assert asyncio.run(as_in_a_notebook(f"{url}/lead.jpg")) == PICTURE


def test_a_server_that_drips_its_headers_is_given_up_on(monkeypatch):
    monkeypatch.setattr("factify.inputs.fetch.WHOLE_DOWNLOAD_SECONDS", 0.5)
    over = threading.Event()

    def drip(server):
        with suppress(OSError), server.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while not over.wait(0.02):
                connection.sendall(b"a")

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=drip, args=(server,), daemon=True).start()
        with pytest.raises(InputError, match="took over"):
            fetch_image(f"http://127.0.0.1:{server.getsockname()[1]}/a.jpg", "claim image")
        over.set()

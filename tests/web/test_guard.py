import socket
from urllib.parse import urlsplit

import httpx2

from roundtable.api import stored

START = {"format": "discussion", "options": {"topic": "Where?", "models": ["manual"]}}


def test_every_route_but_the_static_files_needs_the_token(app, workspace):
    run = app.start(**START["options"])
    with httpx2.Client(base_url=app.origin, trust_env=False) as stranger:
        for path in ("/", "/new", f"/runs/{run}", f"/runs/{run}/events", "/?token=wrong", "/?token=é"):
            assert stranger.get(path).status_code == 401
        for path in ("/runs", "/files?name=a.md", f"/runs/{run}"):
            assert stranger.post(path, json=START).status_code == 401
        assert stranger.get("/static/app.css").status_code == 200
        cookie = stranger.get(app.address).headers["set-cookie"]
        assert "HttpOnly; SameSite=Strict" in cookie
        assert stranger.get(f"/runs/{run}").status_code == 200
    assert len(stored.list_runs(workspace)) == 1


def test_each_server_has_its_own_token(serve):
    first, second = serve(), serve()
    assert second.client.get("/", headers={"Authorization": f"Bearer {first.token}"}).status_code == 401


def test_the_token_is_not_enough_from_another_host_or_site(app, workspace):
    for headers in (
        {"Host": "example.test"},
        {"Host": "localhost.example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert app.client.post("/runs", json=START, headers=headers).status_code == 403, headers
        assert app.client.get("/", headers=headers).status_code == 403, headers
    assert stored.list_runs(workspace) == []
    assert app.client.post("/runs", json=START, headers={"Origin": app.origin}).status_code == 201


def test_pages_and_refusals_carry_the_policy(app):
    for path in ("/", "/nowhere", "/static/run.js"):
        policy = app.client.get(path).headers["content-security-policy"]
        assert policy.startswith("default-src 'none'; script-src 'self'; style-src 'self';")
        assert "unsafe" not in policy


def test_a_request_cannot_name_a_command_a_server_a_key_or_an_outside_path(app, server, tmp_path, project):
    outside = tmp_path / "notes.md"
    outside.write_text("private")
    (project / "link.md").symlink_to(outside)
    for options in (
        {"models": ["cli:stand-in"]},
        {"models": [server.model("not-offered")]},
        {"facilitator": server.model("not-offered")},
        {"models": [f"local:{outside}"]},
        {"api_key": "secret-value"},
        {"context": [str(outside)]},
        {"context": ["link.md"]},
        {"context": [f"../{tmp_path.name}/notes.md"]},
        {"strategy": str(outside)},
    ):
        response = app.client.post("/runs", json=START | {"options": START["options"] | options})
        assert response.status_code == 400, options
        assert "secret-value" not in response.text
    run = app.start(**START["options"])
    app.settled(run)
    assert app.act(run, "resume", models=[server.model("not-offered")]).status_code == 400
    assert server.calls == []


def test_malformed_requests_get_a_cause_and_a_remedy(app):
    run = app.start(**START["options"])
    app.settled(run)
    as_json = {"Content-Type": "application/json"}
    get, post = app.client.get, app.client.post
    for status, response in [
        (415, post("/runs", data={"format": "discussion"})),
        *(
            (400, post("/runs", content=body, headers=as_json))
            for body in (b"", b"{", b"[]", b"\xff", b"[" * 9999)
        ),
        (400, post("/runs", content=rb'{"format": "\ud800", "options": {}}', headers=as_json)),
        (400, post("/runs", json={"format": "persona-new", "options": {}})),
        (400, post("/runs", json={"format": "discussion", "options": {"topic": 3}})),
        (400, post("/runs", json={"format": "discussion", "options": {"topic": "x" * 20_001}})),
        (400, post("/runs", json=START | {"options": START["options"] | {"context": ["x" * 5000]}})),
        (400, app.act(run, "explode")),
        (400, app.act(run, "say", text=" ")),
        (400, app.act(run, "resume", max_calls=0)),
        *(
            (400, post("/files", params={"name": n}, content=b"x"))
            for n in ("", "..", "../a.md", "a\0", "é" * 200)
        ),
        *((400, get("/", params={"page": page})) for page in ("0", "-1", "x", "9" * 30, "²")),
        (400, get("/new?format=nothing")),
        (400, get(f"/runs/{run}?format=exe")),
        (400, get(f"/runs/{run}?view=x")),
        *(
            (404, get(path))
            for path in ("/runs/zzzz", "/runs/zzzz/events", "/runs/%00", "/static/app.py", "/x")
        ),
        (405, app.client.delete(f"/runs/{run}")),
    ]:
        assert response.status_code == status, (response.request.url, response.text)
        assert all(response.json()[key] for key in ("cause", "remedy"))


def test_an_oversized_body_is_refused_whether_or_not_it_says_its_size(app):
    address = urlsplit(app.origin)
    with socket.create_connection((address.hostname, address.port)) as connection:
        connection.sendall(
            f"POST /files?name=a.pdf&token={app.token} HTTP/1.1\r\nHost: {address.netloc}\r\n"
            "Content-Length: 26214401\r\n\r\n".encode()
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    chunks = (b" " * 2**19 for _ in range(5))
    response = app.client.post("/runs/last", content=chunks, headers={"Content-Type": "application/json"})
    assert (response.status_code, response.json()["cause"]) == (413, "That is over the limit of 2 MB.")

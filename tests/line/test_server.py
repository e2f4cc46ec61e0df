import json
import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

import mmdefect

TOKEN = "a-secret-for-these-tests"


@contextmanager
def serving(bundle, *options, token=""):
    command = [sys.executable, "-m", "mmdefect", "serve", bundle, "--port", "0", *options]
    environment = os.environ | {"MMDEFECT_TOKEN": token}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                yield client
        finally:
            process.kill()


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("server") / "log.jsonl"


@pytest.fixture(scope="module")
def client(exported, log):
    with serving(exported, "--log", log, "--max-megabytes", "1") as client:
        yield client


@pytest.fixture(scope="module")
def guarded(exported):
    with serving(exported, "--max-queue", "1", token=TOKEN) as client:
        yield client


def test_many_clients_each_get_their_own_answer_and_a_record(client, inspector, parts, log):
    bodies = {verdict: path.read_bytes() for verdict, path in parts.items()}
    bodies["error"] = bodies["pass"][:-30]
    wanted = list(bodies) * 40

    def ask(number):
        return client.post("/inspect", content=bodies[wanted[number]], params={"name": f"load-{number}"})

    with ThreadPoolExecutor(16) as pool:
        responses = list(pool.map(ask, range(len(wanted))))

    assert [each.json()["verdict"] for each in responses] == wanted
    assert [each.status_code for each in responses[:3]] == [200, 200, 422]
    assert responses[1].json().keys() == inspector.inspect(parts["fail"]).to_json().keys()
    records = {record["file"]: record["verdict"] for record in map(json.loads, log.read_text().splitlines())}
    assert [records[f"load-{number}"] for number in range(len(wanted))] == wanted
    assert (
        float(re.search(r'mmdefect_verdicts_total{verdict="fail"} (\S+)', client.get("/metrics").text)[1])
        >= 40
    )
    assert client.get("/health").json()["bundle"] == inspector.bundle.id


def test_a_large_body_is_refused_whether_or_not_it_states_its_length(client):
    for content in (bytes(2**20 + 1), iter([bytes(2**19)] * 3)):
        response = client.post("/inspect", content=content)
        assert (response.status_code, response.json()["verdict"]) == (413, "error")


@pytest.mark.parametrize("header", [{"Origin": "http://shop.test"}, {"Host": "shop.test"}])
def test_another_sites_page_cannot_use_a_server_without_a_token(client, parts, header):
    assert client.post("/inspect", content=parts["pass"].read_bytes(), headers=header).status_code == 403


def test_any_address_but_loopback_needs_a_token(exported, monkeypatch):
    monkeypatch.delenv("MMDEFECT_TOKEN", raising=False)
    with pytest.raises(mmdefect.InputError, match="MMDEFECT_TOKEN"):
        mmdefect.serve(exported, host="0.0.0.0", port=0)


def test_the_token_is_checked_and_a_full_queue_refuses(guarded, parts):
    def status(token):
        headers = {"Authorization": f"Bearer {token}"}
        return guarded.post("/inspect", content=parts["pass"].read_bytes(), headers=headers).status_code

    assert (status("wrong"), guarded.get("/metrics").status_code, status(TOKEN)) == (401, 401, 200)
    with socket.create_connection((guarded.base_url.host, guarded.base_url.port)) as slow:
        heading = f"POST /inspect HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
        slow.sendall(f"{heading}Expect: 100-continue\r\nContent-Length: 4\r\n\r\n".encode())
        assert b" 100 " in slow.recv(1000)
        assert status(TOKEN) == 503
        slow.sendall(b"text")
        assert b" 422 " in slow.recv(1000)
    assert status(TOKEN) == 200


def test_a_person_drops_an_image_and_sees_boxes_and_verdict(browser, guarded, inspector, parts):
    page, requests, base = browser.new_page(), [], str(guarded.base_url)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(base)
    page.set_input_files("#file", parts["pass"])
    assert page.wait_for_selector("#verdict.error") and "token" in page.inner_text("#reason")

    page.fill("#token", TOKEN)
    name = "<img src=x> 划痕.png"
    script = "([bytes, name]) => { const d = new DataTransfer(); d.items.add(new File([new Uint8Array(bytes)], name)); return d }"  # noqa: E501
    dropped = page.evaluate_handle(script, [list(parts["fail"].read_bytes()), name])
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})

    page.wait_for_selector("#verdict.fail")
    assert page.inner_text("#name") == name and page.locator("#found tbody tr").count() > 0
    assert page.locator("#picture").evaluate("image => image.decode().then(() => image.naturalWidth)") == 96
    frame, box = (page.locator(each).last.bounding_box() for each in ("#picture", "#boxes div"))
    shown = [96 * (box[side] - frame[side]) / frame["width"] for side in "xy"]
    assert shown == pytest.approx(inspector.inspect(parts["fail"]).detections.boxes[0, :2], abs=0.5)
    page.set_input_files("#file", parts["pass"])
    assert page.wait_for_selector("#verdict.pass") and page.is_hidden("#found")
    page.click("text=HTTP interface")
    assert page.wait_for_selector("text=POST /inspect")
    assert [url for url in requests if not url.startswith((base, "data:"))] == []
    assert "/inspect" in guarded.get("/openapi.json").json()["paths"]

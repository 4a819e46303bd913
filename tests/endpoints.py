"""Calls to a running app, as curl and the page make them."""

import json

import httpx


def called(url, endpoint, *data):
    with httpx.Client(base_url=f"{url}gradio_api/call/", timeout=60) as client:
        event = client.post(endpoint, json={"data": data}).json()["event_id"]
        return json.loads(client.get(f"{endpoint}/{event}").text.rpartition("\ndata: ")[2])


def asked(url, endpoint, action, **values):
    return json.loads(called(url, endpoint, json.dumps({"action": action, "values": values}))[0])

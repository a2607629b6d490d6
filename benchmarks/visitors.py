"""Visitors without browsers: they send the page's own events to an app on loopback."""

import hashlib
import json
import secrets
from typing import Any

import httpx

TABS = ("digits", "flows", "bridges", "reflow", "your-digit", "training")
_TIMEOUT_SECONDS = 120


class App:
    """What the page learns from the app's config: each tab's events, and their controls."""

    def __init__(self, url: str) -> None:
        self.http = httpx.Client(
            base_url=url, timeout=_TIMEOUT_SECONDS, limits=httpx.Limits(max_keepalive_connections=0)
        )
        config = self.http.get("/config").json()
        self.props = {each["id"]: each["props"] for each in config["components"]}
        self.events = {each["api_name"]: each for each in config["dependencies"]}
        changes = [each for name, each in self.events.items() if name.startswith("_refresh")]
        self.redraws = dict(zip(TABS, changes, strict=True))

    def event(self, tab: str, trigger: str) -> dict[str, Any]:
        """ "change" is that of any control, and the others are the player's."""
        (player,) = self.redraws[tab]["outputs"]
        if trigger == "change":
            return self.redraws[tab]
        return next(each for each in self.events.values() if [player, trigger] in each["targets"])


class Visitor:
    def __init__(self, app: App) -> None:
        self.app, self.session = app, secrets.token_hex(8)

    def send(self, event: dict[str, Any], data: list[Any]) -> list[Any]:
        """The reply. A lost, refused or failed request raises."""
        http, session = self.app.http, {"session_hash": self.session}
        joined = session | {"fn_index": event["id"], "data": data}
        http.post("/gradio_api/queue/join", json=joined).raise_for_status()
        with http.stream("GET", "/gradio_api/queue/data", params=session) as stream:
            for line in filter(None, stream.iter_lines()):
                message = json.loads(line.removeprefix("data: "))
                if message["msg"] == "process_completed" and message["success"]:
                    return list(message["output"]["data"])
        raise RuntimeError(f"{event['api_name']} was lost or failed")

    def picture(self, tab: str, by_label: dict[str, Any], trigger: str = "change") -> str:
        """Set some controls, and wait for the whole picture. Returns a digest of its frames."""
        event = self.app.event(tab, trigger)
        controls = [self.app.props[each] for each in event["inputs"]]
        data = [by_label.get(each.get("label"), each.get("value")) for each in controls]
        payload = json.loads(self.send(event, data)[0])
        scene = json.loads(payload["scene"])
        if scene["grows"]:
            return self.picture(tab, {}, "expand")
        if "panels" not in scene:
            raise RuntimeError(f"{tab} drew no picture: {scene}")
        return hashlib.sha256(json.dumps(payload["arrays"]).encode()).hexdigest()

    def experiment(self, name: str) -> str:
        return str(self.send(self.app.events["_show"], [name])[0])

    def call_api(self, digits: int, seed: int) -> None:
        settings = [str(digits), 2, "fast", "auto", "auto", "auto", seed, "auto", "auto"]
        file, _ = self.send(self.app.events["sample_digits"], settings)
        self.app.http.get(file["url"]).raise_for_status()

"""Load-test clients that use Streamlit's websocket protocol on loopback, without a browser."""

import json
import math
import random
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import requests
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from benchmarks.browser_driver import Server
from dashboard.session.subscriptions import POLL_SECONDS, UNDER_LOAD_POLL_SECONDS
from graphnmf.experiment.tasks import TASKS

TIMEOUT_SECONDS = 120


class SimulatedUser:
    """One session. It stores the widgets of the last script run and counts displayed errors."""

    def __init__(self, socket: ClientConnection, url: str) -> None:
        self.socket, self.url = socket, url
        self.http = requests.Session()
        self.http.trust_env = False
        self.downloads: dict[str, Any] = {}
        self.deadline = math.inf
        self.session_id = self.page = self.page_hash = self.query = ""
        self.widgets: dict[str, Any] = {}
        self.message_cache: dict[str, ForwardMsg] = {}
        # The hashes of the messages that the last response sent by reference.
        self.references: set[str] = set()
        self.seen_user_markers: set[bytes] = set()
        self.auto_rerun: Any = None
        self.error_count = 0

    def open_page(self, page: str, query: str = "") -> float:
        self.page, self.page_hash, self.query = page, "", query
        return self.send_widget_states()

    def send_widget_states(self, *states: dict[str, Any]) -> float:
        """Send widget values, poll until the page is complete, and return the elapsed seconds."""
        start = time.perf_counter()
        self._rerun_script(states, "")
        while self._is_page_incomplete() and time.monotonic() < self.deadline:
            self.poll_once()
        return time.perf_counter() - start

    def pause(self, seconds: float) -> None:
        """Wait for `seconds`, and keep polling background jobs meanwhile, as a browser does."""
        end = time.monotonic() + seconds
        while self.auto_rerun and time.monotonic() + self.auto_rerun.interval < end:
            self.poll_once()
        time.sleep(max(end - time.monotonic(), 0))

    def _is_page_incomplete(self) -> bool:
        """A page that awaits only background jobs polls at a longer interval."""
        interval = round(self.auto_rerun.interval, 3) if self.auto_rerun else None
        return interval in (POLL_SECONDS, UNDER_LOAD_POLL_SECONDS)

    def poll_once(self) -> None:
        time.sleep(self.auto_rerun.interval)
        self._rerun_script((), self.auto_rerun.fragment_id)

    def move_slider(self, rng: random.Random) -> float:
        """Move a random main slider to one of its first ten options."""
        declared = TASKS[self.page].model_class.parameters().values()
        titles = [p.title for p in declared if not p.advanced and p.value_type in (int, float)]
        # The page omits the sliders that have no effect, such as the attribute weight.
        slider = self.widgets[rng.choice([title for title in titles if title in self.widgets])]
        return self.send_widget_states(
            build_slider_state(slider, rng.randrange(min(len(slider.options), 10)))
        )

    def click_button(self, label: str) -> float:
        return self.send_widget_states({"id": self.widgets[label].id, "trigger_value": True})

    def open_expander(self, label: str) -> None:
        if not (expander := self.widgets[label]).expanded:
            self.send_widget_states({"id": expander.id, "bool_value": True})

    def upload_file(self, name: str, data: bytes) -> float:
        """Upload a file on the Network page, and return the seconds until the page is complete."""
        self.open_page("")
        start = time.perf_counter()
        request: Any = {"request_id": name, "file_names": [name], "session_id": self.session_id}
        self.socket.send(BackMsg(file_urls_request=request).SerializeToString())
        while not (message := self._receive_message()).HasField("file_urls_response"):
            pass
        (urls,) = message.file_urls_response.file_urls
        token = self.http.get(f"{self.url}/_stcore/health").cookies["_streamlit_xsrf"]
        payload: Any = {"files": {"file": (name, data)}, "headers": {"X-Xsrftoken": token}}
        self.http.put(self.url + urls.upload_url, **payload).raise_for_status()
        file = {"name": name, "size": len(data), "file_id": urls.file_id, "file_urls": urls}
        uploader = self.widgets["Upload your network"]
        self.send_widget_states(
            {"id": uploader.id, "file_uploader_state_value": {"uploaded_file_info": [file]}}
        )
        return time.perf_counter() - start

    def save_project(self) -> float:
        start, known_tokens = time.perf_counter(), set(self.downloads)
        self.open_expander("Save and share")
        self.click_button("Save project")
        new_files = [file for token, file in self.downloads.items() if token not in known_tokens]
        self.error_count += not new_files and time.monotonic() < self.deadline
        for file in new_files:
            self.http.get(f"{self.url}/{file['url']}").raise_for_status()
        return time.perf_counter() - start

    def _receive_message(self) -> ForwardMsg:
        data = self.socket.recv(timeout=TIMEOUT_SECONDS, decode=False)
        self.seen_user_markers.update(re.findall(rb"user\d+", data))
        return ForwardMsg.FromString(data)

    def request_rerun(self, states: tuple[dict[str, Any], ...], fragment: str = "") -> None:
        """Send a request without waiting for its response."""
        request: Any = {
            "page_name": self.page,
            "page_script_hash": self.page_hash,
            "query_string": self.query,
            "fragment_id": fragment,
            "widget_states": {"widgets": states},
            "cached_message_hashes": list(self.message_cache),
        }
        self.socket.send(BackMsg(rerun_script=request).SerializeToString())

    def _rerun_script(self, states: tuple[dict[str, Any], ...], fragment: str) -> None:
        self.request_rerun(states, fragment)
        messages, self.references = [], set()
        while True:
            message = self._receive_message()
            self.session_id = message.new_session.initialize.session_id or self.session_id
            if message.ref_hash:
                self.references.add(message.ref_hash)
            elif message.metadata.cacheable:
                self.message_cache[message.hash] = message
            messages.append(self.message_cache.get(message.ref_hash, message))
            if not message.HasField("script_finished"):
                continue
            if message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                messages.clear()
                continue
            if message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                self._read_page(messages)
            return

    def _read_page(self, messages: list[ForwardMsg]) -> None:
        self.widgets, self.auto_rerun = {}, None
        for message in messages:
            if message.HasField("auto_rerun"):
                self.auto_rerun = message.auto_rerun
            elif message.HasField("navigation"):
                self.page_hash = message.navigation.page_script_hash
            elif message.HasField("page_info_changed"):
                self.query = message.page_info_changed.query_string
            elif (expander := message.delta.add_block.expandable).id:
                self.widgets[expander.label] = expander
            elif element_type := message.delta.new_element.WhichOneof("type"):
                element = getattr(message.delta.new_element, element_type)
                self.error_count += element_type == "exception" or (
                    element_type == "alert" and element.format == Alert.ERROR
                )
                if element_type == "bidi_component":
                    self.downloads = json.loads(element.json).get("downloads", self.downloads)
                if hasattr(element, "label") and hasattr(element, "id"):
                    self.widgets[element.label] = element


@contextmanager
def connect_user(server: Server) -> Iterator[SimulatedUser]:
    url = server.url.replace("http", "ws") + "/_stcore/stream"
    with connect(url, max_size=None, proxy=None, open_timeout=TIMEOUT_SECONDS) as socket:
        yield SimulatedUser(socket, server.url)


def build_slider_state(slider: Any, option_index: int) -> dict[str, Any]:
    return {"id": slider.id, "string_array_value": {"data": [slider.options[option_index]]}}

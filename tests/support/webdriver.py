"""Debian's Firefox and WebKitGTK, behind the few WebDriver commands that the tests need.

Playwright drives only its own builds of these two, which it downloads from outside the package
registries. Debian has no geckodriver, so Firefox is driven by Mozilla's Marionette client.
"""

import gc
import os
import shutil
import subprocess
import warnings
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from marionette_driver.marionette import Marionette
from selenium import webdriver
from selenium.webdriver.remote.client_config import ClientConfig
from selenium.webdriver.remote.command import Command
from selenium.webdriver.remote.remote_connection import RemoteConnection

from tests.support.processes import Server, find_free_port, wait_until

_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,  # no background traffic to Mozilla
    "media.cubeb.force_mock_context": True,  # without a sound card, audio fails to play
}
_SCROLL_TO_ELEMENT = """
    const element = document.querySelectorAll(arguments[0])[arguments[1]];
    element.scrollIntoView({block: "center"});
    const box = element.getBoundingClientRect();
    const inset = parseFloat(getComputedStyle(element).paddingLeft);
    return [box.left + inset, box.width - 2 * inset, box.top + box.height / 2];
"""


@dataclass
class Browser:
    """One window. Its pointer and key events are real input, not dispatched by script."""

    navigate: Callable
    run_script: Callable
    perform_actions: Callable
    delete_cookies: Callable
    set_size: Callable
    take_screenshot: Callable

    def evaluate(self, expression):
        return self.run_script(f"return {expression}", [])

    def wait_for(self, expression):
        """A script fails while a page is being replaced, so errors only cause another attempt."""
        return wait_until(lambda: self.evaluate(expression), ignoring=Exception, timeout=30)

    def wait_for_text(self, selector, text):
        self.wait_for(f"document.querySelector({selector!r})?.textContent.includes({text!r})")

    def set_window_size(self, width, height):
        """The command returns before the page has its new size, which excludes the toolbars."""
        self.set_size(width, height)
        self.wait_for(f"Math.abs(innerWidth - {width}) < 50 && innerHeight <= {height}")

    def click_element(self, selector, index=0, proportion=0.5, *, drag_from=None):
        """Press at `drag_from`, if given, and release at `proportion` of the content's width."""
        left, width, y = self.run_script(_SCROLL_TO_ELEMENT, [selector, index])
        start, end = (
            {"type": "pointerMove", "x": round(left + value * width), "y": round(y), "duration": 0}
            for value in (drag_from or proportion, proportion)
        )
        down, up = ({"type": name, "button": 0} for name in ("pointerDown", "pointerUp"))
        actions = [start, down, end, up] if drag_from else [start, down, up]
        mouse = {"type": "pointer", "id": "mouse", "parameters": {"pointerType": "mouse"}}
        self.perform_actions([mouse | {"actions": actions}])

    def send_keys(self, *keys):
        actions = [{"type": name, "value": key} for key in keys for name in ("keyDown", "keyUp")]
        self.perform_actions([{"type": "key", "id": "keyboard", "actions": actions}])


@contextmanager
def launch_firefox(directory):
    """Yield a headless Firefox `Browser` whose profile and log are in `directory`."""
    # Marionette leaves a socket unclosed each time that it polls the starting browser.
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):
        session = Marionette(
            bin=_find_executable("firefox-esr", "firefox"),
            port=find_free_port(),
            headless=True,
            prefs=_FIREFOX_PREFERENCES,
            workspace=str(directory),
            gecko_log=str(directory / "firefox.log"),
        )
        gc.collect()
    try:
        session.start_session()
        yield Browser(
            navigate=session.navigate,
            run_script=lambda script, values: session.execute_script(script, values, sandbox=None),
            perform_actions=session.actions.perform,
            delete_cookies=session.delete_all_cookies,
            set_size=lambda width, height: session.set_window_rect(width=width, height=height),
            take_screenshot=lambda: session.screenshot(format="binary", full=False),
        )
    finally:
        session.cleanup()


@contextmanager
def launch_webkit(directory):
    """Yield a WebKitGTK `Browser` whose home directory is `directory`."""
    with ExitStack() as stack:
        environment = os.environ | {
            "DISPLAY": stack.enter_context(_start_xvfb()),
            "HOME": str(directory),
            "GDK_BACKEND": "x11",
            "WEBKIT_DISABLE_COMPOSITING_MODE": "1",  # without a GPU it is much slower
        }
        port = find_free_port()
        command = [_find_executable("WebKitWebDriver"), f"--port={port}"]
        driver = Server(command, port, ready="/status", env=environment, stderr=subprocess.DEVNULL)
        stack.enter_context(driver)
        options = webdriver.WebKitGTKOptions()
        connection = RemoteConnection(client_config=ClientConfig(driver.url, timeout=60))
        session = webdriver.Remote(connection, options=options)
        stack.enter_context(session)
        yield Browser(
            navigate=session.get,
            run_script=lambda script, values: session.execute_script(script, *values),
            perform_actions=lambda actions: session.execute(
                Command.W3C_ACTIONS, {"actions": actions}
            ),
            delete_cookies=session.delete_all_cookies,
            set_size=session.set_window_size,
            take_screenshot=session.get_screenshot_as_png,
        )


@contextmanager
def _start_xvfb():
    """WebKitGTK has no headless mode. Yields the name of a free display."""
    command = [_find_executable("Xvfb"), "-displayfd", "1", "-screen", "0", "1280x1024x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as xvfb:
        try:
            yield f":{int(xvfb.stdout.readline())}"
        finally:
            xvfb.terminate()


def _find_executable(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, f"{names[0]} is missing. Run scripts/install-test-programs."
    return path

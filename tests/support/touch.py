"""Touch gestures in Chromium, through the DevTools protocol."""

import time

FRAME_SECONDS = 0.016


class Touchscreen:
    """Events carry explicit timestamps, so a gesture's speed does not depend on the CPU load."""

    def __init__(self, page):
        self.page = page
        self.session = page.context.new_cdp_session(page)

    def send_gesture(self, points, *, hold_seconds=0):
        """Touch the first of `points`, move through the rest, wait `hold_seconds`, and release."""
        start = time.time()
        for index, (x, y) in enumerate(points):
            event_type = "touchMove" if index else "touchStart"
            self._dispatch_event(event_type, [{"x": x, "y": y}], start + index * FRAME_SECONDS)
        time.sleep(hold_seconds)
        self._dispatch_event("touchEnd", [], start + len(points) * FRAME_SECONDS + hold_seconds)

    def _dispatch_event(self, event_type, points, timestamp):
        time.sleep(max(0, timestamp - time.time()))
        event = {"type": event_type, "touchPoints": points, "timestamp": timestamp}
        self.session.send("Input.dispatchTouchEvent", event)

"""Real servers on loopback, started and stopped by the tests."""

import socket
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import psutil


def find_free_port():
    """Return a loopback TCP port that is currently unused."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, *, ignoring=(), timeout=60, interval=0.05):
    """Poll `condition` until it returns a true value, and return that value.

    Parameters
    ----------
    condition
        Callable without arguments.
    ignoring
        Exception types that count as a false result.
    timeout, interval
        The timeout and the polling interval, in seconds.

    Raises
    ------
    TimeoutError
        If the timeout expires.
    """
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        with suppress(ignoring):
            if result := condition():
                return result
        time.sleep(interval)
    raise TimeoutError(f"Timed out after {timeout} s waiting for {condition}.")


def call_with_retries(step, *arguments):
    """Retry `step` only after a transport error or a 5xx status, as the rating page does."""

    def try_step():
        try:
            step(*arguments)
        except httpx.HTTPStatusError as error:
            if error.response.status_code < 500:
                raise
            return False
        return True

    wait_until(try_step, ignoring=httpx.TransportError)


def kill_process_tree(process):
    """Send SIGKILL to the `Popen` `process` and all its descendants, and wait for them to exit."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        parent.suspend()  # so that it starts no new children
        children = parent.children(recursive=True)
        for target in (*children, parent):
            with suppress(psutil.NoSuchProcess):
                target.kill()
        wait_until(lambda: not any(map(_is_alive, children)))
    process.wait()


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    return False


class Server:
    """Context manager for a `command` that serves HTTP on `port`.

    It waits for status 200 at the path `ready`. Other keywords are passed to `subprocess.Popen`.
    """

    def __init__(self, command, port, *, ready="/healthz", **popen):
        self.command, self.port, self.ready = [str(part) for part in command], port, ready
        self.popen = {"stdout": subprocess.DEVNULL, **popen}
        self.url = f"http://127.0.0.1:{port}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()

    def start(self):
        self.process = self._start_process()
        try:
            wait_until(self._is_ready, ignoring=httpx.TransportError)
        except TimeoutError:
            self.__exit__()
            raise

    def create_client(self):
        return httpx.Client(base_url=self.url, trust_env=False, timeout=60, verify=False)

    def _start_process(self):
        return subprocess.Popen(self.command, **self.popen)

    def _is_running(self):
        return self.process.poll() is None

    def _is_ready(self):
        assert self._is_running(), f"{self.command} exited"
        with self.create_client() as http:
            return http.get(self.ready).status_code == 200


def build_command(*arguments):
    """Return the argument list that runs `normstudy` with this interpreter."""
    return [sys.executable, "-m", "normstudy", *arguments]


def start_server(study_path, database=None, *options, **popen):
    """Return a `Server` that runs `normstudy serve` on a free port when it is entered."""
    port = find_free_port()
    command = build_command("serve", study_path, "--port", port, *options)
    return Server(command + (["--database", database] if database else []), port, **popen)


def start_lab(directory, database=None, *options, port=None, **popen):
    """Return a `Server` that runs `normstudy lab` when it is entered, by default on a free port."""
    port = port or find_free_port()
    command = build_command("lab", directory, "--port", port, *options)
    return Server(command + (["--database", database] if database else []), port, **popen)

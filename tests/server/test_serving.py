import re
import sys

from normstudy.server.simulation.client import SurveyClient
from tests.support.processes import Server, find_free_port
from tests.support.studies import RATINGS

TIMESTAMP = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d{4}"
# Runs `serve`, adding records in the main process and in each worker, which imports this again.
SCRIPT = """
import logging

from normstudy.cli import main
from normstudy.server import serving

def add_records(function, message):
    def call(*arguments):
        logging.getLogger("normstudy.example").info(message)
        logging.getLogger("normstudy.example").debug("debug record")
        logging.getLogger("httpx").info("library record")
        return function(*arguments)
    return call

serving.run_in_background = add_records(serving.run_in_background, "main record")
serving.create_study_site = add_records(serving.create_study_site, "worker record")
if __name__ == "__main__":
    main()
"""


def test_serve_logs_timestamped_info_records_from_every_process(study_path, tmp_path):
    script_path, log_path, port = tmp_path / "run.py", tmp_path / "stderr.log", find_free_port()
    script_path.write_text(SCRIPT)
    command = [sys.executable, script_path, "serve", study_path, "--port", port, "--workers", 1]
    with (
        log_path.open("w") as stderr,
        Server(command, port, stderr=stderr) as server,
        server.create_client() as http,
    ):
        client = SurveyClient(http, "secret-id")
        assert client.start()
        client.save(RATINGS)
        http.post(f"{client.path}/withdraw").raise_for_status()
        study_path.with_suffix(".sqlite3").unlink()
        assert http.get("/healthz").status_code == 503

    log = log_path.read_text()
    messages = re.findall(rf"^{TIMESTAMP} INFO normstudy\.example: (.*)$", log, re.MULTILINE)
    assert messages == ["main record", "worker record"]
    assert re.search(rf"^{TIMESTAMP} ERROR normstudy\.server\.app: A request", log, re.MULTILINE)
    assert log.count("A request failed") == 1
    assert not re.search("debug record|library record|secret-id", log)

import re

import pandas as pd

from normstudy.server.simulation.client import SurveyClient
from tests.support.processes import Server, build_command, find_free_port


def test_demo_analyzes_simulated_raters_then_opens_them_in_a_lab(tmp_path):
    port, output_directory, log_path = find_free_port(), tmp_path / "demo", tmp_path / "log"
    command = build_command("demo", "--out", output_directory, "--port", port)
    with (
        log_path.open("w") as log,
        Server(command, port, stdout=log) as server,
        server.create_client() as http,
    ):
        link = re.search(r"http\S+/enter/\S+", log_path.read_text())[0]
        assert "Animals (demo)" in http.get(link, follow_redirects=True).text
        results = http.get("/admin/studies/demo/results").text
        report = http.get(re.search(r'href="([^"]+report.html)"', results)[1])
        assert report.content == (output_directory / "report.html").read_bytes()
        client = SurveyClient(http, "me", "/s/demo/")
        assert client.start()
        assert len(client.items) == 34

    assert "simulated" in (output_directory / "report.html").read_text(encoding="utf-8").lower()
    pairs = pd.read_csv(output_directory / "pairs.csv")
    assert pairs["r"].notna().sum() == 3
    assert (pairs["reliability"] > 0.9).all()


def test_demo_overwrites_only_its_own_results(cli, tmp_path):
    for _ in range(2):
        cli("demo", "--no-serve", "--out", tmp_path)
    (tmp_path / "demo_study.toml").unlink()
    assert "contains other results" in cli("demo", "--no-serve", "--out", tmp_path, fails=True)

"""psiTurk 3.3.1 with its example pages, in its own virtual environment."""

import os
import random
import shutil
import subprocess

from benchmarks.load import ANSWER_SETS, fetch_text
from benchmarks.peer_environment import install_peer
from tests.support.processes import Server, find_free_port

PACKAGES = ["psiturk==3.3.1", "psycopg2-binary", "cryptography<37"]
DUMMY_AWS_ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "unused",
    "AWS_SECRET_ACCESS_KEY": "unused",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def create_server(directory, database_url):
    """Copy the example experiment to `directory`, and return a `Server` that is not started."""
    bin_directory = install_peer("psiturk", *PACKAGES)
    example = next(bin_directory.parent.glob("lib/*/site-packages/psiturk/example"))
    shutil.copytree(example, directory)
    port = find_free_port()
    (directory / "config.txt").write_text(
        f"[Database Parameters]\ndatabase_url = {database_url.replace('postgresql', 'postgres')}\n"
        f"[Server Parameters]\nhost = 127.0.0.1\nport = {port}\nthreads = 2\nloglevel = 3\n"
    )
    options = {"cwd": directory, "env": os.environ | DUMMY_AWS_ENVIRONMENT}
    # Creates the tables first, because the workers would race to do so.
    subprocess.run([bin_directory / "python", "-c", "import psiturk.experiment"], **options)
    return Server([bin_directory / "psiturk-server"], port, ready="/", **options)


async def run_journey(http, participant_id):
    """Send psiTurk's equivalents of the five requests of `load.run_journey`."""
    query = f"hitId=hit&assignmentId={participant_id}&workerId={participant_id}&mode=live"
    unique_id = f"{participant_id}:{participant_id}"
    await fetch_text(http, "GET", f"/ad?{query}")
    await fetch_text(http, "GET", f"/consent?{query}")
    assert unique_id in await fetch_text(http, "GET", f"/exp?{query}")
    answers = {"data": random.choice(ANSWER_SETS)}
    assert "saved" in await fetch_text(http, "PUT", f"/sync/{unique_id}", json=answers)
    assert "success" in await fetch_text(http, "GET", f"/worker_complete?uniqueId={unique_id}")

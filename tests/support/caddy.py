"""The project's Caddyfile, served by real Caddy on loopback with a certificate of its own."""

import os
import subprocess
from contextlib import contextmanager

from tests.support.processes import find_free_port, wait_until
from tests.support.public_data import REPOSITORY

# So that Caddy takes no other port, and leaves the machine's trusted certificates alone.
TEST_OPTIONS = "default_bind 127.0.0.1\nauto_https disable_redirects\nskip_install_trust"


@contextmanager
def run_caddy(directory, upstream_port):
    """Yield the HTTPS URL that leads to `upstream_port`, and the path of its root certificate."""
    domain, config_path = f"localhost:{find_free_port()}", directory / "Caddyfile"
    config = (REPOSITORY / "Caddyfile").read_text().replace(":8000", f":{upstream_port}")
    config_path.write_text(config.replace("admin off", f"admin off\n{TEST_OPTIONS}"))
    directories = dict.fromkeys(["XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(directory))
    command, environment = ["caddy", "run", "--config", config_path], os.environ | directories
    with subprocess.Popen(
        command, env=environment | {"DOMAIN": domain}, stderr=subprocess.DEVNULL
    ) as process:
        try:
            wait_until(lambda: any(directory.glob("caddy/certificates/*/*/*.crt")))
            yield f"https://{domain}", directory / "caddy/pki/authorities/local/root.crt"
        finally:
            process.kill()

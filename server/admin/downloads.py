"""Send tables and jobs' files. Only the report is sent as a page, in a sandbox."""

from collections.abc import Iterable, Sequence
from io import BytesIO

from flask import Response, send_file
from werkzeug.exceptions import NotFound

from normstudy.io.formula_guard import write_rows
from normstudy.server.lab.files import iter_chunks, read_file_size
from normstudy.server.lab.jobs import JobQueue

REPORT_NAME = "report.html"
# Without allow-same-origin, the report's scripts can reach neither cookies nor the lab's pages.
_REPORT_POLICY = (
    "sandbox allow-scripts allow-downloads allow-modals allow-popups; default-src 'none'; "
    "script-src 'unsafe-inline' 'unsafe-eval' data:; style-src 'unsafe-inline'; img-src data: blob:"
)


def send_output(
    queue: JobQueue, scope: str, job_id: str, name: str, *, view: bool = False
) -> Response:
    """Stream the output `name` of a job of `scope`, as a download or, if `view`, as a page."""
    job = queue.find_job(scope, job_id)
    file_id = job and job.outputs.get(name)
    if not file_id or (size := read_file_size(queue.database, file_id)) is None:
        raise NotFound("This file has been replaced by a newer one, or deleted. Create it again.")
    response = Response(iter_chunks(queue.database, file_id), mimetype="application/octet-stream")
    response.content_length = size
    if view and name == REPORT_NAME:
        response.mimetype, response.headers["Content-Security-Policy"] = "text/html", _REPORT_POLICY
    else:
        response.headers.set("Content-Disposition", "attachment", filename=name)
    return response


def send_rows(rows: Iterable[Sequence[object]], name: str) -> Response:
    """Send `rows` as a CSV download named `name`."""
    file = BytesIO()
    write_rows(file, rows)
    file.seek(0)
    return send_file(file, as_attachment=True, download_name=name)

FROM python:3.15-slim

WORKDIR /src
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt .

RUN useradd --uid 10001 --create-home normstudy && mkdir --mode=777 /cache
USER normstudy
WORKDIR /study

ENV NORMSTUDY_HOST=0.0.0.0 NORMSTUDY_PORT=8000 PYTHONUNBUFFERED=1
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import os, urllib.request as r; r.urlopen('http://127.0.0.1:%s/healthz' % os.getenv('PORT', os.environ['NORMSTUDY_PORT']))"]
# The container's disk does not last, so the lab must not start on SQLite.
CMD ["sh", "-c", ": ${NORMSTUDY_DATABASE_URL:-${DATABASE_URL:?must be the URL of a Postgres database}}; exec normstudy lab ${TMPDIR:-/tmp}/lab"]

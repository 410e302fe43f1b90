"""Take studies out of a `LabSite` and bring them in, through its pages."""

import io
import re
import zipfile


def build_zip(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        for name, data in files.items():
            file.writestr(name, data)
    return content.getvalue()


def download_backup(site, browser, name, action="backup", **fields):
    """Post a form of the study's settings that makes a ZIP file, and return that file."""
    browser.submit(f"/admin/studies/{name}/{action}", fields).raise_for_status()
    site.run_jobs()
    page = browser.get(f"/admin/studies/{name}/settings").text
    return browser.get(re.search(r'href="([^"]*\.zip)"', page)[1]).raise_for_status().content


def upload_study(site, browser, files):
    """Upload the contents in `files` under their names, and return the page with the outcome."""
    uploads = [("files", entry) for entry in files.items()]
    browser.submit("/admin/transfer", files=uploads).raise_for_status()
    site.run_jobs()
    return browser.get("/admin/transfer").text

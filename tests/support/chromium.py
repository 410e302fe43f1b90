"""Debian's Chromium, or the one that CHROMIUM names, driven by Playwright."""

import json
import os
import shutil
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1200, "height": 900}}
AXE_TAGS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
# Chromium takes only the last --disable-features, so Playwright's own are repeated first. The rest
# render the toolbar and address bar of each new context, at more CPU time than a typical test.
_DISABLED_FEATURES = (
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,"
    "MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,"
    "SuppressFullscreenFromUnfocusedView,ThirdPartyStoragePartitioning,"
    "InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
    "WebUIOmniboxPopup,WebUIReloadButton"
)


def assert_accessible(page):
    """Assert that `page` passes axe-core, and needs no horizontal scrolling."""
    page.wait_for_load_state()
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    options = {"runOnly": AXE_TAGS, "resultTypes": ["violations"]}
    violations = page.evaluate("async options => (await axe.run(options)).violations", options)
    assert [(rule["id"], [node["html"] for node in rule["nodes"]]) for rule in violations] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


@contextmanager
def launch_chromium():
    """Yield a headless Playwright browser."""
    with sync_playwright() as playwright:
        arguments = [f"--disable-features={_DISABLED_FEATURES}"]
        browser = playwright.chromium.launch(executable_path=_find_executable(), args=arguments)
        yield browser
        browser.close()


def launch_without_third_party_cookies(browser, profile_directory):
    """Launch a persistent context in `profile_directory` that blocks third-party cookies."""
    preferences_path = profile_directory / "Default" / "Preferences"
    preferences_path.parent.mkdir(parents=True)
    preferences_path.write_text(json.dumps({"profile": {"cookie_controls_mode": 1}}))
    return browser.browser_type.launch_persistent_context(
        profile_directory, executable_path=_find_executable()
    )


def _find_executable():
    path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert path, "Chromium is missing. Run scripts/install-test-programs."
    return path

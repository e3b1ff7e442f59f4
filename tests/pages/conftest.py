"""The pages, in real browsers. Each starts once: `page` is in Chromium, and `any_page` in Firefox too."""

import base64
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest


class Page:
    """What a reader can do and see."""

    def __init__(self, driver, downloads):
        self.driver, self.run, self.downloads = driver, driver.execute_script, downloads
        self.is_chromium, self._errors = driver.name != "firefox", []
        if not self.is_chromium:
            driver.script.add_javascript_error_handler(lambda error: self._errors.append(error))

    def open(self, path, width=1200):
        self.driver.get("about:blank")
        size = {"width": width, "height": 700}
        if self.is_chromium:
            size |= {"deviceScaleFactor": 1, "mobile": False}
            self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        else:
            self.driver.browsing_context.set_viewport(
                context=self.driver.current_window_handle, viewport=size
            )
        self.driver.get(path if isinstance(path, str) else path.as_uri())
        return self

    def one(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        """Of the elements that are not hidden."""
        shown = "[...document.querySelectorAll(arguments[0])].filter((each) => !each.closest('[hidden]'))"
        return self.run(f"return {shown}.map((each) => each.textContent)", selector)

    def choose(self, name, value):
        self.one(f'#{name} option[value="{value}"]').click()

    def press(self, *keys):
        from selenium.webdriver import ActionChains, Keys

        ActionChains(self.driver).send_keys(*(getattr(Keys, key, key) for key in keys)).perform()

    def top(self, element):
        """Its distance from the top of the screen, once it has stood still for ten frames.

        After a jump, a browser takes up to three frames to lay out the rows whose height it had guessed.
        """
        script = """const [element, done] = arguments;
            const look = (last, still) => {
              const { top } = element.getBoundingClientRect();
              if (top === last && still === 10) done(top);
              else requestAnimationFrame(() => look(top, top === last ? still + 1 : 1));
            };
            look()"""
        return self.driver.execute_async_script(script, element)

    def wait_for(self, condition):
        deadline = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def download(self, selector, to):
        """Click on a button, and move the file that it saves to the path `to`."""
        if self.is_chromium:
            where = {"behavior": "allow", "downloadPath": str(self.downloads)}
            self.driver.execute_cdp_cmd("Browser.setDownloadBehavior", where)

        def has_arrived():
            files = list(self.downloads.iterdir())
            return (
                len(files) == 1 and files[0].suffix in (".csv", ".html", ".svg") and files[0].stat().st_size
            )

        self.one(selector).click()
        self.wait_for(has_arrived)
        return Path(shutil.move(next(self.downloads.iterdir()), to))

    def errors(self):
        """What has gone wrong since the last call. In Chromium, that includes any blocked request."""
        errors, self._errors = self._errors, []
        return self.driver.get_log("browser") if self.is_chromium else errors

    def too_wide(self):
        """Whatever sticks out of the screen, or is cut off, with every section unfolded."""
        return self.run("""
            for (const each of document.querySelectorAll("details")) each.open = true;
            const isCut = (each) => each instanceof HTMLElement && each.scrollWidth > each.clientWidth + 1;
            return [...document.querySelectorAll("html, table, figure, label, .talk li, .chart > g text")]
              .filter((each) => each.getBoundingClientRect().right > innerWidth + 1 || isCut(each))
              .map((each) => each.outerHTML.slice(0, 100))""")

    def nameless(self):
        """The controls and pictures that a screen reader could not name."""
        if not self.is_chromium:
            controls = self.run("""const top = document.querySelector("dialog[open]") ?? document;
                return [...top.querySelectorAll("button, input, select")]
                  .filter((each) => each.checkVisibility()).slice(0, 20)""")
            assert controls
            return [each.tag_name for each in controls if not each.accessible_name.strip()]
        nodes = self.driver.execute_cdp_cmd("Accessibility.getFullAXTree", {})["nodes"]
        roles = {"button", "combobox", "searchbox", "image", "link", "dialog", "heading"}
        named = [node for node in nodes if not node["ignored"] and node["role"]["value"] in roles]
        assert named
        return [node["role"]["value"] for node in named if not node["name"]["value"].strip()]

    def printed(self):
        if not shutil.which("pdftotext"):
            pytest.skip("needs pdftotext, from Poppler")
        pdf = base64.b64decode(self.driver.print_page())
        text = subprocess.run(
            ["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True, check=True
        ).stdout
        return " ".join(text.decode().split())


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    webdriver = pytest.importorskip("selenium.webdriver")
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not (program and shutil.which("chromedriver")):
        pytest.skip("needs Chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    flags = "headless disable-gpu disable-quic no-first-run"
    flags += " disable-background-networking disable-component-update disable-sync"
    for flag in flags.split() + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield Page(driver, tmp_path_factory.mktemp("downloads"))


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    webdriver = pytest.importorskip("selenium.webdriver")
    program = next(filter(None, map(shutil.which, ["firefox-esr", "firefox"])), None)
    if not (program and shutil.which("geckodriver")):
        pytest.skip("needs Firefox and geckodriver on the PATH")
    options, downloads = webdriver.FirefoxOptions(), tmp_path_factory.mktemp("downloads")
    options.binary_location, options.enable_bidi = program, True
    options.add_argument("-headless")
    options.preferences.update(
        {
            "browser.download.folderList": 2,  # the folder below
            "browser.download.dir": str(downloads),
            "browser.download.alwaysOpenPanel": False,
            "dom.ipc.processPrelaunch.enabled": False,
            "network.dns.disabled": True,
        }
    )
    with webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver"))) as driver:
        yield Page(driver, downloads)


@pytest.fixture
def page(chromium):
    """No test may leave an error in the console."""
    yield chromium
    assert chromium.errors() == []


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def any_page(browser):
    yield browser
    assert browser.errors() == []

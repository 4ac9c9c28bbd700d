"""Headless Chromium, for the tests marked `browser`."""

import contextlib
import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select

from harness import wait_until

FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--window-size=1280,900")


class Browser:
    """Each method waits for its element, and tries again if the page redraws it meanwhile."""

    def __init__(self, driver):
        self.driver = driver

    def _when(self, selector, action, what=""):
        def attempt():
            with contextlib.suppress(NoSuchElementException, StaleElementReferenceException):
                return action(self.driver.find_element(By.CSS_SELECTOR, selector))

        wait_until(attempt, f"{selector} {what}")

    def sees(self, selector, text=""):
        self._when(selector, lambda element: element.is_displayed() and text in element.text, text)

    def click(self, selector):
        self._when(selector, lambda element: element.is_enabled() and not element.click())

    def type(self, selector, keys):
        self._when(selector, lambda element: not element.send_keys(str(keys)))

    def choose(self, selector, value):
        self._when(selector, lambda element: not Select(element).select_by_value(value))

    def texts(self, selector):
        """Of every match as it is now."""
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)",
            selector)

    def complaints(self):
        """Script errors and breaches of the content security policy."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] == "SEVERE" and entry["source"] != "network"]


@contextlib.contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Chromium's sandbox refuses to run as root.
    for flag in FLAGS + (("--no-sandbox",) if os.geteuid() == 0 else ()):
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield Browser(driver)

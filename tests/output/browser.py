"""A report open in Chromium, used as a reader would."""

import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
DRIVER = shutil.which("chromedriver")
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]


class Browser:
    def __init__(self, downloads):
        options, self.downloads = webdriver.ChromeOptions(), Path(downloads)
        options.binary_location = CHROMIUM
        for flag in FLAGS:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(DRIVER))
        allowed = {"behavior": "allow", "downloadPath": str(downloads)}
        self.driver.execute_cdp_cmd("Browser.setDownloadBehavior", allowed)

    def open(self, folder, width=1200):
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": width < 600}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.driver.get((folder / "report.html").as_uri())
        return self

    def errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def each(self, selector, expression="e.textContent"):
        """A JavaScript expression's value for every element ``e`` that matches."""
        script = f"return [...document.querySelectorAll(arguments[0])].map((e) => {expression})"
        return self.driver.execute_script(script, selector)

    def click(self, selector, words):
        """Click the first match whose text, or whose tooltip in a picture, is ``words``."""
        texts = self.each(selector, "(e.querySelector('title') ?? e).textContent.replaceAll('\\u200b', '')")
        element = self.driver.find_elements(By.CSS_SELECTOR, selector)[texts.index(words)]
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center', inline: 'end'})", element)
        element.click()

    def type(self, within, text):
        self.find(f"{within} input").send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.BACKSPACE, text)

    def choose(self, within, name, words):
        Select(self.find(f"{within} select[name={name}]")).select_by_visible_text(words)

    def rows(self, table):
        return self.each(f"{table} .scroll tbody tr", "[...e.cells].map((cell) => cell.textContent)")

    def download(self, within, words):
        for earlier in self.downloads.iterdir():
            earlier.unlink()
        self.click(f"{within} button", words)
        pattern = f"*.{words.split()[-1].lower()}"
        # The name can appear before the content does.
        return WebDriverWait(self.driver, 30, 0.05).until(
            lambda _: next((file for file in self.downloads.glob(pattern) if file.stat().st_size), None)
        )

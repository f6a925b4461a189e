"""Headless Chromium, used as a reader of the report would use it."""

import shutil

import pytest


def start():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("install Chromium and its chromedriver")
    options = webdriver.ChromeOptions()
    for argument in (
        "--headless",
        "--no-sandbox",
        "--window-size=1400,1300",
        "--enable-unsafe-swiftshader",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


class Page:
    def __init__(self, driver, path, framed=False):
        self.driver = driver
        driver.get(path.absolute().as_uri())
        if framed:
            driver.switch_to.frame(0)
        self.wait(lambda: self.all("body[data-ready]"))

    def wait(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.driver, 60, 0.05).until(lambda _: condition())

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def text(self, selector):
        return self.all(selector)[0].get_property("textContent")

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def pixel(self, plot, x, y):
        """Where plotly itself has drawn these coordinates."""
        script = """
            const [id, x, y] = arguments, plot = document.getElementById(id);
            const { xaxis, yaxis } = plot._fullLayout, box = plot.getBoundingClientRect();
            const left = box.left + xaxis._offset, top = box.top + yaxis._offset;
            return [left + xaxis.d2p(x), top + yaxis.d2p(y)]"""
        return [round(value) for value in self.run(script, plot, float(x), float(y))]

    def point_at(self, pixel, click=False, holding=None):
        from selenium.webdriver import ActionChains

        actions = ActionChains(self.driver, duration=50)
        if holding:
            actions.click_and_hold(self.all(holding)[0])
        actions.w3c_actions.pointer_action.move_to_location(*pixel).pause(0.2)
        if click:
            actions.click()
        if holding:
            actions.release()
        actions.perform()

    def colors(self):
        """The rows drawn in each colour of the plane."""
        return self.run("""
            const traces = document.getElementById("plane").data.slice(0, -1);
            const rows = (trace) => trace.customdata.map((point) => data.rows[point]);
            return Object.fromEntries(
                traces.filter((t) => t.x.length).map((t) => [t.marker.color, rows(t)]))""")

    def ringed(self):
        """The rows that have a ring in the plane."""
        script = "return document.getElementById('plane').data.at(-1).customdata"
        return sorted(self.run(f"{script}.map((point) => data.rows[point])"))

"""A server, and a browser's page."""

import shutil

import pytest

from in_a_browser import NAME
from screenshot import chromium, serving
from smackdown_agents.kinds import PRETRAINED


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    return str(shutil.copy(PRETRAINED["mmd-bluff"], tmp_path_factory.mktemp("page") / NAME))


@pytest.fixture(scope="module")
def address(own):
    with serving(own) as (address, _):
        yield address


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def seeded(route):
    route.continue_(post_data=route.request.post_data_json | {"seed": 0})


@pytest.fixture
def page(browser, request):
    """It fails the test on an error in a script, a request to another host, or a wide page."""
    width = getattr(request, "param", 1280)
    context, faults = browser.new_context(viewport={"width": width, "height": 640}), []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda it: "//127.0.0.1:" in it.url or faults.append(it.url))
    context.route("**/api/games", seeded)
    context.set_default_timeout(120_000)
    yield (page := context.new_page())
    assert page.evaluate("document.documentElement.scrollWidth") == width
    context.close()
    assert faults == []

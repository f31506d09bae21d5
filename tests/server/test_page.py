"""The page, in Chromium."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect
from serving import DOG, chromium

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, server):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
        page.goto(server.url)
        expect(page.locator("#target")).to_have_value("en")
        yield page
        assert not faults


def test_by_keyboard_alone(page, model):
    page.keyboard.type(DOG)
    expect(page.locator("#output")).to_have_text(model.translate(DOG))
    expect(page.locator("#source option").first).to_have_text("German (detected)")
    for key in "Tab", "Tab", "ArrowRight", "ArrowRight":
        page.keyboard.press(key)
    expect(page.locator(".linked")).to_have_text(["Hund", "dog"])
    for key in "Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#output")).to_have_text(second := model.nbest([DOG], 2)[0][1].text)
    page.get_by_role("button", name="Copy").press("Enter")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == second


def test_without_its_models_there_is_no_speech(page, server):
    page.fill("#input", DOG)
    expect(page.locator("#copy")).to_be_enabled()
    assert page.locator("#record").is_hidden() and page.locator("#listen").is_hidden()
    for path, flag in ("/transcribe", "--transcriber"), ("/interpret", "--transcriber"), ("/speak", "--voice"):
        reply = server.client.post(path, data={"q": DOG})
        assert reply.status_code == 403 and flag in reply.json()["error"]


def test_pointing_glossary_and_swap(page, model):
    page.fill("#input", text := f"😀 {DOG} Steuern werden morgen abgeschafft.")
    expect(page.locator("#output .doubtful").first).to_be_visible()
    page.locator("#mirror span", has_text="Hund").hover(force=True)
    expect(page.locator("#output .linked")).to_have_text("dog")
    page.click("summary")
    page.fill("#glossary", "Hund = hound\nWiese")
    expect(page.locator("#output")).to_have_text(
        output := model.translate(text, glossary={"Hund": "hound", "Wiese": ""})
    )
    page.click("#swap")
    expect(page.locator("#input")).to_have_value(output)
    expect(page.locator("#output")).to_have_attribute("lang", "de")
    expect(page.locator("#glossary")).to_have_value("")


def test_text_stays_text_on_a_phone_and_from_right_to_left(page):
    page.set_viewport_size({"width": 340, "height": 700})
    page.select_option("#source", "de")
    page.fill("#input", 'שלום <img src=x onerror="document.title=1"> Hund ' + "x" * 200)
    expect(page.locator("#output")).to_contain_text('<img src=x onerror="document.title=1">')
    assert page.locator("main img").count() == 0 and page.locator("#input:dir(rtl)").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_a_dropped_file_comes_back(page, model):
    def drop(name, text=f"# {DOG}\n"):
        script = "([name, text]) => { const x = new DataTransfer(); x.items.add(new File([text], name)); return x; }"
        page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(script, [name, text])})

    drop("a.pdf")
    expect(page.get_by_role("alert")).to_contain_text("must end in")
    drop("a.md")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download a_en.md").click()
    assert Path(download.value.path()).read_text("utf-8") == f"# {model.translate(DOG)}\n"
    unit = f'<trans-unit id="1"><source>{DOG} {DOG}</source></trans-unit>'
    drop("a.xlf", f'<xliff version="1.2"><file source-language="fr"><body>{unit}</body></file></xliff>')
    expect(page.locator("#download")).to_contain_text("says that its source is fr")

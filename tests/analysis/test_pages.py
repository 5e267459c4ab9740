import re

import browser
import pytest
from click.testing import CliRunner
from support import corpus_path, made_up, write_examples

from streamtext import Features
from streamtext.analysis import Survey, pages
from streamtext.cli import main

pytestmark = pytest.mark.compiled_only

HOSTILE = [
    "<script>alert(1)</script>",
    '"><img/src=x/onerror=alert(1)>',
    "</text><a>",
    "$\\frac{$",
    "_{{7*7}}",
    "\u202e\x1b&lt;",
]
HEADINGS = {
    "analyze": {
        "Tag cloud", "Top words", "Rank and frequency", "Word lengths", "Lexical dispersion",
        "Collocations by t-score", "Multi-word terms", "Co-occurrence",
    },
    "evaluate": {
        "Learning curve", "Confusion matrix", "ROC", "Reliability", "Each label",
        "The most confident mistakes",
    },
}  # fmt: skip


def write_page(command, file, page, *arguments):
    arguments = [command, file, "--html", page, *arguments]
    result = CliRunner().invoke(main, map(str, arguments), env={"STREAMTEXT_ENTITY_TEXTS": "0"})
    assert result.exit_code == 0, result.output or result.exception
    return page.as_uri()


async def check(page, url):
    """The page loads nothing, runs nothing, and fits a desk and a phone."""
    page.requested.clear()
    await page.goto(url)
    assert (page.problems, page.requested) == ([], [url])
    assert await page.locator("script, img, iframe, svg a, [onerror]").count() == 0
    for width in (375, 1200):
        await page.set_viewport_size({"width": width, "height": 800})
        assert not await browser.overflows(page)


@pytest.mark.parametrize(
    ("name", "labels", "word"),
    [("airline_tweets", 3, "flight"), ("banking77", 77, "card"), ("chinese_waimai", 2, "好吃")],
)
async def test_real_corpora(tmp_path, name, labels, word):
    urls = {
        kind: write_page(kind, corpus_path(name), tmp_path / f"{kind}.html") for kind in HEADINGS
    }
    async with browser.open_page("about:blank") as page:
        for kind, url in urls.items():
            await check(page, url)
            assert HEADINGS[kind] <= set(await page.locator("h3").all_inner_texts())
            if kind == "analyze":
                assert word in await page.locator(".cloud bdi").all_inner_texts()
                assert await page.locator("details").count() == labels
            else:
                assert await page.locator(".matrix td").count() == labels**2
                assert await page.locator(".mistake").count() == 20


async def test_users_text_stays_text(tmp_path):
    texts, labels = made_up(300, HOSTILE)
    texts = [f"{' '.join(HOSTILE)} \ud800 {text}" for text in texts]
    # This tokenizer keeps the markup in the words, so that it reaches every list and plot.
    survey = Survey(features=Features(tokenizer=str.split), entity_texts=0, words=HOSTILE)
    report = survey.run(zip(texts, labels, strict=True))
    (tmp_path / "a.html").write_text(pages.corpus_page(report, HOSTILE[0]), "utf-8")
    file = write_examples(tmp_path / "<b>.jsonl", [t.replace("\ud800", "") for t in texts], labels)
    urls = (tmp_path / "a.html").as_uri(), write_page("evaluate", file, tmp_path / "e.html")
    async with browser.open_page("about:blank") as page:
        for url in urls:
            await check(page, url)
            text = await page.locator("main").text_content()
            plotted = " ".join(await page.locator("svg text").all_text_contents())
            assert all(word in text for word in HOSTILE[:5])
            assert all(word in plotted for word in HOSTILE[2:5])
            assert "\u202e" not in text and "\x1b" not in text


@pytest.mark.parametrize(
    ("texts", "labels"),
    [(["?"], ["a"]), (["one"], [1]), (["the a"] * 3, [True] * 3), (["big cat"] * 9, [0, 1, 2] * 3)],
)
@pytest.mark.parametrize("command", HEADINGS)
def test_tiny_corpora(tmp_path, command, texts, labels):
    write_page(command, write_examples(tmp_path / "a.jsonl", texts, labels), tmp_path / "a.html")
    assert f"<dd>{len(texts)}</dd>" in (tmp_path / "a.html").read_text()


def test_several_models_and_folds(tmp_path):
    file = write_examples(tmp_path / "a.jsonl", *made_up(100))
    arguments = ("--algorithm", "naive-bayes,complement", "--folds", 3)
    write_page("evaluate", file, tmp_path / "a.html", *arguments)
    page = (tmp_path / "a.html").read_text()
    assert page.count("Accuracy in each fold") == 2
    assert '<a href="#model-2">complement</a>' in page


@pytest.mark.parametrize("command", HEADINGS)
def test_several_labels_to_a_text(tmp_path, command):
    texts, labels = made_up(100)
    sets = [[label, "extra"] if i % 3 else [] for i, label in enumerate(labels)]
    arguments = ("--algorithm", "multi-label") if command == "evaluate" else ()
    file = write_examples(tmp_path / "a.jsonl", texts, sets)
    write_page(command, file, tmp_path / "a.html", *arguments)
    assert "<bdi>extra</bdi>" in (tmp_path / "a.html").read_text()


LIGHTNESS = "(e, name) => Number(getComputedStyle(e)[name].match(/\\d+/)[0])"


async def test_the_dark_theme_and_a_phone(tmp_path):
    file = write_examples(tmp_path / "a.jsonl", *made_up(400, [f"label {n}" for n in range(40)]))
    url = write_page("evaluate", file, tmp_path / "a.html")
    async with browser.open_page(url, color_scheme="dark", **browser.PHONE) as page:
        assert await page.locator("body").evaluate(LIGHTNESS, "backgroundColor") < 50
        assert await page.locator("svg text").first.evaluate(LIGHTNESS, "fill") > 130
        hiding = "all => all.filter(e => e.scrollWidth > e.clientWidth)"
        cued = ".map(e => e.previousElementSibling.checkVisibility())"
        assert set(await page.locator(".scroll").evaluate_all(hiding + cued)) == {True}
        box = page.locator(".scroll:has(.matrix)")
        await box.evaluate("e => e.scrollTo(9999, 9999)")
        frame = await box.bounding_box()
        row_name = await box.locator("tbody th").last.bounding_box()
        column_name = await box.locator("thead th").last.bounding_box()
        assert row_name["x"] >= frame["x"] - 1 and column_name["y"] >= frame["y"] - 1


def evaluation(tmp_path, texts, labels, *arguments):
    file = write_examples(tmp_path / "a.jsonl", texts, labels)
    write_page("evaluate", file, tmp_path / "a.html", *arguments)
    return (tmp_path / "a.html").read_text()


def test_five_rows(tmp_path):
    page = evaluation(tmp_path, ["tea", "jam", "tea", "jam", "tea"], "ababa")
    assert "<dd>60.0%</dd>" in page
    assert "Wrong answers: 2." in page and "None." not in page
    ticks = re.findall(r">([-−\d.]+[%m]?)</text>", page)
    assert ticks and all(re.fullmatch(r"\d|\d\d?%|100%", tick) for tick in ticks)


def test_a_mistake_names_the_runner_up_and_a_label_what_it_is_taken_for(tmp_path):
    texts = ["tea cup", "cup", "jam"] * 5 + ["tea cup"]
    page = evaluation(tmp_path, texts, ["first", "second", "third"] * 5 + ["third"])
    assert re.search(r'"said"><bdi>first.*"runner-up"><bdi>second.*"truth"><bdi>third', page)
    assert re.search(r'<td><bdi>third</bdi></td>(\s*<td.*){5}\s*<td class="taken"><bdi>first', page)


def test_the_better_model_or_a_tie_is_marked(tmp_path):
    arguments = ("--algorithm", "naive-bayes,textbook", "--folds", 3)
    page = evaluation(tmp_path, ["tea", "jam"] * 30, "ab" * 30, *arguments)
    assert page.count("100.0% <small>tie</small>") == 2
    assert re.search(r"\d <small>best</small>", page)


@pytest.mark.parametrize(
    ("text", "noted"),
    [("la casa de la playa que no me gusta", True), ("the house that I do not like", False)],
)
def test_another_language_gets_a_note(text, noted):
    page = pages.corpus_page(Survey(entity_texts=0).run([(text, None)] * 20), "a")
    assert ("Only English function words" in page) == noted

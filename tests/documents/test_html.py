import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree, html
from segments import mirror, shout, translated

from wordferry.core.errors import InputError
from wordferry.documents import Request
from wordferry.documents.html import read_text
from wordferry.text.segments import Mark, plain_text

PAGE = """<!DOCTYPE html>
<html lang=en><head><meta charset="UTF-8"><title>Tom &amp; <b> Jerry</title>
<meta name="description" content="A tale"><style>p > a { content: "text" }</style></head>
<body><!-- a <p>comment</p> -->
<P CLASS=x>Press the <b>green</b>
   <a href="/x?a=1&amp;b=2" title='Go on'>button</a>, then <kbd>Enter</kbd>.<br>Done&nbsp;now
<ul><li>One<li translate=no>Two<li>Three</ul>
<script>if (a <b) write("<p>text</p>")</script></body></html>"""


def convert(text, translate=shout, **request):
    document = read_text(text, Request(**request))
    return document.render([translate(segment) for segment in document.segments]).decode()


def sentences(text):
    return [plain_text(segment) for segment in read_text(text, Request()).segments]


def test_a_sentence_across_tags_is_one_segment():
    text = '<p>Press the <b>green</b>\n <a href="/x?a=1&amp;b=2">button</a> if 1 &lt; 2.</p>'
    (segment,) = read_text(text, Request()).segments
    b, a = ([Mark("open", number), word, Mark("close", number)] for number, word in enumerate(["green", "button"]))
    assert segment == ["Press the ", *b, " ", *a, " if 1 < 2."]
    assert convert(text, mirror) == '<p> if 1 &lt; 2.<a href="/x?a=1&amp;b=2">button</a> <b>green</b>Press the </p>'


def test_a_page_gives_its_text_in_order_and_comes_back_the_same(tmp_path):
    assert sentences(PAGE) == [
        *("Tom & <b> Jerry", "A tale", "Press the green button, then \ufffc. Done\xa0now", "Go on", "One", "Three")
    ]
    (path := tmp_path / "a.html").write_bytes(("\ufeff" + PAGE.replace("\n", "\r\n")).encode())
    assert translated(path) == path.read_bytes()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("just text", "JUST TEXT"),
        ("<div> a <p>b</p> c </div>", "<div> A <p>B</p> C </div>"),
        (
            "<pre>a <b>b</b></pre><svg><text>c</text><title/></svg>d",
            "<pre>a <b>b</b></pre><svg><text>c</text><title/></svg>D",
        ),
        ("<p translate=no>a <i translate=yes>b</i> c<p>d", "<p translate=no>a <i translate=yes>B</i> c<p>D"),
        ("a <b class='x notranslate' title=b>c</b>", "A <b class='x notranslate' title=b>c</b>"),
        ("<table><tr translate=no><td>a<tr><td>b</table>", "<table><tr translate=no><td>a<tr><td>B</table>"),
        (
            "<img src=a alt=cat><input value=a placeholder='b'>",
            "<img src=a alt=\"CAT\"><input value=a placeholder='B'>",
        ),
        (
            '<input type="submit" value="go" aria-label="a > b">',
            '<input type="submit" value="GO" aria-label="A &gt; B">',
        ),
        ('<textarea placeholder="a">b <i></textarea>', '<textarea placeholder="A">b <i></textarea>'),
        ("<b>a <i>b</b> c</i> <!-- d --> e <a href='f", "<b>A <i>B</b> C</i> <!-- d --> E <a href='f"),
        ("a &product; b", "A &product; B"),
        ("<script/>a</script>b", "<script/>a</script>B"),
        ("<html lang=en><p>a <i lang=fr>b</i>", "<html lang=en><p>A <i lang=fr>b</i>"),
    ],
)
def test_what_is_translated(source, expected):
    assert convert(source) == expected


def test_menus_and_empty_lines_divide_but_one_break_does_not():
    assert sentences("<a href=a>Home</a> | <a href=b>About</a>") == ["Home", "About"]
    assert sentences("one<br>two<br> <br>three") == ["one two", "three"]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("<html>", "pt_BR", '<html lang="pt-BR">'),
        ("<html lang='en' xml:lang='en'>", "German", "<html lang='de' xml:lang='de'>"),
        ("<html lang=en><body>", "ar", '<html lang="ar" dir="rtl"><body>'),
        ("<html lang dir=rtl><body dir=rtl>", "en", '<html lang="en" dir="ltr"><body dir="ltr">'),
        ("<html lang=en>", '"my label"', "<html lang=en>"),
        ("<p>", "de", "<p>"),
    ],
)
def test_language_and_direction(source, target, expected):
    assert convert(source, target=target) == expected


@pytest.mark.parametrize(
    "head", ['<meta charset="{}">', '<meta http-equiv="Content-Type" content="text/html; charset={}">']
)
def test_the_declared_encoding_is_the_true_one(tmp_path, head):
    for declared, true, asked in ("koi8-r", "latin1", "latin1"), ("latin1", "latin1", None), ("latin1", "utf-8", None):
        (path := tmp_path / "a.html").write_bytes(f"{head.format(declared)}<p>Käse".encode(true))
        assert translated(path, shout, encoding=asked).decode() == f"{head.format('utf-8')}<p>KÄSE"


def test_an_encoding_is_declared_once_it_matters():
    assert convert("<head></head>a") == "<head></head>A"
    assert convert("<head></head>a", lambda _: ["犬"]) == '<head><meta charset="utf-8"></head>犬'


@given(st.text(alphabet="<>&\"'/=;!-]ab \n\0\x0b", min_size=1).map(lambda text: f"x{text}x"))
def test_no_translation_becomes_markup(words):
    source = """<?xml version="1.0"?><p title="a"><script src="s"/>b <i title='c'>d</i><br/>e</p>"""
    output = convert(source, lambda segment: [words if isinstance(part, str) else part for part in segment])
    root = etree.fromstring(output.encode())
    assert [element.tag for element in root.iter()] == ["p", "script", "i", "br"]
    assert root.get("title") == root[1].get("title") == root[1].text
    assert root[1].text.split() == words.replace("\0", " ").split()


@given(st.lists(st.sampled_from([*"<>&\"' a\n", "<b>", "</b>", "<p>", "<br>", "<!--", "-->", "<i title=", "<code>"])))
def test_any_soup_keeps_its_elements(pieces):
    def names(text):
        return [str(element.tag) for element in html.document_fromstring(f"<body><hr>{text}").iter()]

    source = "".join(pieces)
    assert convert(source, list) == source
    assert names(convert(source)) == names(source)


def test_nesting_is_limited():
    assert convert("<b>a " * 200 + "</b>" * 200, mirror).count("<b>") == 200
    assert convert("<p><font>a" * 1000) == "<p><font>A" * 1000
    with pytest.raises(InputError, match=r":201: .* more than 200 deep"):
        convert("<div>\n" * 100_000)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_sees_the_same_elements_and_the_translation_as_text(tmp_path):
    words = """犬 </title><script>a</script> <!-- "'&amp;"""
    page = PAGE.replace('<meta charset="UTF-8">', "")
    output = convert(page, lambda segment: [words if isinstance(part, str) else part for part in mirror(segment)])
    (path := tmp_path / "a.html").write_bytes(output.encode())
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={tmp_path / 'profile'}"]
    done = subprocess.run(
        ["chromium", *flags, "--dump-dom", path.as_uri()], capture_output=True, check=True, timeout=60
    )
    seen, expected = (html.document_fromstring(text) for text in (done.stdout.decode(), PAGE))
    assert sorted(element.tag for element in seen.xpath("//*")) == sorted(each.tag for each in expected.xpath("//*"))
    assert seen.find(".//a").get("title") == seen.find(".//a").text == words

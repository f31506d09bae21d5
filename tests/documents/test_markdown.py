from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from segments import mirror, shout, translated

from wordferry.core.errors import InputError
from wordferry.documents import Request, read_document
from wordferry.text.segments import plain_text

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PAGE = """# A *title* #

Press the **green** [button](/x "Go on") and
type `a | b` ![a cat](cat.png), or ~~do not~~.\\
See [the guide] and <b>this</b> <https://example.org>.

> 1. quoted
>    item

| one | two |
|-----|-----|
| a \\| b | _c_ |

[the guide]: /guide "Stays"
"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("markdown") / "a.md"


def convert(path, text, translate=shout):
    path.write_bytes(text.encode())
    return translated(path, translate).decode()


def each_string(*texts):
    def translate(segment):
        upcoming = iter(texts * len(segment))
        return [next(upcoming) if isinstance(part, str) else part for part in segment]

    return translate


def structure(text):
    tokens = [each for token in PARSER.parse(text) for each in (token, *(token.children or ()))]
    return [
        (token.type, token.attrs.get("href"), token.content if token.type == "code_inline" else None)
        for token in tokens
        if token.type not in ("text", "softbreak")
    ]


def test_sentences_are_whole_and_the_page_comes_back_the_same(path):
    assert convert(path, page := PAGE.replace("\n", "\r\n"), list) == page
    assert [plain_text(segment) for segment in read_document(path, Request()).segments] == [
        "A title",
        "Press the green button and type \ufffc \ufffc, or do not. See the guide and this \ufffc.",
        *("Go on", "a cat", "quoted item", "one", "two", "a | b", "c"),
    ]


def test_the_structure_stays(path):
    assert structure(convert(path, PAGE)) == structure(PAGE)
    assert Counter(structure(convert(path, PAGE, mirror))) == Counter(structure(PAGE))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("---\ntitle: a\n---\nb\n===", "---\ntitle: a\n---\nB\n==="),
        ("```\na\n```\n\n    b\n\nc `d`", "```\na\n```\n\n    b\n\nC `d`"),
        ("- [x] a\n- [ ] b", "- [x] A\n- [ ] B"),
        ("> [!Note]\n> a\n> b", "> [!Note]\n> A B"),
        ("a[^n] b\n\n[^n]: word\n\n    c", "A[^n] B\n\n[^n]: WORD\n\n    C"),
        ("> - a  \n>   b\\\nc", "> - A  \n>   B\\\n>   C"),
        ("[a] [b][] ![a] c\n\n[a]: /a\n[b]: /b", "[A][a] [B][b] ![A][a] C\n\n[a]: /a\n[b]: /b"),
        ("[a](<b c> 'd') [e](file:f)", '[A](<b c> "D") [E](file:f)'),
        ("a|a\n-|-\n`a\\|b` c||d", "A|A\n-|-\n`a\\|b` C||d"),
        ('> <p title="a">\n> b\n> c\n> </p>', '> <p title="A">\n> B C\n> </p>'),
        ('<div translate="no">\n\na\n\n</div>\n\nb', '<div translate="no">\n\na\n\n</div>\n\nB'),
        ("a <kbd>b *c*</kbd> <img alt='d'>", "A <kbd>b *c*</kbd> <img alt='D'>"),
        ("a $x_i$ http://a.b/_c_d $5 or $6", "A $x_i$ http://a.b/_c_d $5 OR $6"),
        (":::note\na\n:::\n\n# b {#id}", ":::note\nA\n:::\n\n# B {#id}"),
        ("a_b, 2 * 3 < 7 & [1] c! #1", "A_B, 2 * 3 < 7 & [1] C! #1"),
        ("1\\. a \\*b\\* &lt;c&gt;", "1\\. A \\*B\\* \\<C>"),
    ],
)
def test_what_is_translated(path, source, expected):
    assert convert(path, source) == expected


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (("这是", "「绿色」", "按钮"), "<p>这是<em>「绿色」</em>按钮</p>\n"),
        (("un", "glaub", "lich"), "<p>un<em>glaub</em>lich</p>\n"),
        (("x", " y ", "z"), "<p>x <em>y</em> z</p>\n"),
        (("x", "", "z"), "<p>x<em></em>z</p>\n"),
    ],
)
def test_emphasis_parses_wherever_it_lands(path, texts, expected):
    assert PARSER.render(convert(path, "a _b_ c", each_string(*texts))) == expected


MARKUP = [*'\\`*_~[]()<>!#|&-+=:"$ \n犬a', "1.", "&amp;", "<b>", "the guide", "    ", "---"]
WORDS = st.lists(st.sampled_from(MARKUP), min_size=1, max_size=6).map("".join).filter(str.strip)


@given(st.lists(WORDS, min_size=1, max_size=3))
def test_no_translation_becomes_markup(path, texts):
    assert structure(convert(path, PAGE, each_string(*texts))) == structure(PAGE)


@given(WORDS)
def test_a_translation_reads_as_it_was_given(path, words):
    inline = PARSER.parse(convert(path, "b\n\n[the guide]: /a", each_string(words)))[1]
    assert "".join(token.content for token in inline.children).split() == words.split()


@pytest.mark.parametrize("deep", ["> " * 999, "- " * 999, "[" * 999, "<b>" * 999, "*a " * 999 + "b* " * 999])
def test_nesting_is_limited(path, deep):
    with pytest.raises(InputError, match=r"a.md:3: .* more than 200 deep"):
        convert(path, f"a\n\n{deep}c")


def test_links_to_headings_still_lead_there(path):
    page = "# %sUse `it`!\n\n%sÜber\n---\n\n# %sUse it\n\n# Free\n\n# Own {#own}\n\n"
    links = "[1](#use-it) [2](#%C3%BCber) <a href='#uber'>3</a> [4](#own)\n\n[5]: #use-it-1\n"
    anchors = '<a id="use-it"></a>', '<a id="uber"></a><a id="über"></a>', '<a id="use-it-1"></a>'
    assert convert(path, source := page % ("", "", "") + links, list) == source
    loud = "# %sUSE `it`!\n\n%sÜBER\n---\n\n# %sUSE IT\n\n# FREE\n\n# OWN {#own}\n\n"
    assert convert(path, source) == loud % anchors + links

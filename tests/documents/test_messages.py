"""JSON and YAML message files."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from segments import shout, translated

from wordferry.core.errors import InputError
from wordferry.documents.prose import is_prose

SYNTAX = [*"\"'\\#:-?,[]{}&*!|>%@` \t\n\r\x85\u2028\x7fé😀a1", ": ", " #", "no", "1.0", "---", "\n  ", "null"]
awkward = st.lists(st.sampled_from(SYNTAX), max_size=6).map("".join)

RAILS = """\
# é😀 comment
en:
  plain: Hello there  # why
  single: 'It''s %{name}'
  double: &greeting "Good\\tday"
  again: *greeting
  tagged: !!str Some words
  flow: [One, {two: Two}, 3]
  long: runs over
    two lines
  literal: | # note
    First line
      second

  folded: >-
    Some folded
    text

    and more
  kept: |+
    Keep it

  stated: |2
      Deep line
    shallow
  list:
    - An item
    - >
      A block
  fixed: [no, 1.0, 1e3, ~, 2001-01-01, "%d.%m.%Y", "https://a.org/b", !ruby/regexp abc]
  symbol: :year
  last: |
    The end"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("messages")

    def run(name, text, translate=shout, **request):
        (folder / name).write_bytes(text.encode())
        return translated(folder / name, translate, **request).decode()

    return run


def test_prose_is_told_from_what_programs_read():
    prose = ["OK", "Save", "save", "Yes/No", "e.g.", "%d days", "保存", "Sign-in", "iPhone", "May", "Add", "{n} left"]
    other = ["", "12", "a_b", "menu.open", "onClick", "/a/b", "#fff", "a@b.org", "%B %-d, %Y", "DD/MM/YYYY", "h:mm a"]
    assert [text for text in [*prose, *other, "{{n}}", "pt-BR", "\ud800 x"] if is_prose(text)] == prose


def test_json_changes_only_its_messages(run):
    text = '\ufeff{"a" : {"key": "%s", // "no"\r\n "b":["%s", 1.50, true, null, "x_y"]},\r\n"u":"http:\\/\\/a.b"}'
    assert run("a.json", text % ("one", "t\\u00e9")) == text % ("ONE", "T\\u00c9")
    assert run("a.json", text % ("one", "\\u0074wo"), list) == text % ("one", "\\u0074wo")


def test_notes_for_translators_stay(run):
    chrome = '{"a": {"message": "%s", "description": "note", "placeholders": {"message": {"content": "me"}}}}'
    assert run("messages.json", chrome % "hi") == chrome % "HI"
    nested = '{"error": {"title": "oops", "message": "it failed"}}'
    assert json.loads(run("en.json", nested)) == {"error": {"title": "OOPS", "message": "IT FAILED"}}
    arb = '{"@@locale": "%s", "a": "%s", "@a": {"description": "note"}}'
    assert run("app.arb", arb % ("en", "hi"), target="pt-BR") == arb % ("pt_BR", "HI")


@given(st.text() | awkward)
def test_json_holds_any_translation(run, text):
    assert json.loads(run("a.json", '{"a": ["one", 2], "b": "two"}', lambda _: [text])) == {"a": [text, 2], "b": text}


def test_yaml_keeps_its_comments_and_styles(run):
    assert run("a.yml", RAILS, list) == RAILS
    expected = RAILS.replace("runs over\n   ", "runs over").replace("folded\n    text", "folded text")
    messages = (
        "Hello there|It''s %{name}|Good|day|Some words|One|Two|runs over two lines|First line|second|Some folded text|"
        "and more|Keep it|Deep line|shallow|An item|A block|The end"
    )
    for words in messages.split("|"):
        expected = expected.replace(words, words.upper())
    assert run("a.yml", RAILS, source="en-GB", target="no") == expected.replace("\nen:", '\n"no":')
    assert run("a.yml", RAILS.replace("\n", "\r\n")) == expected.replace("\n", "\r\n")


@given(awkward, st.sampled_from(["", "\n"]))
def test_yaml_holds_any_translation(run, text, end):
    source = RAILS.replace(", !ruby/regexp abc", "")

    def expect(node):
        if isinstance(node, dict):
            return {key: value if key in ("fixed", "symbol") else expect(value) for key, value in node.items()}
        return list(map(expect, node)) if isinstance(node, list) else text + end if isinstance(node, str) else node

    assert yaml.safe_load(run("a.yml", source, lambda _: [text + end])) == expect(yaml.safe_load(source))


def test_yaml_keys_stay_however_they_are_written(run):
    text = "a: &k some key\n*k : %s\n? [one, two]\n: %s\nen: {}\n"
    assert run("a.yml", text % ("it", "is"), source="en", target="de") == text % ("IT", "IS")


def test_aliases_are_not_followed(run):
    bomb = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
    assert run("a.yml", "a0: &a0 ha ha\n" + bomb) == "a0: &a0 HA HA\n" + bomb


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{\n"a": "b"\n"c": 1}', "a.json:3: is not valid JSON"),
        ("a.json", "", "a.json:1: is not valid JSON"),
        ("a.json", "\n" + "[" * 100_000, "a.json:2: is nested more than"),
        ("a.yml", "\n" + "[" * 100_000, "a.yml:2: is nested more than"),
        ("a.yml", "a: b\nc: d: e\n", "a.yml:2: is not valid YAML"),
        ("a.yml", "a: b\nc: 'd\ne: f\n", "a.yml:2: is not valid YAML"),
        ("a.yml", "a: b\nc: \x01", "a.yml:2: has the control character U.0001"),
    ],
    ids=range(7),
)
def test_bad_files_name_their_line(run, name, text, message):
    with pytest.raises(InputError, match=message):
        run(name, text)


def test_a_plural_gets_the_keys_that_the_language_needs(run):
    text = '{\n  "a_one": "%s",\n  %s"a_other": "%s",\n  "a_many": "1", "kind_other": "%s"\n}'
    source = text % ("a file", "", "{{count}} files", "else")
    assert run("a.json", source, target="fr") == text % ("A FILE", "", "{{COUNT}} FILES", "ELSE")
    added = '"a_few": "{{COUNT}} FILES",\n  '
    assert run("a.json", source, target="pl") == text % ("A FILE", added, "{{COUNT}} FILES", "ELSE")
    assert json.loads(run("a.json", source, target="ru"))["a_one"] == "{{COUNT}} FILES"  # It also serves for 21.
    rails = "a:\n  - other: >-\n      files\n    one: file\nb: {one: file, other: files}\nc: [other, one]\n"
    forms = {"one": "FILE", "few": "FILES", "many": "FILES", "other": "FILES"}
    assert yaml.safe_load(run("a.yml", rails, target="ru-RU")) == {"a": [forms], "b": forms, "c": ["OTHER", "ONE"]}


def test_a_choice_called_other_is_no_plural(run):
    source = '{"tabs": {"all": "All", "other": "Other ({count})"}, "files": {"other": "{count} files"}}'
    found = json.loads(run("a.json", source, target="de"))
    assert (list(found["tabs"]), list(found["files"])) == (["all", "other"], ["one", "other"])

"""Whatever a request holds, the reply is a result or a refusal, in the shape that /docs gives."""

import json
from urllib.parse import urlencode

import httpx
from damage import damaged
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter
from serving import DOG

from wordferry.server import schemas

REPLIES = {
    "/translate": TypeAdapter(schemas.Translated),
    "/detect": TypeAdapter(list[schemas.Detected]),
    "/translate_file": TypeAdapter(schemas.TranslatedFile),
}
FIELDS = {"q": f"<b>{DOG}</b>", "source": "auto", "target": "en", "alternatives": "2", "glossary": '{"Hund": "x"}'}
NAMES = sorted({*schemas.Translating.model_fields, *schemas.TranslatingFile.model_fields, "api_key"})
TEXTS = st.text(max_size=20) | st.sampled_from(["de", "nl", "auto", "html", "true", "x-", "de-", "utf-16", "A", DOG])
VALUES = st.recursive(
    TEXTS | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=4,
)


def as_json(fields):
    return "application/json", json.dumps(fields).encode()


def as_form(fields):
    return "application/x-www-form-urlencoded", urlencode(fields, doseq=True).encode()


def as_multipart(fields):
    kind, texts = "multipart/form-data; boundary=b", {name: str(value) for name, value in fields.items()}
    files = {"file": ("a.csv", f"de,en\n{DOG},\n")}
    return kind, httpx.Request("POST", "/", data=texts, files=files, headers={"content-type": kind}).read()


@st.composite
def requests(draw):
    """A good request with some other values, or one that was damaged on its way."""
    path = draw(st.sampled_from([*REPLIES, "/translate"]))
    encode = draw(st.sampled_from([as_multipart] if path == "/translate_file" else [as_json, as_form, as_multipart]))
    changes = draw(st.dictionaries(st.sampled_from(NAMES), VALUES, max_size=2))
    kind, body = encode(FIELDS | changes)
    return path, kind, body if changes else draw(damaged(body))


@given(asked=requests())
def test_any_body_gets_a_result_or_a_refusal(server, asked):
    path, kind, body = asked
    reply = server.client.post(path, content=body, headers={"content-type": kind})
    if reply.status_code == 200:
        REPLIES[path].validate_json(reply.content)
    else:
        assert reply.status_code == 400 and list(reply.json()) == ["error"] and reply.json()["error"]

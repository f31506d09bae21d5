"""The LibreTranslate API and our own fields, against the command line and three real clients."""

import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import openpyxl
import pytest
from commands import run
from deep_translator import LibreTranslator
from libretranslate_aio import LibreTranslate
from libretranslatepy import LibreTranslateAPI
from serving import DOG

import wordferry
from wordferry.server.catalogue import _code, name_of
from wordferry.server.limits import Refusal
from wordferry.server.notes import on_disk
from wordferry.server.schemas import Translated

pytestmark = pytest.mark.filterwarnings("ignore:The translation of")
DUTCH = "De vrouw leest een boek in de tuin, en de hond rent over het gras."
PAGE = '<p>Der <b>Hund</b> rennt, wenn 1 &lt; 2.</p><p translate="no">Hund</p>'


def test_libretranslatepy(server, model):
    client = LibreTranslateAPI(server.url, "any key")
    assert client.translate(DOG, "de", "en") == model.translate(DOG)
    assert client.detect(DOG)[0]["language"] == "de"
    assert {"code": "de", "name": "German", "targets": ["en", "nl"]} in client.languages()


def test_libretranslate_aio(server, model, tmp_path):
    (file := tmp_path / "a.txt").write_text(DOG, "utf-8")
    with LibreTranslate(base_url=server.url) as client:
        texts = [DOG, "Die Frau liest."]
        assert list(client.translate(texts, source="de", target="en").translated_text) == model.translate(texts)
        assert client.translate(DOG, source="auto", target="en").detected_language.language == "de"
        assert client.health() and len(client.languages()) == 3 and client.frontend_settings().char_limit == 10**6
        address = client.translate_file(file, source="de", target="en").translated_file_url
    assert server.client.get(address).text == model.translate(DOG) + "\n"


def test_deep_translator_and_a_query_of_over_64_kilobytes(server, model):
    client = LibreTranslator(source="de", target="en", api_key="x", custom_url=f"{server.url}/")
    assert client.translate(DOG) == model.translate(DOG)
    assert client.translate("\n".join([DOG] * 2000)) == "\n".join([model.translate(DOG)] * 2000)


def test_answers_are_those_of_the_command_line_whatever_is_in_flight(server, model_folder, sample_pairs):
    lines = [f"{text} {n}x" if n % 3 == 0 else text for n, (text, _) in enumerate(sample_pairs)]
    expected = run("translate", model_folder, input="\n".join(lines)).out.splitlines()
    with ThreadPoolExecutor(16) as pool:
        whole = pool.submit(server.translate, "\r\n".join(lines * 5))
        found = pool.map(
            lambda n: server.translate(lines[n], confidence=n % 5 == 0)["translatedText"], range(len(lines))
        )
        assert list(found) == expected and whole.result()["translatedText"] == "\r\n".join(expected * 5)


def test_a_list_gives_lists_and_fits_the_description(server, model):
    reply = server.translate([DOG, "", "😀"], "AUTO", "EN", alternatives="2", confidence=True, alignment=True)
    assert reply["translatedText"] == [model.translate(DOG), "", "😀"]
    assert reply["alternatives"] == [[x.text for x in model.nbest([DOG], 3)[0][1:]], [], []]
    assert [x["language"] for x in reply["detectedLanguage"]] == ["de"] * 3
    assert Translated.model_validate(reply).model_fields_set == set(reply) == set(Translated.model_fields)
    assert server.translate(alternatives=-1, format="", api_key=None).keys() == {"translatedText"}


def test_words_and_links_count_code_points_across_lines(server, model):
    reply = server.translate(text := f"😀\n{DOG} Die Frau liest.", confidence=True, alignment=True)
    output, ((expected,),) = reply["translatedText"], model.nbest([text])
    words = [(output[x["start"] : x["end"]], pytest.approx(x["confidence"], abs=1e-4)) for x in reply["words"]]
    assert words == expected.words and reply["confidence"] == pytest.approx(expected.confidence, abs=1e-4)
    links = {(text[slice(*x["source"])], output[slice(*x["target"])]) for x in reply["alignment"]}
    assert {("Hund", "dog"), ("Frau", "woman")} <= links and ("Hund", "woman") not in links


def test_a_pivot_chains_two_models_and_keeps_terms(server, model, onward_folder):
    assert server.translate(target="nl")["translatedText"] == wordferry.load(onward_folder).translate(
        model.translate(DOG)
    )
    reply = server.translate(target="nl", glossary={"Hund": "Bello"}, alignment=True)
    assert reply["translatedText"].count("Bello") == 1 and reply["alignment"]
    page = server.translate(PAGE, target="nl", format="html")["translatedText"]
    assert re.fullmatch(r"<p>(?=.*&lt;).*<b>\w.*</b>.*</p><p .*", page)  # the word order is the model's


def test_html_and_files_are_those_of_the_command_line(server, model_folder, tmp_path):
    (file := tmp_path / "a.html").write_text(PAGE)
    expected = run("translate", model_folder, file).out
    assert server.translate(PAGE, format="html", alternatives=2) == {"translatedText": expected, "alternatives": []}
    address = server.upload("../Grüße #1.HTML", PAGE.encode(), source="auto").json()["translatedFileUrl"]
    reply = server.client.get(address)
    assert reply.text == expected and reply.headers["content-type"] == "application/octet-stream"
    assert reply.headers["content-disposition"] == "attachment; filename*=utf-8''Gr%C3%BC%C3%9Fe%20_1_en.HTML"
    assert server.client.get(address.replace("_en", "_de")).status_code == 404
    assert server.client.get("/download_file/..%2F..%2Fetc%2Fpasswd").status_code == 400


def test_auto_finds_the_words_wherever_they_are(server, model):
    page = f"<style>{'a { color: red } ' * 9000}</style><p>{'12 ' * 900}</p><p>{DOG}</p>"
    assert model.translate(DOG) in server.translate(page, "auto", format="html")["translatedText"]
    address = server.upload("मराठी.csv", f"de,en\n{DOG},\n".encode(), source="auto").json()["translatedFileUrl"]
    assert server.client.get(address).text == f"de,en\n{DOG},{model.translate(DOG)}\n"
    assert unquote(address).endswith(".मराठी_en.csv")


def test_neither_alternatives_nor_an_odd_term_upset_a_translation(server, model):
    texts = ["Steuern werden morgen abgeschafft.", "Wer hat das Licht ausgemacht?", "Niemand weiß es genau."]
    reply = server.translate(texts, alternatives=50)
    assert reply["translatedText"] == model.translate(texts) and max(map(len, reply["alternatives"])) == 9
    assert (term := "{n, plural, one {Hund} other {Hund}}") in server.translate(glossary={"Hund": term})[
        "translatedText"
    ]


def test_detection(server):
    def detect(q):
        return server.client.post("/detect", json={"q": q}).json()

    assert detect("The woman reads a book in the garden.")[0]["language"] == "en" and len(detect([DOG, DOG])) == 1
    assert detect("😀 12") == [{"language": "en", "confidence": 0}]
    assert server.translate("😀 ", "auto") == {"translatedText": "😀 ", "detectedLanguage": detect("😀")[0]}
    assert server.translate(english := "The woman reads a book.", "auto")["translatedText"] == english
    assert "'ja'" in server.post("私は毎日庭で本を読んでいます。", "auto").json()["error"]


def test_a_foreign_text_is_refused_even_if_it_could_be_in_several_languages(server):
    for text in "Привет, как дела?", "¿Dónde está la estación de tren, por favor?":
        assert "no model here reads" in server.post(text, "auto").json()["error"]
    assert "'nl', which no model here translates into 'en'" in server.post(DUTCH, "auto").json()["error"]


def test_each_text_of_a_list_is_translated_from_its_own_language(server, model):
    texts = ["Die Frau liest ein Buch, und der Hund rennt über die Wiese."] * 4 + ["Park"]
    others = ["The woman reads a book in the garden.", DUTCH, "Привет, как дела?"]
    reply = server.translate([*texts, *others], "auto", alternatives=1)
    assert reply["translatedText"] == [*model.translate(texts), *others] and reply["alternatives"][5:] == [[]] * 3
    assert [x["language"] for x in reply["detectedLanguage"]] == [*["de"] * 5, "en", "nl", "ru"]
    mostly_foreign = [texts[0], "Привет, как дела? " * 20]
    assert server.translate(mostly_foreign, "auto")["translatedText"] == [model.translate(texts[0]), mostly_foreign[1]]
    assert server.post(["Привет, как дела?", "OK"], "auto").status_code == 400
    assert server.translate(["😀", "12"], "auto", "nl")["translatedText"] == ["😀", "12"]


def test_a_base_address_may_end_in_a_slash(server):
    assert server.client.get(f"{server.url}//languages").json() == server.client.get("/languages").json()


def test_only_its_text_overrules_the_language_that_an_xliff_states(server):
    def upload(text):
        unit = f'<trans-unit id="1"><source>{text}</source></trans-unit>'
        return server.upload(
            "a.xlf", f'<xliff version="1.2"><file source-language="fr"><body>{unit}</body></file></xliff>'
        )

    error = upload("La femme lit un livre dans le jardin.").json()["error"]
    assert "its source is fr" in error and error.endswith("Choose that as the source, or correct the file.")
    warning, *_ = upload(DOG * 2).json()["warnings"]
    assert warning == "a.xlf: says that its source is fr, but is translated as de."


def test_the_client_hears_what_was_left_out_or_guessed_and_the_log_does_not(server):
    book = openpyxl.Workbook()
    for row in ["de", "en"], [DOG], [DOG]:
        book.active.append(row)
    book.create_sheet("Private").append(["a", "b", "c"])
    book.save(file := io.BytesIO())
    for _ in range(2):
        (warning,) = server.upload("a.xlsx", file.getvalue()).json()["warnings"]
        assert warning.startswith("a.xlsx: ") and "'Private'" in warning and "the field columns" in warning
    assert "Private" not in server.log.read_text() and "warnings" not in server.upload("a.txt", DOG).json()
    text = "Der Hund " + " ".join(f"{{x{n}}} und" for n in range(12)) + " rennt."
    for name, place in ("a.txt", "line 1"), ("a.md", "segment 1"):
        assert place in server.upload(name, text).json()["warnings"][0]


def test_an_upload_without_a_temporary_folder_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "none"))
    with pytest.raises(Refusal) as caught, on_disk("a.txt", b"", []):
        pass
    assert caught.value.status == 503


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"q": ""}, "q: is missing"),
        *(({"q": q}, "q: is not valid") for q in ([], 5, ["a", None], {"a": "b"})),
        ({"q": ["a"] * 10_001}, "the limit is 10,000"),
        ({"q": "a" * 1_000_001}, "the limit is 1,000,000"),
        ({"source": "fr"}, "Choose one of: de, en, nl"),
        ({"source": "nl"}, "'en' is not a target"),
        ({"target": None}, "target: is missing"),
        ({"format": "pdf"}, "format: is not valid"),
        ({"alternatives": "many"}, "alternatives: is not valid"),
        ({"glossary": "{"}, "glossary: is not valid"),
        ({"glossary": {"a " * 200: "b"}}, "over 300 characters"),
        ({"q": "a " * 400_000, "glossary": {"a": "x" * 300}}, "grow too large"),
        ({"q": "<b>" * 300 + "Hund", "format": "html"}, "200"),
    ],
)
def test_a_bad_parameter_is_named(server, change, cause):
    reply = server.post(**change)
    assert reply.status_code == 400 and cause in reply.json()["error"]


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        *(("application/json", x) for x in (b"", b"[]", b"{", b"[" * 10**5, b'{"q": "\xff"}', b'{"q": "\\ud800"}')),
        ("application/x-www-form-urlencoded", b"q=%FF&source=de&target=en"),
        ("application/x-www-form-urlencoded", json.dumps({"q": DOG}).encode()),
        ("multipart/form-data", b"x"),
        ("multipart/form-data; boundary=b", b'--b\r\nContent-Disposition: form-data; name="q"\r\n\r\ncut'),
    ],
    ids=range(10),
)
def test_a_malformed_body_is_refused(server, kind, body):
    reply = server.client.post("/translate", content=body, headers={"content-type": kind})
    assert reply.status_code == 400 and reply.json()["error"]


def test_a_bad_file_is_named_without_its_place_on_the_server(server):
    assert server.upload("a.xlf", b"<xliff>\n<a>").json()["error"].startswith("a.xlf:2")
    assert "the field encoding" in server.upload("a.txt", DOG.encode("latin-1")).json()["error"]
    assert server.upload("a.txt", DOG.encode("latin-1"), encoding="latin-1").status_code == 200
    assert server.upload("a.txt", DOG.encode(), encoding="idna").status_code == 400
    refused = [("a.exe", b"x"), ("a.txt", b"\x1f\x8bx"), ("a.docx", b"PK\x03\x04")]
    assert [server.upload(*file).status_code for file in refused] == [400] * 3


def test_the_description_and_the_metrics(server):
    paths = server.client.get("/openapi.json").json()["paths"]
    assert (
        "glossary" in paths["/translate"]["post"]["requestBody"]["content"]["application/json"]["schema"]["properties"]
    )
    page = server.client.get("/docs").text
    assert all(path in page for path in paths) and "//" not in page
    before = server.metric(name := 'wordferry_requests_total{route="/translate",status="200"}')
    server.translate()
    assert server.metric(name) == before + 1 and server.client.post("/suggest").status_code == 403


def test_labels_become_the_codes_that_clients_know():
    labels = ["deu_Latn", "German", "zh", "zho_Hant", "pt_BR", "my own"]
    assert list(map(_code, labels)) == ["de", "de", "zh-Hans", "zh-Hant", "pt-BR", "my own"]
    assert [name_of("pt-BR"), name_of("my own")] == ["Portuguese (Brazil)", "my own"]

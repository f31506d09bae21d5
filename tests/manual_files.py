"""The files and the tiny models that stand in for those that the manual names."""

import json
from pathlib import Path

import toys

from wordferry.api import SAMPLE

STORED = Path(__file__).parent / "bundle" / "readers-1"
PAIRS = [tuple(line.split("\t")) for line in (SAMPLE / "train.de-en.tsv").read_text("utf-8").splitlines()[:60]]
GERMAN, ENGLISH = map(list, zip(*PAIRS, strict=True))
FRENCH = [line[::-1] for line in ENGLISH]  # a third language, of a kind
LABELLED = toys.labelled(60)
TEXTS = [text + " paris monday man king woman cat dog" * (n % 4 == 0) for n, (_, text) in enumerate(LABELLED)]
SCRIPT = "INT. HUT - NIGHT\n\nRain falls.\n\nMARA\nAre you awake?\n\nEXT. YARD - DAY\n\nA dog runs.\n\nBO\nYes."
VARIABLES = {
    **{"lines": GERMAN[:3], "german": GERMAN[:5], "english": ENGLISH[:5], "pairs": PAIRS[:3], "texts": TEXTS[:3]},
    **{"text": ENGLISH[0], "many_terms": {"Hund": "hound"}, "storyline": "A baker finds a map.", "script": SCRIPT},
}


def records(**columns):
    return [json.dumps(dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]


_UNITS = "".join(
    f'<tu><tuv xml:lang="de"><seg>{de}</seg></tuv><tuv xml:lang="en"><seg>{en}</seg></tuv>'
    f'<tuv xml:lang="ja"><seg>{de[::-1]}</seg></tuv></tu>'
    for de, en in PAIRS
)
# The names, with spaces between them, and the lines of each.
FILES = {
    "pairs.tsv pairs.txt ours.tsv": PAIRS,
    "test.tsv": PAIRS[:3],
    "train.de train.de.gz": GERMAN,
    "train.en train.en.gz": ENGLISH,
    "train.fr": FRENCH,
    "test.de valid.de text.de news.de test_2016_flickr.de.gz": GERMAN[:3],
    "test.en valid.en text.en news.en test_2016_flickr.en.gz output.txt reference.txt": ENGLISH[:3],
    "test.fr": FRENCH[:3],
    "fra.txt": list(zip(ENGLISH, FRENCH, strict=True)),
    "deu.txt": list(zip(ENGLISH, GERMAN, strict=True)),
    "train.tsv valid.tsv": list(zip(FRENCH, ENGLISH, strict=True))[:5],
    "half.en-de.jsonl": records(en=ENGLISH, de=GERMAN),
    "half.en-fr.jsonl": records(en=ENGLISH, fr=FRENCH),
    "memory.tmx old.tmx": [f'<tmx version="1.4"><header srclang="de"/><body>{_UNITS}</body></tmx>'],
    "terms.csv": ["de,en", "Hund,hound"],
    "in.html": ["<p>Ein <b>Hund</b> rennt.</p>"],
    "output.bpe": ["G o. </w> Va </w> ! </w>"],
    "text.txt book.txt": TEXTS,
    "report.txt articles.txt news.txt reviews.txt lines.txt faq.txt more.txt other-book.txt": ENGLISH[:3],
    "beginning.txt questions.txt countries.txt": ["Peru"],
    "capitals.csv": ["prompt,completion", "Italy,Rome", "Japan,Tokyo"],
    "records.jsonl": records(prompt=GERMAN, completion=ENGLISH),
    "stories.jsonl": records(text=GERMAN, summary=ENGLISH),
    "test.jsonl": records(text=GERMAN[:3], summary=ENGLISH[:3]),
    "script.fountain": [SCRIPT],
    "plots.jsonl": records(plot=[" ".join(ENGLISH[:3])]),
    "reviews.csv news.csv test.csv": ["label,text", *map(",".join, LABELLED)],
    "scored.tsv": [("text", "second", "score"), *((*pair, str(n % 5)) for n, pair in enumerate(PAIRS))],
    "train.conll test.conll": [row for words in toys.tagged(40) for row in [*words, ""]],
    "wordsim353.tsv": [("cat", "dog", "8"), ("man", "king", "5"), ("paris", "dog", "1")],
    "questions-words.txt": [": family", "man king woman cat"],
    **{f"articles/{number}.txt": TEXTS[number::30] for number in range(30)},
}
_OFFICE = "http://schemas.openxmlformats.org"
DOCX = {
    "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types"><Override '
    'PartName="/word/document.xml" '
    'ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>',
    "_rels/.rels": f'<Relationships xmlns="{_OFFICE}/package/2006/relationships"><Relationship Id="r" '
    f'Type="{_OFFICE}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>',
    "word/document.xml": f'<w:document xmlns:w="{_OFFICE}/wordprocessingml/2006/main"><w:body>'
    "<w:p><w:r><w:t>Ein Hund rennt.</w:t></w:r></w:p></w:body></w:document>",
}

SMALL = {"width": 32, "heads": 2, "feed_forward": 64, "encoder_layers": 1, "decoder_layers": 1}
# Each stand-in is a stored model, or the files and options that train it.
STAND_INS = {
    "de-en": ("train.de train.en", {"settings": SMALL}),
    "en-de": ("train.en train.de", {"settings": SMALL}),
    "writer": (
        "records.jsonl",
        {"task": "generate", "settings": {"width": 32, "decoder_layers": 1, "max_length": 2048}},
    ),
    "summariser": ("stories.jsonl", {"task": "summarize", "settings": SMALL}),
    "classifier": ("reviews.csv", {"task": "classify", "recipe": "bag"}),
    "embedder": ("scored.tsv", {"task": "embed", "settings": {"width": 16}}),
    "tagger": STORED / "tagger",
}
# By the name in an example. One that has the form owner/model is then a folder, and so is never looked up.
MODELS = {
    **dict.fromkeys(("de-en", "MODEL", "my-tuned-marian"), "de-en"),
    "google-t5/t5-small": "en-de",
    **dict.fromkeys(("HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2", "google/flan-t5-small"), "writer"),
    "facebook/bart-large-cnn": "summariser",
    **dict.fromkeys(("distilbert/distilbert-base-uncased-finetuned-sst-2-english", "other"), "classifier"),
    "sentence-transformers/all-MiniLM-L6-v2": "embedder",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "embedder",
    "dslim/bert-base-NER": "tagger",
}
# A published model may serve several tasks, and a tiny one cannot. These hold where an example has the first word.
IN_CONTEXT = {
    ("summarize", "google-t5/t5-small"): "summariser",
    ("screenplay", "MODEL"): "writer",
    ("classify", "FacebookAI/roberta-base"): "classifier",
    ("tag", "FacebookAI/roberta-base"): "tagger",
}

"""Split a text into words and marks, much as treebanks do, and reduce them to their stems or lemmas."""

from collections.abc import Callable

from wordferry.core.errors import SettingsError
from wordferry.core.extras import needs
from wordferry.text.sentences import Range, split_sentences
from wordferry.text.units import CHARACTER, WORDY, pattern

WORD = pattern(
    r"https?://[^\s<>\"]*[^\s<>\".,;:!?)\]']"
    rf"|[@#]{WORDY}(?:{WORDY}|_)*"
    rf"|(?:\p{{Latin}}\.){{2,}}(?!{WORDY})|(?:Mrs?|Ms|Dr|St|Prof|Inc|Corp|Co|Ltd|Jr)\."
    r"|\d+(?:[.,:/]\d+)+"
    rf"|(?<=\p{{L}})(?:['’](?:s|re|ve|ll|d|m)|n['’]t)(?!{WORDY})"
    rf"|{WORDY}+?(?=n['’]t(?!{WORDY}))"
    rf"|{WORDY}+(?:[-&]{WORDY}+|(?<=\b\p{{Lu}})['’]\p{{Lu}}{WORDY}+)*"
    rf"|[\p{{Katakana}}ー]+|(?!\s){CHARACTER}"
)
_PARAGRAPH = pattern(r"\S[^\n]*(?:\n[^\S\n]*+[^\n]+)*")


def words_by_sentence(text: str, language: str | None) -> list[list[Range]]:
    """Where each word starts and ends. An empty line ends a sentence too."""
    return [
        [
            (paragraph.start() + a, paragraph.start() + b)
            for a, b in (x.span() for x in WORD.finditer(paragraph[0], *ends))
        ]
        for paragraph in _PARAGRAPH.finditer(text)
        for ends in split_sentences(paragraph[0], language)
    ]


def stop_words(language: str) -> list[str]:
    """For English scikit-learn's list, as the other has such words as "computer"."""
    if language == "en":
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return sorted(ENGLISH_STOP_WORDS)
    with needs("stopwordsiso", "text.stop_words"):
        import stopwordsiso
    if not stopwordsiso.has_lang(language):
        raise _lacking("stop_words", language)
    return sorted(stopwordsiso.stopwords(language))


def stemmer(language: str) -> Callable[[str], str]:
    with needs("snowballstemmer", "text.stem"):
        import snowballstemmer
    from babel import Locale

    name = Locale("en").languages.get({"nb": "no", "nn": "no"}.get(language, language), "").lower()
    if name not in snowballstemmer.algorithms():
        raise _lacking("stem", language)
    return lambda word: snowballstemmer.stemmer(name).stemWord(word)  # one of them cannot serve two threads


def lemmatiser(language: str) -> Callable[[str], str]:
    with needs("simplemma", "text.lemmas"):
        import simplemma
    try:
        simplemma.lemmatize("a", lang=language)
    except ValueError:
        raise _lacking("lemmas", language) from None
    return lambda word: simplemma.lemmatize(word, lang=language)


def main_text(page: str) -> str:
    """That of a web page, without its menus and comments. A text that is no page stays as it is."""
    if "</" not in page:
        return page
    with needs("trafilatura", "Reading web pages"):
        import trafilatura
    return trafilatura.extract(page, include_comments=False) or trafilatura.html2txt(f"<html>{page}</html>")


def _lacking(setting: str, language: str) -> SettingsError:
    return SettingsError(f"Setting text.{setting} does not know the language {language!r}. Leave it out.")

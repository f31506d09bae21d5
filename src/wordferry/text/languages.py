"""Recognise and compare language labels.

A label is any string that the user likes. Nothing here rejects one: an unknown label just has no base language.
"""

import re
import unicodedata
from functools import lru_cache
from pathlib import Path

# Names that head columns and files. langcodes knows none without a further large package, and this table also spares
# its import for the usual codes.
_NAMES = """
af afrikaans, am amharic አማርኛ, ar arabic العربية, as assamese অসমীয়া, az azerbaijani, be belarusian,
bg bulgarian български, bho bhojpuri भोजपुरी,
bn bengali bangla বাংলা, ca catalan català, ceb cebuano, cs czech čeština, cy welsh cymraeg, da danish dansk,
de german deutsch allemand alemán tedesco, el greek ελληνικά, en english englisch anglais inglés inglese inglês engels
अंग्रेज़ी अंग्रेजी अँग्रेज़ी अँग्रेजी इंग्रजी इंग्लिश,
eo esperanto, es spanish español spanisch espagnol, et estonian, eu basque, fa persian farsi فارسی, fi finnish suomi,
fil filipino tagalog, fr french français francais französisch francés francese, ga irish, gl galician,
gu gujarati ગુજરાતી, ha hausa, he hebrew עברית, hi hindi हिन्दी हिंदी, hr croatian, hu hungarian magyar,
hy armenian հայերեն, id indonesian, ig igbo, is icelandic, it italian italiano italienisch italien, ja japanese 日本語,
ka georgian ქართული, kab kabyle, kk kazakh, km khmer ខ្មែរ, kn kannada ಕನ್ನಡ, ko korean 한국어, la latin, lt lithuanian,
lv latvian, mai maithili मैथिली, mk macedonian, ml malayalam മലയാളം, mn mongolian, mr marathi मराठी, ms malay,
mt maltese, my burmese မြန်မာ, ne nepali नेपाली, nl dutch nederlands, no norwegian norsk,
or odia oriya ଓଡ଼ିଆ, pa punjabi ਪੰਜਾਬੀ, pl polish polski, ps pashto, pt portuguese português, ro romanian română,
ru russian русский russisch, sa sanskrit, si sinhala සිංහල, sk slovak, sl slovenian, so somali, sq albanian,
sr serbian српски, sv swedish svenska, sw swahili, ta tamil தமிழ், te telugu తెలుగు, th thai ไทย, tr turkish türkçe,
uk ukrainian українська, ur urdu اردو, uz uzbek, vi vietnamese, xh xhosa, yo yoruba, yue cantonese,
zh chinese mandarin 中文, zu zulu
"""
_CODES = {name: code for code, *names in map(str.split, _NAMES.split(",")) for name in (code, *names)}
NAMED = frozenset(_CODES.values())
_TAG = re.compile(r"([A-Za-z]{2,3})(?:[-_][A-Za-z]{4})?(?:[-_](?:[A-Za-z]{2}|\d{3}))?")
_VARIETY = re.compile(r" ?\([^()]*\)$")  # Chinese (Simplified)
_SCRIPTS = {"arab", "beng", "cyrl", "deva", "hans", "hant", "jpan", "hang", "latn", "thai"}
# Valid codes that nearly always mean something else in a file name or a header.
_FALSE_FRIENDS = {"src", "in", "to", "bak", "run", "per", "div", "ori", "old"}
_ENGLISH_WORDS = {"am", "as", "be", "he", "id", "is", "it", "my", "no", "or", "so"}
_FORMAT_SUFFIXES = re.compile(r"(\.(gz|bz2|xz|zip|txt|text|tok|detok|bpe|tc|lc|norm|clean|raw))+$", re.IGNORECASE)


@lru_cache(maxsize=1024)
def base_language(label: str | None) -> str | None:
    """Return the shortest code of a label's language (`zho-CN` and `Chinese` give `zh`), or None if it is unknown.

    The whole label must be a language tag or a name, so `my own label` is not Burmese.
    """
    tag = _VARIETY.sub("", (label or "").strip().lower()).replace("_", "-")
    if tag in _CODES:
        return _CODES[tag]
    code, *subtags = tag.split("-")
    if code in _CODES and _TAG.fullmatch(tag) and all(len(subtag) < 4 or subtag in _SCRIPTS for subtag in subtags):
        return _CODES[code]
    if not re.fullmatch("[a-z]{2,3}(-[a-z0-9]{1,8}){0,8}", tag):
        return None
    import langcodes

    # langcodes takes any three letters for a dialect, as in `my-own`.
    if not langcodes.tag_is_valid(tag) or langcodes.Language.get(tag).extlangs:
        return None
    return _CODES.get(code) or langcodes.Language.get(code).prefer_macrolanguage().language


def same_language(a: str | None, b: str | None) -> bool:
    """Tell whether two labels name one language, whatever its region or script. A missing label matches nothing."""
    if not a or not b:
        return False
    return a.casefold() == b.casefold() or (base_language(a) or a) == (base_language(b) or b)


def language_label(word: str) -> str | None:
    """Return the label for a word that surely names a language: a code as it is written, or the code of a name.

    Stricter than `base_language`, because most three-letter words (`dev`, `ref`, `val`) are the code of some language.
    """
    if code := _CODES.get(unicodedata.normalize("NFC", word.lower())):
        return code
    tag = _TAG.fullmatch(word)
    if not tag or tag[1].lower() in _FALSE_FRIENDS:
        return None
    for subtag in re.split("[-_]", word)[1:]:
        is_second_language = subtag in _CODES and not same_language(subtag, tag[1])  # en-de, unlike en-DE or de-de
        if is_second_language or (len(subtag) == 4 and subtag.lower() not in _SCRIPTS):
            return None
    base = base_language(word)
    return tag[1].lower() + word[tag.end(1) :] if base and (len(base) == 2 or base in _CODES) else None


def language_of_file(path: str | Path) -> str | None:
    """Return the language that ends the name of a one-language file: `train.de.gz`, `ref.zho-CN.txt`, `dev_fr.txt`."""
    name = _FORMAT_SUFFIXES.sub("", Path(path).name)
    last = name.rpartition(".")[2]
    if label := language_label(last):
        return label
    *before, ending = re.split("[-_]", last)
    if before and ending not in _ENGLISH_WORDS and not language_label(before[-1]) and before[-1] != "to":
        return _CODES.get(ending.lower())
    return None


def languages_of_table(path: str | Path) -> tuple[str, str] | None:
    """Return the two languages that a name such as `pairs.en-fr.tsv` or `eng_to_fra.txt` gives, in its order."""
    name = Path(path).name
    for first, second in re.findall(r"(?<![^\W\d_])(?=([^\W\d_]+)(?:[-_]to[-_]|[-_2])([^\W\d_]+))", name):
        is_region = second.isupper() and not first.isupper()  # fr-CA
        a, b = language_label(first), language_label(second)
        if a and b and not is_region and first != "my" and not {first, second} <= _ENGLISH_WORDS:
            return None if same_language(a, b) else (a, b)
    return None

"""Answer the requests that translate or detect."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote

from starlette.requests import Request

from wordferry import documents
from wordferry.core.errors import InputError
from wordferry.server import schemas
from wordferry.server.access import Keys
from wordferry.server.catalogue import Catalogue
from wordferry.server.detection import NOTHING, Detector, Guess
from wordferry.server.intake import Intake
from wordferry.server.lanes import SHORT, Lanes
from wordferry.server.limits import Limits, Refusal
from wordferry.server.metrics import Metrics
from wordferry.server.notes import as_field
from wordferry.server.orders import Order, Reply
from wordferry.server.store import Store
from wordferry.server.uploads import Languages, checked_name, translate_upload
from wordferry.text.compression import is_packed

_TERMS_PER_CHARACTER = 10  # that take as long
_PACKING = 4  # about how much smaller a DOCX or XLSX is than its text
_GROWTH = 2  # times the limit of a file: the most characters that a glossary may make of a text
_WARM_UP = ["Hello", "Hello <b>there</b>, 7391 {name} at https://example.org. Yes."]


class Service:
    def __init__(
        self,
        catalogue: Catalogue,
        lanes: Lanes,
        store: Store,
        keys: Keys,
        limits: Limits,
        beam: int | None,
        url: str | None,
    ) -> None:
        self.catalogue, self.store, self.keys, self.limits = catalogue, store, keys, limits
        self.lanes, self.metrics, self._beam, self._url = lanes, Metrics(lanes), beam, url
        self.intake, self._detector = Intake(limits), Detector(catalogue.targets)

    def warm_up(self) -> None:
        """Compile every kernel now, so that no request waits for that."""
        for leg in self.catalogue.first_legs:
            Order((leg,), self._beam, confidence=True, alignment=True)(_WARM_UP)
            Order((leg,), self._beam)(_WARM_UP[:1])

    async def translate(self, request: Request) -> Reply:
        async with self.intake.parameters(request) as given:
            asked = self.checked(schemas.Translating, request, given)
            texts, size = self._texts(asked)
            is_html = asked.format == "html"
            if is_html and (asked.confidence or asked.alignment):
                raise Refusal("confidence and alignment serve the format `text`. Leave them out.")
            order, guess = self.order(asked, partial(self._detector.telling, texts, is_html), size, is_html)
            alternatives = min(max(asked.alternatives, 0), schemas.MOST_ALTERNATIVES)
            order = Order(
                order.route, order.beam, order.terms, is_html, alternatives, asked.confidence, asked.alignment
            )
            cost = size + len(texts) + len(order.terms) // _TERMS_PER_CHARACTER
            work = partial(self._each_from_its_own, order, guess, asked.target) if guess and len(texts) > 1 else order
            try:
                replies = await self.lanes.lane_for(cost).run(work, texts, cost, request.receive)
            except InputError as error:
                raise Refusal(str(error)) from None
        self.metrics.characters.inc(size)
        if guess and work is order:
            replies[0]["detectedLanguage"] = guess._asdict()
        return replies[0] if isinstance(asked.q, str) else {key: [x[key] for x in replies] for key in replies[0]}

    def _each_from_its_own(self, order: Order, usual: Guess, target: str, texts: list[str]) -> list[Reply]:
        """A list may mix languages. One that cannot be translated comes back as it is, and does not fail the rest."""
        guesses = [usual if usual is NOTHING else self._detector.source_among(x, usual, order.is_html) for x in texts]
        target, replies = self.catalogue.code("target", target), {}
        for code in {guess.language for guess in guesses}:
            has_way = usual is not NOTHING and target in self.catalogue.targets.get(code, ())
            some = [text for text, guess in zip(texts, guesses, strict=True) if guess.language == code]
            replies[code] = iter(replace(order, route=self.catalogue.route(code, target) if has_way else ())(some))
        return [next(replies[guess.language]) | {"detectedLanguage": guess._asdict()} for guess in guesses]

    async def detect(self, request: Request) -> list[Reply]:
        async with self.intake.parameters(request) as given:
            texts, _ = self._texts(asked := self.checked(schemas.Detecting, request, given))
            return [guess._asdict() for guess in self._detector.guesses(texts)[: 3 if isinstance(asked.q, str) else 1]]

    async def translate_file(self, request: Request) -> Reply:
        async with self.intake.parameters(request, has_file=True) as given:
            asked = self.checked(schemas.TranslatingFile, request, given)
            name, target = checked_name(asked.file, self.limits), self.catalogue.code("target", asked.target)
            reading = documents.Request(None, target, asked.encoding, asked.columns)
            sources = [code for code, targets in self.catalogue.targets.items() if target in targets]
            size = SHORT + len(content := asked.file.content) * (_PACKING if is_packed(content) else 1)

            languages = Languages(sources, lambda texts: self.order(asked, texts, size)[0], self._detector.is_in)
            notes: list[str] = []

            def work(_: object) -> list[str]:
                result = translate_upload(name, content, reading, languages, self.limits, notes)
                return [self.store.put(f"{name.stem}_{quote(target, safe='')}{name.suffix}", result)]

            (secret,) = await self.lanes.lane_for(size + 1).run(work, [None], size, request.receive)
        address = f"{(self._url or str(request.base_url)).rstrip('/')}/download_file/{quote(secret)}"
        return {"translatedFileUrl": address} | as_field(notes)

    def checked(self, kind: type[schemas.Parameters], request: Request, given: dict[str, Any]) -> schemas.Parameters:
        if self.keys:
            self.keys.check(given.get("api_key"), request.headers.get("authorization", ""))
        asked = schemas.checked(kind, given)
        given.clear()  # what is not a parameter could take far more memory than its bytes
        return asked

    def _texts(self, asked: schemas.Detecting) -> tuple[list[str], int]:
        texts = [asked.q] if isinstance(asked.q, str) else asked.q
        if len(texts) > self.limits.texts:
            raise Refusal(f"q: has {len(texts):,} texts, and the limit is {self.limits.texts:,}. Split the list.")
        if (size := sum(map(len, texts))) > self.limits.characters:
            raise Refusal(f"q: has {size:,} characters, and the limit is {self.limits.characters:,}. Split it.")
        return texts, size

    def order(
        self, asked: schemas.Direction, texts: Callable[[], Iterable[str]], size: int, is_html: bool = False
    ) -> tuple[Order, Guess | None]:
        terms = tuple(asked.glossary.items())
        if terms and sum(len(a) + len(b or "") for a, b in terms) > self.limits.characters:
            raise Refusal(f"glossary: has over {self.limits.characters:,} characters. Send only the terms that occur.")
        if (
            terms
            and size * max(len(b or "") / (len(a.strip()) + 1) for a, b in terms) > _GROWTH * self.limits.file_bytes
        ):
            raise Refusal("glossary: a translation is so much longer than its term that the text could grow too large.")
        if asked.source.lower() != "auto":
            return Order(self.catalogue.route(asked.source, asked.target), self._beam, terms), None
        target = self.catalogue.code("target", asked.target)
        if not (guess := self._detector.source(texts(), target, is_html)):
            return Order((), self._beam, terms), NOTHING
        if target not in (guess.language, *self.catalogue.targets[guess.language]):
            raise Refusal(
                f"source: the text seems to be in {guess.language!r}, which no model here translates into {target!r}."
            )
        return Order(self.catalogue.route(guess.language, asked.target), self._beam, terms), guess

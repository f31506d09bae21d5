"""Excel workbooks. The XML of the chosen sheets is edited, and every other part of the archive is copied."""

import posixpath
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from wordferry.core.errors import InputError, WordferryWarning
from wordferry.corpus.headers import read_heading
from wordferry.documents.columns import Plan, find_header, plan_table
from wordferry.documents.document import Request
from wordferry.documents.prose import is_prose
from wordferry.documents.xlsx_sheet import Sheet
from wordferry.documents.xlsx_text import Text
from wordferry.text.languages import same_language
from wordferry.text.office import Package
from wordferry.text.segments import Segment, plain_text
from wordferry.text.xml import Element, local_name, parse_xml, write_xml


def read(path: Path, request: Request) -> "Workbook":
    return Workbook(Package(path, "XLSX workbook"), request, str(path))


class Workbook:
    def __init__(self, package: Package, request: Request, name: str) -> None:
        self._package, self._name = package, name
        self._plans = self._choose(self._sheets(), request)
        self._cells = [
            (sheet, row, column, to, text, is_prose(plain_text(text.segment)))
            for sheet, plan in self._plans
            for row, column, to in plan.cells
            if (text := sheet.text(row, column))
        ]
        self.segments = [list(text.segment) for *_, text, is_message in self._cells if is_message]

    def render(self, translations: Sequence[Segment]) -> bytes:
        new = iter(translations)
        for sheet, row, column, to, text, is_message in self._cells:
            segment = next(new) if is_message else text.segment
            if column != to or segment != text.segment:
                sheet.write(row, to, text, segment, like=column)
        for sheet, plan in self._plans:
            for column, heading in plan.headings.items():
                sheet.write(plan.start - 1, column, Text([], {}, None), [heading], like=column - 1)
        return self._package.with_parts({x.part: write_xml(x.root) for x, _ in self._plans if x.is_changed})

    def _choose(self, sheets: list[Sheet], request: Request) -> list[tuple[Sheet, Plan]]:
        """The sheet that `--columns SHEET!COLUMN` names, or else every visible one that has the columns."""
        title, _, columns = (request.columns or "").rpartition("!")
        for sheet in sheets:
            if sheet.title.casefold() == title.strip(" '").casefold():
                return [(sheet, self._plan_sheet(sheet, replace(request, columns=columns or None)))]
        visible = [sheet for sheet in sheets if sheet.is_visible]
        longest, errors = sorted(visible, key=lambda sheet: -len(sheet.rows)), []
        # Unasked, a cover with one column must not stand in for a table that is unclear.
        for main in longest if request.columns else longest[:1]:
            try:
                first = self._plan_sheet(main, request)
            except InputError as error:
                errors.append(error)
                continue
            plans = [(x, first if x is main else self._plan_like(x, first, request)) for x in visible]
            if others := [repr(sheet.title) for sheet, plan in plans if sheet.rows and not plan]:
                message = (
                    f"{self._name}: translated {', '.join(repr(sheet.title) for sheet, plan in plans if plan)} and not "
                    f"{', '.join(others)}, whose columns differ. Choose a sheet with --columns 'SHEET!COLUMN'."
                )
                warnings.warn(message, WordferryWarning, stacklevel=2)
            return [(sheet, plan) for sheet, plan in plans if plan]
        raise errors[0] if errors else self._package.unreadable("it has no visible sheet")

    def _plan_like(self, sheet: Sheet, first: Plan, request: Request) -> Plan | None:
        """The headings must agree, or name the source language: column B of another sheet may hold anything."""
        if bool(find_header(sheet.rows, request)[1]) != first.has_header:
            return None
        try:
            plan = self._plan_sheet(sheet, request)
        except InputError:
            return None
        is_source = all(
            same_language(x.language, request.source) or x.role == "source" for x in map(read_heading, plan.names)
        )
        return plan if plan.names and (plan.names == first.names or is_source) else None

    def _plan_sheet(self, sheet: Sheet, request: Request) -> Plan:
        return plan_table(sheet.rows, request, f"{self._name}, sheet {sheet.title!r}")

    def _sheets(self) -> list[Sheet]:
        book = next((part for kind, part in self._links("").values() if kind == "officeDocument"), "xl/workbook.xml")
        links = self._links(book)
        strings = [
            item
            for kind, part in links.values()
            if kind == "sharedStrings"
            for item in self._xml(part).findall("{*}si")
        ]
        if local_name(root := self._xml(book)) != "workbook":
            raise self._package.unreadable("it is another kind of Office file")
        sheets = []
        for entry in root.iterfind("{*}sheets/{*}sheet"):
            link = next((value for key, value in entry.items() if key.endswith("}id")), "")
            kind, part = links.get(link, ("", ""))
            if kind == "worksheet":
                links.pop(link)  # A part that is listed again and again is read once.
                title, is_visible = entry.get("name", ""), entry.get("state", "visible") == "visible"
                try:
                    sheets.append(Sheet(self._xml(part), strings, part, title, is_visible))
                except (ValueError, IndexError) as error:
                    raise self._package.unreadable(f"sheet {title!r}: {error}") from None
        return sheets

    def _links(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the name of each part that a part refers to, by id. One id for each."""
        folder, name = posixpath.split(part)
        ids = {}
        for link in self._xml(posixpath.join(folder, "_rels", f"{name}.rels")).iterfind("{*}Relationship"):
            target = posixpath.normpath(posixpath.join("/", folder, link.get("Target", ""))).lstrip("/")
            known = target if target in self._package.names else unquote(target)
            ids[posixpath.basename(link.get("Type", "")), known] = link.get("Id", "")
        return {id: link for link, id in ids.items()}

    def _xml(self, part: str) -> Element:
        return parse_xml(self._package.read(part), f"{self._name}, {part}")

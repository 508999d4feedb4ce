"""Reads photos from a multipart body: within a limit, and in memory.

FastAPI's own form handling reads the body before it checks the token, and writes large files to disk.
"""

from typing import Any

from fastapi import HTTPException, Request
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

MAX_PARTS = 20


async def read(request: Request, field: str, *others: str, several: bool = False) -> list[bytes]:
    """The one file of each field, in order; or with `several`, all their files."""
    parts = await _parts(request)
    files = []
    for name in (field, *others):
        found = [b"".join(chunks) for part, chunks in parts if part == name.encode()]
        if not found or (len(found) > 1 and not several):
            raise HTTPException(422, f"the field '{name}' must hold a photo, and holds {len(found)}")
        files += found
    if len(files) < len(parts):  # an error rate sent as a field would leave the default in force
        takes = " and ".join(f"'{name}'" for name in (field, *others))
        raise HTTPException(422, f"the form may hold only {takes}; settings go in the query")
    return files


def described(*fields: str, several: bool = False) -> dict[str, Any]:
    """What `read` expects, for OpenAPI."""
    file = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
    each = {"type": "array", "items": file, "minItems": 1, "maxItems": MAX_PARTS} if several else file
    properties = dict.fromkeys(fields, each)
    schema = {"type": "object", "properties": properties, "required": fields, "additionalProperties": False}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}


async def _parts(request: Request) -> list[tuple[bytes, list[bytes]]]:
    limit: int = request.app.state.max_upload
    _check_size(int(request.headers.get("content-length", 0)), limit)
    form, received = _Form(), 0
    try:
        kind, options = parse_options_header(request.headers.get("content-type"))
        if kind.lower() != b"multipart/form-data" or b"boundary" not in options:
            raise HTTPException(422, "the body must be multipart/form-data, as curl -F sends it")
        parser = form.parser(options[b"boundary"])
        async for chunk in request.stream():
            received += len(chunk)
            _check_size(received, limit)
            parser.write(chunk)
    except FormParserError as error:
        raise HTTPException(422, "the multipart body is malformed") from error
    if not form.complete:
        raise HTTPException(422, "the multipart body is cut off")
    return form.parts


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise HTTPException(413, f"the upload is over the limit of {limit / 1e6:g} MB")


class _Form:
    """Gathers what the parser reports into (field name, chunks of content)."""

    def __init__(self) -> None:
        self.parts: list[tuple[bytes, list[bytes]]] = []
        self.complete = False
        self._header = self._value = self._field = b""

    def parser(self, boundary: bytes) -> MultipartParser:
        return MultipartParser(
            boundary,
            {
                "on_header_field": self._on_header,
                "on_header_value": self._on_value,
                "on_header_end": self._on_header_end,
                "on_headers_finished": self._on_part,
                "on_part_data": self._on_content,
                "on_end": self._on_end,
            },
        )

    def _on_header(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def _on_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]

    def _on_header_end(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._field = parse_options_header(self._value)[1].get(b"name", b"")
        self._header = self._value = b""

    def _on_part(self) -> None:
        if len(self.parts) == MAX_PARTS:
            raise HTTPException(413, f"the upload is over the limit of {MAX_PARTS} files")
        self.parts.append((self._field, []))
        self._field = b""

    def _on_content(self, data: bytes, start: int, end: int) -> None:
        self.parts[-1][1].append(data[start:end])

    def _on_end(self) -> None:
        self.complete = True

"""Makes the forms in which a value can be shown, by IPython's `_repr_*_` protocol."""
from __future__ import annotations

import binascii
import json
import sys
from typing import Any, Callable, Union

from . import figures

Bundle = dict[str, Union[str, bytes]]

REPR_METHODS = {
    "_repr_html_": "text/html",
    "_repr_markdown_": "text/markdown",
    "_repr_latex_": "text/latex",
    "_repr_svg_": "image/svg+xml",
    "_repr_png_": "image/png",
    "_repr_jpeg_": "image/jpeg",
    "_repr_pdf_": "application/pdf",
    "_repr_json_": "application/json",
    "_repr_javascript_": "application/javascript",
}


def method_of(value: object, name: str) -> Callable[..., Any] | None:
    """Asks the class, since a mock or a proxy claims to have every attribute, and a class has its instances'."""
    method = getattr(value, name, None) if hasattr(type(value), name) else None
    return method if callable(method) else None


def attempt(method: Callable[..., Any] | None, *args: object, **options: object) -> Any:
    """One form that fails does not fail the cell, nor the other forms."""
    try:
        data = method(*args, **options) if method else None
    except NotImplementedError:
        return None
    except Exception as error:
        print(f"{getattr(method, '__qualname__', 'A display')} failed: {error!r}", file=sys.stderr)
        return None
    # A method may give its data with metadata.
    return data[0] if isinstance(data, tuple) and len(data) == 2 else data


def as_text_or_bytes(mime: str, data: object) -> str | bytes:
    if isinstance(data, (bytes, bytearray, memoryview)):
        return bytes(data)
    if not isinstance(data, str):
        return json.dumps(data, default=str)
    if mime == "image/svg+xml":
        return data.encode()
    # In a notebook's file binary data is base64, and some libraries give it so.
    return binascii.a2b_base64(data) if mime.startswith("image/") or mime == "application/pdf" else data


def normalized(forms: dict[str, Any]) -> Bundle:
    return {str(mime): as_text_or_bytes(mime, data) for mime, data in forms.items() if data is not None}


def bundle_of(value: object) -> Bundle | None:
    """None if the value has shown itself."""
    show_itself = method_of(value, "_ipython_display_")
    if show_itself and not method_of(value, "_repr_mimebundle_"):
        show_itself()
        return None
    forms = dict(attempt(method_of(value, "_repr_mimebundle_"), include=None, exclude=None) or {})
    if figures.is_figure(value):
        forms["image/png"] = figures.render(value)
    for name, mime in REPR_METHODS.items():
        if mime not in forms:
            forms[mime] = attempt(method_of(value, name))
    return normalized({"text/plain": forms.pop("text/plain", None) or attempt(repr, value), **forms})

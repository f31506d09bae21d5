"""Write a picture as SVG or PNG."""

from pathlib import Path

from wordferry.core.errors import SettingsError
from wordferry.core.extras import needs
from wordferry.core.files import new_file


def check_picture(path: Path) -> None:
    """Refuse a kind of picture that cannot be written."""
    if path.suffix.lower() == ".png":
        with needs("resvg_py", "A PNG"):
            import resvg_py  # noqa: F401
    elif path.suffix.lower() != ".svg":
        raise SettingsError(f"{path}: cannot tell which kind of picture to write. End the name in .svg or .png.")


def save_picture(picture: str, path: Path) -> None:
    """A PNG is drawn with the fonts of this machine."""
    check_picture(path)
    if path.suffix.lower() == ".png":
        from resvg_py import svg_to_bytes

        content = svg_to_bytes(svg_string=picture, zoom=2)
    else:
        content = picture.encode()
    with new_file(path) as stream:
        stream.write(content)

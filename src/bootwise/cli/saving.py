"""Files that a command writes: checked before any work, and written whole or not at all."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bootwise.messages import unknown

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def check_picture(path: Path | None, source: str) -> None:
    """Refuse before any work a picture that could not be saved."""
    if path is None:
        return
    if path.suffix.lower() not in _PICTURES:
        raise ValueError(unknown("picture type", path.suffix, _PICTURES))
    check_target(path, source, "picture", "--plot")


def check_target(path: Path, source: str, noun: str, option: str) -> None:
    if not path.parent.is_dir():
        raise ValueError(f"There is no folder {str(path.parent)!r} for the {noun}.")
    if path.resolve() == Path(source).resolve():
        raise ValueError(f"The {noun} would overwrite its input. Give {option} another name.")


def save_picture(path: Path, draw: Callable[[], "Axes"]) -> None:
    import matplotlib

    matplotlib.use("agg")
    image = io.BytesIO()
    figure: Any = draw().figure
    figure.savefig(image, format=path.suffix[1:].lower(), dpi=150)
    write_whole(path, image.getvalue())


def write_whole(path: Path, content: bytes) -> None:
    target = path.resolve()
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(target)
    except OSError as error:
        raise ValueError(f"Cannot write {str(path)!r}: {error.strerror}.") from None
    finally:
        if partial.exists():
            partial.unlink()

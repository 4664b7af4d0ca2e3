"""The one function that writes output files, and the check that precedes it."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Content = str | bytes | Iterable[bytes]


def _identify_file(path: Path) -> object:
    """Return a key that is equal for all paths to the same file."""
    if not path.exists():
        return os.path.realpath(path)
    status = path.stat()
    return (status.st_dev, status.st_ino) if path.is_file() else object()  # a device may take several outputs


def check_output_paths(outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Raise ValueError if an output cannot be written, or is an input or another output, even by a link."""
    input_paths, output_keys = {_identify_file(path): path for path in inputs}, set()
    for output in outputs:
        key = _identify_file(output)
        directory = Path(os.path.realpath(output)).parent
        if output.is_dir():
            raise ValueError(f"cannot write {output}: it is a directory")
        if not output.exists() and not directory.is_dir():
            raise ValueError(f"cannot write {output}: the directory {directory} does not exist")
        if replaced := input_paths.get(key):
            raise ValueError(f"cannot write {output}: it would replace the input file {replaced}")
        if key in output_keys:
            raise ValueError(f"cannot write {output}: the same file is named for two outputs")
        output_keys.add(key)


def write_files(files: Iterable[tuple[str | os.PathLike[str], Content]]) -> None:
    """Write (path, content) pairs atomically: no path changes until every file has been written in full.

    Text is encoded as UTF-8. A symbolic link is followed, and an existing file keeps its permissions.
    """
    targets: dict[Path, Path] = {}
    try:
        for name, content in files:
            path = Path(name)
            if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
                _write_content(path, content, path)
                continue
            target = Path(os.path.realpath(path))
            if target.exists() and not os.access(target, os.W_OK):
                raise PermissionError(f"cannot write {path}: the file is read-only")
            temporary = target.with_name(f".{secrets.token_hex(8)}.tmp")
            targets[temporary] = target
            _write_content(temporary, content, path)
            if target.exists():
                shutil.copymode(target, temporary)
        # Ctrl-C interrupts the main thread only, so it cannot stop the renaming halfway.
        with ThreadPoolExecutor(1) as pool:
            pool.submit(lambda: [temporary.replace(target) for temporary, target in targets.items()]).result()
    finally:
        for temporary in targets:
            temporary.unlink(missing_ok=True)


def _write_content(path: Path, content: Content, reported_path: Path) -> None:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    try:
        with path.open("wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
    except OSError as error:
        raise type(error)(error.errno, f"cannot write {reported_path}: {error.strerror}") from None

"""A run on disk. docs/saving.md describes the format."""

import hashlib
import json
import os
import secrets
import shutil
import time
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from explore_nav.errors import InputError
from explore_nav.maps.files import load_map, save_map
from explore_nav.parameters import Parameters
from explore_nav.planning.flight_record import Decision
from explore_nav.planning.learned import Learned
from explore_nav.planning.records import Records, plain_parameters, with_stored

FORMAT = 2
INDEX, ARRAYS = "run.json", "arrays.npz"
FILES = ("map.yaml", "map.pgm", ARRAYS)
SAVE_PATTERN = "save-[0-9][0-9][0-9][0-9][0-9][0-9]"
MAX_UNPACKED_BYTES = 1_000_000_000


class Save(NamedTuple):
    learned: Learned
    parameters: Parameters
    decisions: list[Decision]
    states: Mapping[str, np.ndarray]  # for other tools: we cut ours from the map and what was learned


def new_run_folder(root: Path) -> Path:
    root.mkdir(parents=True, exist_ok=True)
    run = root / f"{time.strftime('run-%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
    run.mkdir()  # fails, and so replaces nothing, if the name is taken
    return run


def write_save(run: Path, save: Save) -> Path:
    """Add a save to a run's folder, whole or not at all. Only then are the run's earlier saves removed."""
    earlier = sorted(run.glob(SAVE_PATTERN))
    folder = run / f"save-{int(earlier[-1].name[-6:]) + 1 if earlier else 1:06d}"
    partial = folder.with_name(f".{folder.name}.partial")
    try:
        _write_files(partial, save)
        _flush([*partial.iterdir(), partial])
        partial.rename(folder)
        _flush([run])
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    for old in earlier:
        shutil.rmtree(old, ignore_errors=True)
    return folder


def find_save(path: Path) -> Path:
    """The newest save at a path that is a save, a run's folder, or a folder of runs."""
    if path.name in (INDEX, *FILES) and path.parent.match(SAVE_PATTERN):
        return path.parent
    if (path / INDEX).exists() or path.match(SAVE_PATTERN):
        return path
    found = [*path.glob(SAVE_PATTERN), *path.glob(f"*/{SAVE_PATTERN}")]
    if not found:
        raise InputError(f"{path} holds no saved run")
    return max(found, key=lambda save: (save.stat().st_mtime, save))


def read_save(path: Path) -> Save:
    """Raises InputError if it is damaged or from a newer release."""
    folder = find_save(path)
    try:
        index = json.loads((folder / INDEX).read_bytes())
        if index["format"] not in range(1, FORMAT + 1):
            raise InputError(
                f"it has format {index['format']}, and this release reads 1 to {FORMAT}: upgrade explore_nav"
            )
        if index.pop("checksum") != _checksum(folder, index):
            raise InputError("it is damaged: a file was cut short or changed")
        return _read_files(folder, index)
    except (InputError, OSError) as error:
        raise InputError(f"cannot read the save {folder}: {error}") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read the save {folder}: it is damaged: {INDEX} makes no sense") from error


def _write_files(folder: Path, save: Save) -> None:
    learned = save.learned._asdict()
    save_map(learned.pop("map"), folder / "map.yaml")
    records = Records(save.parameters, {})
    index = {
        "format": FORMAT,
        "parameters": plain_parameters(save.parameters),
        "learned": records.pack(learned),
        "states": records.pack(save.states),
        "decisions": [records.pack(one._asdict(), f"{number}.") for number, one in enumerate(save.decisions)],
    }
    np.savez_compressed(folder / ARRAYS, **records.arrays)
    index = json.loads(json.dumps(index))
    index["checksum"] = _checksum(folder, index)
    lines = (f"{json.dumps(name)}: {json.dumps(part)}" for name, part in index.items())
    (folder / INDEX).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def _read_files(folder: Path, index: dict[str, Any]) -> Save:
    parameters = with_stored(Parameters(), index["parameters"])
    records = Records(parameters, _read_arrays(folder / ARRAYS))
    return Save(
        Learned(load_map(folder / "map.yaml"), **records.unpack(index["learned"])),
        parameters,
        [Decision(**records.unpack(entries)) for entries in index["decisions"]],
        records.unpack(index["states"]),
    )


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path.name} unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")
    with np.load(path, allow_pickle=False) as arrays:
        return dict(arrays)


def _checksum(folder: Path, index: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(index, sort_keys=True).encode())
    for name in FILES:
        digest.update((folder / name).read_bytes())
    return digest.hexdigest()


def _flush(paths: Iterable[Path]) -> None:
    """Robots lose power, and a rename must not reach the disk before the data."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

"""The per-user model cache. A folder appears under its final name only once it is complete."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from voicelab.modelserver import catalog
from voicelab.modelserver.errors import ModelUnavailable

CACHE_VARIABLE = "VOICELAB_MODEL_CACHE"


@dataclass(frozen=True)
class Recipe:
    """How the files of a repository become a folder that the server can load."""

    kept: tuple[str, ...]
    converter: str | None = None
    # Raised whenever the converter's output changes, so that older folders are not loaded.
    version: int = 1

    @property
    def downloads(self) -> tuple[str, ...]:
        return (*self.kept, "model.safetensors") if self.converter else self.kept


RECIPES = {
    "chat": Recipe(("config.json", "tokenizer.json"), "llama", version=2),
    "transcription": Recipe(("tokenizer.json", "config.json", "generation_config.json"), "whisper", version=2),
    "embedding": Recipe(("tokenizer.json", "onnx/model_quantized.onnx")),
    "rerank": Recipe(("config.json", "tokenizer.json"), "bert"),
}


def cache_folder() -> Path:
    chosen = os.environ.get(CACHE_VARIABLE)
    return Path(chosen).expanduser() if chosen else user_cache_path("voicelab") / "models"


def ensure_models() -> None:
    """Fetch what a call needs and every reranker on offer. Touches no network once they are cached."""
    for name in dict.fromkeys([*catalog.DEFAULT_MODELS.values(), *catalog.names_for("rerank")]):
        if catalog.MODELS[name].role != "speech":
            ensure_model(name)
    for voice in catalog.PRELOADED_VOICES:
        ensure_voice(voice)
    ensure_segmenter()


def ensure_model(name: str) -> Path:
    """The folder of a model in the catalog, fetched first if need be."""
    model = catalog.MODELS[name]
    return _ensure(name, model.repository, RECIPES[model.role])


def ensure_voice(name: str) -> Path:
    """The ONNX file of a voice in the catalog; its settings lie beside it."""
    voice = catalog.PIPER_VOICES[name]
    stem = f"{voice.locale}-{name}-{voice.quality}"
    remote = f"{voice.language}/{voice.locale}/{name}/{voice.quality}/{stem}.onnx"
    repository = catalog.MODELS[catalog.DEFAULT_MODELS["speech"]].repository
    return _ensure(stem, repository, Recipe((f"{remote}.json", remote))) / f"{stem}.onnx"


def ensure_segmenter() -> Path:
    """The ONNX file of the model that tells speakers apart."""
    repository = catalog.SEGMENTER_REPOSITORY
    return _ensure(repository.partition("/")[2], repository, Recipe(("onnx/model.onnx",))) / "model.onnx"


def ensure_chooser() -> Path:
    """The folder of the model that answers multiple-choice questions."""
    repository = catalog.CHOOSER_REPOSITORY
    return _ensure(repository.partition("/")[2], repository, Recipe(("config.json", "tokenizer.json"), "t5"))


def _ensure(name: str, repository: str, recipe: Recipe) -> Path:
    folder = cache_folder() / f"{name}-v{recipe.version}"
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with _locked(folder):
            if not folder.is_dir():
                _build(folder, name, repository, recipe)
    except OSError as error:
        raise ModelUnavailable(
            f"Could not store {name} in {folder.parent}: {error}. "
            f"Free some space there, or set {CACHE_VARIABLE} to a folder that you can write to."
        ) from error
    return folder


def _locked(folder: Path) -> FileLock:
    lock = FileLock(f"{folder}.lock")
    try:
        with lock.acquire(blocking=False):
            pass
    except Timeout:
        _say(f"Waiting for another process that is fetching {folder.name}")
    return lock


def _build(folder: Path, name: str, repository: str, recipe: Recipe) -> None:
    # Downloads outlive a failure, so that the next attempt fetches only what is missing.
    downloads, building = Path(f"{folder}.download"), Path(f"{folder}.building")
    _say(f"Downloading {name} from {repository}")
    for file in recipe.downloads:
        _download(repository, file, downloads)
    shutil.rmtree(building, ignore_errors=True)
    building.mkdir()
    try:
        for file in recipe.kept:
            shutil.copyfile(downloads / file, building / Path(file).name)
        if recipe.converter:
            _say(f"Converting {name} (once)")
            _convert(name, recipe.converter, downloads, building)
        building.rename(folder)
    except (OSError, ModelUnavailable):
        shutil.rmtree(building)
        shutil.rmtree(downloads)
        raise
    shutil.rmtree(downloads)


def _download(repository: str, file: str, folder: Path) -> None:
    from huggingface_hub import constants, hf_hub_download

    try:
        hf_hub_download(repository, file, local_dir=folder)
    # The hub's client lets through its own errors, its HTTP library's and the file system's.
    except Exception as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ModelUnavailable(
            f"Could not download {file} of {repository} from {constants.ENDPOINT}: {cause}\n"
            "Check the network connection and the free disk space, then try again. "
            "Behind a proxy or mirror, set HTTPS_PROXY or HF_ENDPOINT. "
            f"Without a network, copy {cache_folder()} from a machine that has the models."
        ) from error


def _convert(name: str, converter: str, source: Path, target: Path) -> None:
    """Runs in a process of its own, which gives back all its memory and stalls no running call."""
    command = [sys.executable, "-P", "-m", "voicelab.modelserver.conversion", converter, str(source), str(target)]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode:
        cause = finished.stderr.strip().rpartition("\n")[2] or f"exit status {finished.returncode}"
        raise ModelUnavailable(
            f"Could not convert {name}: {cause}. Check the free memory and disk space, then try again."
        )


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)

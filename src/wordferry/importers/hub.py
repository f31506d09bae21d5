"""Fetch a checkpoint's files from the Hugging Face Hub, each when it is needed, all from one revision."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import HfApi, constants, errors, try_to_load_from_cache

from wordferry.core.errors import ModelError
from wordferry.core.progress import Progress
from wordferry.importers.checkpoint import Checkpoint


def hub_checkpoint(name: str) -> Checkpoint:
    hub = HfApi()
    with _asking(name, "no such model folder, and the Hugging Face Hub cannot be reached"):
        found = hub.model_info(name, timeout=constants.HF_HUB_ETAG_TIMEOUT)

    def fetch(file: str) -> Path:
        if file.endswith((".safetensors", ".bin")):
            Progress().say(f"Fetching {file} of {name}")
        with _asking(name, f"the download of {file} failed"):
            return Path(hub.hf_hub_download(name, file, revision=found.sha))

    licences = [tag.removeprefix("license:") for tag in found.tags or () if tag.startswith("license:")]
    origin = {"origin": name, "revision": found.sha, "licence": ", ".join(licences) or None}
    return Checkpoint(name, {file.rfilename for file in found.siblings or ()}, fetch, origin)


def hub_file(repository: str, file: str, name: str) -> Path:
    """One file of a collection of models. Once it is there, this needs no network."""
    if isinstance(found := try_to_load_from_cache(repository, file), str):
        return Path(found)
    Progress().say(f"Fetching {Path(file).name}")
    with _asking(name, f"cannot be fetched from {repository}, which lists the names"):
        return Path(HfApi().hf_hub_download(repository, file))


@contextmanager
def _asking(name: str, failure: str) -> Iterator[None]:
    try:
        yield
    except errors.GatedRepoError:
        raise ModelError(f"{name}: is gated. Accept its terms on its Hub page, then run `hf auth login`.") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise ModelError(
            f"{name}: no such model folder, and no such model on the Hugging Face Hub. "
            "Check the name; for a private model, run `hf auth login`."
        ) from None
    except PermissionError as error:
        raise ModelError(f"{name}: {error.filename} cannot be written. Set HF_HOME to a folder that can be.") from None
    except Exception as error:  # the client lets through the errors of whichever transport it used
        cause = " ".join(str(error).split()) or type(error).__name__
        raise ModelError(
            f"{name}: {failure} ({cause:.200}). Check the network and the free disk space, and try again."
        ) from None

"""Checkpoints from a model repository."""

import re
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError

from flowdemo.core.checks import SettingError

REPO_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def download(repo: str) -> Path:
    """Only configs and tensors are fetched, into the Hub's cache, which also serves offline."""
    # runs/typo is a mistyped folder, and no reason to ask the Hub about a user called "runs".
    if not REPO_ID.fullmatch(repo) or Path(repo).parent.is_dir():
        raise SettingError(f"There is no checkpoint in {repo}: no such folder exists.")
    try:
        return Path(snapshot_download(repo, allow_patterns=["*config.json", "*.safetensors"]))
    except (HfHubHTTPError, HFValidationError, LocalEntryNotFoundError) as error:
        raise SettingError(
            f"There is no checkpoint in {repo}: it is neither a folder nor a Hub repository that "
            "can be reached. For a private one, run `hf auth login`."
        ) from error

"""Turns this installation into a Space."""

import re
import shutil
import tempfile
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from huggingface_hub import HfApi, errors

from factify.errors import InputError, ModelError
from factify.hub.download import DEFAULT_MODEL
from factify.hub.model_files import pinned_parts
from factify.hub.publish import hub, prepare_repository, upload

PACKAGES = ("factify", "train")
SHIPPED_SUFFIXES = ".py .sql .html .css .js .svg .toml .json .jsonl .md .safetensors .npz".split()
HARDWARE = {"zero-gpu": "zero-a10g", "cpu": "cpu-basic"}
# What the built-in model's encoders are loaded from. Without a list, a Space preloads every format of the weights.
_TEXT_FILES = "config.json,tokenizer.json,model.safetensors"
PRELOADED_FILES = {
    "text": _TEXT_FILES,
    "passage": _TEXT_FILES,
    "image": "config.json,preprocessor_config.json,model.safetensors",
}
# A Space installs these with apt. They read screenshots in Devanagari.
SYSTEM_PACKAGES = "tesseract-ocr\ntesseract-ocr-hin\n"
ENTRY_POINT = 'from factify.ui.app import main\n\nif __name__ == "__main__":\n    main()\n'


@dataclass(frozen=True)
class Deployment:
    """A setting that is None is left as the Space has it."""

    space: str
    public: bool = False
    hardware: str | None = None
    model: str | None = None
    reviewers: str | None = None
    # For the Space itself: it writes the backup and reads a private model.
    space_token: str | None = None
    open_library: bool | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w.-]+/[\w.-]+", self.space):
            raise InputError(f'"{self.space}" is not the name of a Space; use the form USER/SPACE.')
        if self.model and Path(self.model).exists():
            raise InputError("A Space cannot read your folder; run `factify-train push` and give --model the Hub id.")
        if self.reviewers and not re.fullmatch(r"[\w.,\s-]+", self.reviewers):
            raise InputError("--reviewers takes Hugging Face names, separated by commas and with no passwords.")
        if not self.public and self.is_reviewer(self.owner):
            # Only a person can review, so the owner is no organisation.
            self.refuse_locking_out(let_in={self.owner})

    @property
    def owner(self) -> str:
        return self.space.partition("/")[0]

    @property
    def reviewer_names(self) -> list[str]:
        return [name.strip() for name in (self.reviewers or "").split(",") if name.strip()]

    def is_reviewer(self, name: str) -> bool:
        return name.lower() in map(str.lower, self.reviewer_names)

    def refuse_locking_out(self, let_in: set[str]) -> None:
        """A private Space is a 404 to all but its owner, or the members of the organisation that owns it."""
        allowed = {name.lower() for name in let_in}
        if outside := [name for name in self.reviewer_names if name.lower() not in allowed]:
            raise InputError(
                f'{", ".join(outside)} could not open the private Space "{self.space}"; pass --public (anyone can then '
                "check claims, and only the reviewers see Review), or deploy it as ORGANISATION/SPACE to an "
                "organisation that all the reviewers belong to."
            )

    @property
    def bucket(self) -> str:
        return f"{self.space}-backup"

    @property
    def variables(self) -> dict[str, str]:
        backup = f"hf://buckets/{self.bucket}" if self.space_token else None
        library = None if self.open_library is None else str(int(self.open_library))
        values = {"FACTIFY_MODEL": self.model, "FACTIFY_BACKUP": backup, "FACTIFY_OPEN_LIBRARY": library}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def secrets(self) -> dict[str, str]:
        # A public Space shows its variables, and who reviews is nobody else's business.
        values = {"FACTIFY_REVIEWERS": self.reviewers, "HF_TOKEN": self.space_token}
        return {name: value for name, value in values.items() if value is not None}


def deploy(deployment: Deployment, dry_run: bool = False) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        files = assemble(Path(scratch))
        hardware = deployment.hardware or "ZeroGPU if it is new, else its hardware as it is"
        plan = [
            f"Space: {deployment.space} ({'public' if deployment.public else 'private'}; {hardware})",
            f"Files: {len(files)}, {sum(path.stat().st_size for path in files) / 1e6:.1f} MB",
            *(f"Variable: {name}={value}" for name, value in deployment.variables.items()),
            *(f"Secret: {name}" for name in deployment.secrets),
        ]
        if not deployment.space_token:
            plan.append("No backup is set by this run. Real review needs one: add --space-token.")
        if deployment.reviewers and not deployment.public:
            plan.append(f"Only {deployment.owner}, or its members if it is an organisation, can open a private Space.")
        if dry_run:
            return "\n".join([*plan, "Dry run: nothing was sent."])
        _send(deployment, Path(scratch))
    return "\n".join([*plan, f"Deployed: https://huggingface.co/spaces/{deployment.space}"])


def assemble(folder: Path) -> list[Path]:
    """Copies the two packages and writes the four files that a Space starts from. Nothing else is sent."""
    root = Path(__file__).parents[2]
    for package in PACKAGES:
        for path in (root / package).rglob("*"):
            relative = path.relative_to(root)
            if path.suffix in SHIPPED_SUFFIXES and not any(part.startswith(".") for part in relative.parts):
                (folder / relative).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, folder / relative)
    needs = requirements()
    (folder / "requirements.txt").write_text("".join(f"{line}\n" for line in needs))
    (folder / "packages.txt").write_text(SYSTEM_PACKAGES)
    (folder / "app.py").write_text(ENTRY_POINT)
    (folder / "README.md").write_text(
        f"{space_header()}\nChecks a claim and its picture against a source that you trust.\n", "utf-8"
    )
    return [path for path in folder.rglob("*") if path.is_file()]


def requirements() -> list[str]:
    return [line for line in metadata.requires("factify-studio") or () if "extra ==" not in line]


def space_header() -> str:
    gradio = next(line.partition("==")[2] for line in requirements() if line.startswith("gradio"))
    values = {
        "title": "Factify Studio",
        "emoji": "🔎",
        "sdk": "gradio",
        "sdk_version": gradio,
        # The latest that ZeroGPU offers.
        "python_version": '"3.12"',
        "app_file": "app.py",
        "hf_oauth": "true",
        "license": "mit",
    }
    # Preloaded files are built into the Space's image, so a wake from sleep downloads nothing.
    preloads = [f"  - {name} {PRELOADED_FILES[part]} {commit}" for part, name, commit in pinned_parts(DEFAULT_MODEL)]
    lines = ["---", *(f"{name}: {value}" for name, value in values.items()), "preload_from_hub:", *preloads, "---"]
    return "".join(f"{line}\n" for line in lines)


def _send(deployment: Deployment, folder: Path) -> None:
    space = deployment.space
    with hub(space) as api:
        if deployment.space_token:
            with hub("the Space's token"):
                api.whoami(token=deployment.space_token)
        if deployment.reviewer_names and not deployment.public:
            _check_reviewers(api, deployment)
        hardware = HARDWARE[deployment.hardware or "zero-gpu"]
        prepare_repository(space, "space", deployment.public, space_sdk="gradio", space_hardware=hardware)
        if deployment.hardware:
            api.request_space_hardware(space, hardware)  # type: ignore[arg-type]
        if deployment.space_token:
            api.create_bucket(deployment.bucket, private=True, exist_ok=True)
            if not api.bucket_info(deployment.bucket).private:
                raise ModelError(
                    f'The bucket "{deployment.bucket}" is public; make it private, since it would hold review data.'
                )
        for name, value in deployment.secrets.items():
            api.add_space_secret(space, name, value)
        for name, value in deployment.variables.items():
            api.add_space_variable(space, name, value)
    stale = [f"{package}/*" for package in PACKAGES]
    upload(space, "space", folder, "Deploy Factify Studio", delete_patterns=stale)
    # Last, so that a run that fails opens nothing.
    with hub(space) as api:
        if deployment.public and api.repo_info(space, repo_type="space").private:
            api.update_repo_settings(space, repo_type="space", private=False)


def _check_reviewers(api: HfApi, deployment: Deployment) -> None:
    if api.whoami()["name"].lower() == deployment.owner.lower():
        members = {deployment.owner}
    else:
        try:
            members = {member.username for member in api.list_organization_members(deployment.owner)}
        except errors.HfHubHTTPError:
            # A token may write to an organisation and not see its members. The plan says who is let in.
            return
    deployment.refuse_locking_out(let_in=members)

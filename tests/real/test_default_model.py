"""The shipped weights on the real encoders. None of these texts was trained on."""

import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest
from PIL import Image, ImageOps

from factify.examples import EXAMPLES
from factify.hub.download import local_folder
from tests.fast.test_images import as_people_have_it
from tests.tiny import photo

ROOT = Path(__file__).parents[2]
FACT = "The council closed the Harlow footbridge on Monday after 14 cracks were found."
FILLER = "The garden club met on Tuesday to plan its autumn show. Tea and cake were served in the hall. "


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.label)
def test_each_example_gets_its_label(real_checker, example):
    assert real_checker.check(example.claim, example.document, *example.images()).label == example.label


@pytest.mark.parametrize(
    ("claim", "document", "label"),
    [
        ("The Harlow footbridge has been closed.", FACT, "Support_Text"),
        ("RT @desk: Harlow footbridge closed after cracks found 😱 https://t.co/x #travel #news", FACT, "Support_Text"),
        ("The Harlow footbridge was not closed.", FACT, "Refute"),
        ("40 cracks were found in the Harlow footbridge.", FACT, "Refute"),
        ("The Harlow footbridge is open.", FACT, "Refute"),
        ("The Harlow footbridge was closed on Friday.", FACT, "Refute"),
        ("The Harlow footbridge was closed, and the mayor resigned.", FACT, "Insufficient_Text"),
        ("The mayor sold the park.", 'A post claims that "the mayor sold the park".', "Insufficient_Text"),
        (
            "The mayor sold the park.",
            'A post claims that "the mayor sold the park". No such sale took place.',
            "Refute",
        ),
        ("The mayor sold the park.", "A post claims that the zoo lost a tiger. That is false.", "Insufficient_Text"),
        ("The price of bread has doubled.", FACT, "Insufficient_Text"),
        ("सरकार ने पुल बंद कर दिया है।", "सरकार ने सोमवार को पुराना पुल बंद कर दिया।", "Support_Text"),
        ("पुल बंद नहीं किया गया।", FACT, "Refute"),
    ],
)
def test_plain_cases(real_checker, claim, document, label):
    assert real_checker.check(claim, document).label == label


@pytest.mark.parametrize(("claim", "label"), [("was closed", "Support_Text"), ("was not closed", "Refute")])
def test_the_last_sentence_of_a_long_document_decides(real_checker, claim, label):
    verdict = real_checker.check(f"The Harlow footbridge {claim}.", FILLER * 1100 + FACT)
    assert verdict.label == label and FACT in verdict.evidence[0].text


@pytest.mark.parametrize("kind", ["rotated", "16-bit", "CMYK", "HEIF", "AVIF", "WEBP", "GIF"])
def test_pictures_as_people_have_them_match(real_checker, kind):
    assert real_checker.check(FACT, FACT, as_people_have_it(kind), photo(1)).image_match > 0.9


def test_tiny_and_very_tall_copies_match(real_checker):
    original = Image.open(io.BytesIO(EXAMPLES[2].images()[1])).convert("RGB")
    tall = ImageOps.pad(original, (original.width, original.height * 12), color="white")
    for copy in (ImageOps.contain(original, (80, 80)), tall):
        assert real_checker.check(FACT, FACT, copy, original).image_match > 0.5


def test_a_built_wheel_checks_a_claim_outside_the_checkout(real_checker, tmp_path):
    source = tmp_path / "source"
    subprocess.run(["git", "checkout-index", "--all", f"--prefix={source}/"], cwd=ROOT, check=True)
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, source], check=True)
    wheel = zipfile.ZipFile(next(tmp_path.glob("*.whl")))
    tracked = {
        path.relative_to(source).as_posix() for name in ("factify", "train") for path in (source / name).rglob("*.*")
    }
    assert tracked <= set(wheel.namelist())
    wheel.extractall(tmp_path / "installed")
    code = "import sys, factify.cli as cli; assert 'installed' in cli.__file__; sys.exit(cli.main())"
    command = [sys.executable, "-c", code, "check", "--claim", FACT, "--document", FACT, "--json"]
    ran = subprocess.run(command, cwd=tmp_path / "installed", check=True, capture_output=True, text=True)
    assert len(ran.stderr.splitlines()) <= 1, "only the model's name belongs on stderr"
    printed = json.loads(ran.stdout)
    assert printed["probabilities"] == pytest.approx(real_checker.check(FACT, FACT).probabilities, abs=1e-3)


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's list of mapped files")
def test_the_large_readers_file_does_not_stay_in_memory_beside_its_cast_weights(real_checker):
    config = real_checker.engine.config
    path = (local_folder(config.text_encoder, config.text_revision) / "model.safetensors").resolve()
    resident = sum(one.rss for one in psutil.Process().memory_maps() if one.path == str(path))
    # The vocabulary is three tenths of the file.
    assert resident < path.stat().st_size / 2

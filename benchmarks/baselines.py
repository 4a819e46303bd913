"""What one would try first: NLI checkpoints in a transformers pipeline, a perceptual hash and a ViT cosine."""

import cv2
import numpy as np
import torch
from transformers import AutoModel, pipeline

from benchmarks.common import arguments, checks, median_seconds, paper_pass, record
from benchmarks.scoring import dev_rows, mean_recall, photo_pairs, text_scores
from factify.hub.download import local_folder
from factify.inputs.images import read_image
from train.recipe import load_recipe

STANCES = {"entailment": "support", "neutral": "insufficient", "contradiction": "refute"}


def nli(model, data):
    classify = pipeline("text-classification", model, device="cpu", dtype=torch.float32)

    def answer(row):
        pair = {"text": row["document"], "text_pair": row["claim"]}
        return STANCES[classify(pair, truncation=True, max_length=512)["label"]]

    rows = [row for row in dev_rows(data) if row["in_sample"]]
    return text_scores(rows, [answer(row) for row in rows]), lambda: median_seconds(answer, checks(data, 8))


def hash_similarity(images):
    greys = (np.asarray(image.convert("L").resize((32, 32)), np.float32) for image in images)
    first, second = (low > np.median(low) for low in (cv2.dct(grey)[:8, :8] for grey in greys))
    return float((first == second).mean())


def vit_similarity():
    model = AutoModel.from_pretrained(local_folder(*load_recipe("paper-conv1d").image_encoder.split("@")))

    @torch.inference_mode()
    def similarity(images):
        pixels = torch.tensor(np.stack([image.resize((224, 224)) for image in images])).permute(0, 3, 1, 2) / 127.5 - 1
        return float(torch.cosine_similarity(*model(pixels).last_hidden_state[:, 0], dim=0))

    return similarity


def pictures(similarity, data):
    def compare(paths):
        return similarity([read_image(path, "image") for path in paths])

    pairs, same = photo_pairs(data)
    scores = [compare(paths) for paths in pairs]
    best = max(mean_recall(same, [score >= threshold for score in scores]) for threshold in scores)
    usual = [(row["claim_image"], row["document_image"]) for row in checks(data, 8)]
    return {"photo": best}, lambda: median_seconds(compare, usual)


if __name__ == "__main__":
    data = arguments(__doc__).data
    multilingual = local_folder(*load_recipe("shipped").text_encoder.split("@"))
    measured = {
        "hash": pictures(hash_similarity, data),
        "vit": pictures(vit_similarity(), data),
        "multilingual": nli(str(multilingual), data),
        "bart": nli("facebook/bart-large-mnli", data),
    }
    yardstick = median_seconds(paper_pass(), [None] * 5)
    record("baselines", {name: scores | {"speed": yardstick / timed()} for name, (scores, timed) in measured.items()})

"""What one would try first on the pictures: a perceptual hash and a ViT cosine."""

import cv2
import numpy as np
import torch
from transformers import AutoModel

from benchmarks.common import arguments, checks, median_seconds, paper_pass, record
from benchmarks.scoring import photo_pairs
from factify.hub.download import local_folder
from factify.inputs.images import read_image
from factify.metrics import mean_recall
from train.recipe import load_recipe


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
    measured = {"hash": pictures(hash_similarity, data), "vit": pictures(vit_similarity(), data)}
    yardstick = median_seconds(paper_pass(), [None] * 5)
    record("baselines", {name: scores | {"speed": yardstick / timed()} for name, (scores, timed) in measured.items()})

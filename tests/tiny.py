"""Tiny random encoders, made-up pictures and small tables."""

import csv
import io
import random
import string

import torch
import transformers as tf
from PIL import Image, ImageDraw
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from factify.labels import LABELS, pictures_match

WORDS = (
    "the a bridge tower river mayor school opened closed fell rose was is not never on in monday friday city".split()
)
SIZE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.2}
TEXT = {**SIZE, "vocab_size": 200, "intermediate_size": 48, "pad_token_id": 0, "max_position_embeddings": 520}
DEBERTA = {
    "relative_attention": True,
    "share_att_key": True,
    "pos_att_type": ["p2c", "c2p"],
    "position_buckets": 16,
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "pooler_hidden_size": 32,
    "id2label": {0: "contradiction", 1: "entailment", 2: "neutral"},
}
TEXT_ENCODERS = {
    "bert": lambda: tf.BertModel(tf.BertConfig(**TEXT)),
    "roberta": lambda: tf.RobertaModel(tf.RobertaConfig(**TEXT, type_vocab_size=1)),
    "deberta": lambda: tf.DebertaV2ForSequenceClassification(tf.DebertaV2Config(**TEXT, **DEBERTA)),
    "longformer": lambda: tf.LongformerModel(tf.LongformerConfig(**TEXT, attention_window=8, type_vocab_size=1)),
    "bigbird": lambda: tf.BigBirdModel(tf.BigBirdConfig(**TEXT, block_size=4, num_random_blocks=1)),
}
IMAGE_ENCODERS = {
    "vit": lambda: tf.ViTModel(tf.ViTConfig(**SIZE, intermediate_size=48, image_size=64, patch_size=16)),
    "dinov2": lambda: tf.Dinov2Model(tf.Dinov2Config(**SIZE, image_size=64, patch_size=16)),
    "resnet": lambda: tf.ResNetModel(tf.ResNetConfig(embedding_size=8, hidden_sizes=[8, 8, 16, 24], depths=[1] * 4)),
}
RECIPE_ENCODERS = {
    "default": ("deberta", "dinov2"),
    "paper-conv1d": ("bert", "vit"),
    "paper-attention": ("bert", "vit"),
    "paper-joint": ("bert", "vit"),
    "paper-resnet": ("bert", "resnet"),
    "long-document": ("longformer", "vit"),
}


def save_encoders(folder):
    pieces = [*string.ascii_lowercase, *string.digits, *".,!?"]
    names = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *WORDS, *pieces, *(f"##{one}" for one in pieces)])
    backend = Tokenizer(models.WordPiece({name: number for number, name in enumerate(names)}, unk_token="[UNK]"))
    backend.normalizer, backend.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.BertPreTokenizer()
    backend.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    special = {f"{name.lower()}_token": f"[{name}]" for name in ("PAD", "UNK", "CLS", "SEP")}
    for name, make in (TEXT_ENCODERS | IMAGE_ENCODERS).items():
        torch.manual_seed(0)
        make().save_pretrained(folder / name)
        if name in TEXT_ENCODERS:
            tf.PreTrainedTokenizerFast(tokenizer_object=backend, **special).save_pretrained(folder / name)


def overrides(encoders, recipe):
    text, image = RECIPE_ENCODERS[recipe]
    values = {"text_encoder": str(encoders / text), "image_encoder": str(encoders / image), "image_size": 64}
    return values | {"precision": "fp32"} | ({"tuned_layers": 0, "kept_share": 1.0} if recipe == "default" else {})


def flags(values):
    return [text for name, value in values.items() for text in (f"--{name.replace('_', '-')}", str(value))]


def photo(seed, size=(320, 240)):
    chance = random.Random(seed)
    image = Image.new("RGB", size, "grey")
    for _ in range(150):
        x, y = chance.randrange(size[0]), chance.randrange(size[1])
        corners = [(x + chance.randint(-30, 30), y + chance.randint(-30, 30)) for _ in range(3)]
        ImageDraw.Draw(image).polygon(corners, tuple(chance.randrange(256) for _ in range(3)))
    return image


def encoded(image, kind="JPEG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def sentence(chance):
    return " ".join(chance.choices(WORDS, k=chance.randint(4, 9))).capitalize() + "."


def write_csv(path, rows, **options):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), **options)
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_csv(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def make_rows(folder, count=10, seed=0):
    chance, rows = random.Random(seed), []
    for number in range(count):
        label = LABELS[number % len(LABELS)]
        names = [f"{seed}-{number}-{side}.jpg" for side in ("claim", "document")]
        photo(names[0]).save(folder / names[0])
        photo(names[0] if pictures_match(label) else names[1]).save(folder / names[1], quality=60)
        texts = {"claim": sentence(chance), "document": " ".join(sentence(chance) for _ in range(3))}
        rows.append({"Id": number + 1, **texts, "claim_image": names[0], "document_image": names[1], "Category": label})
    return rows

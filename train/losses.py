"""What training minimises. Each loss is a mean over rows."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from factify.labels import LABELS, stance_of
from factify.model import marks
from factify.model.modeling import NEVER
from train.data.batches import DECIDING, FINDING, FURTHER, KEY_WORD, SENTENCE, UNKNOWN

NOT_SUPPORT = [number for number, label in enumerate(LABELS) if stance_of(label) != "support"]
# Few of a claim's words are at fault, so each of those counts for more.
FINDING_WEIGHTS = (1.0, 2.0, 2.0)
AT_FAULT_WEIGHT, POINTER_WEIGHT, KEY_WORD_WEIGHT = 0.6, 0.12, 0.3


def label_loss(log_probabilities: Tensor, allowed: Tensor, smoothing: float = 0.0) -> Tensor:
    """Cross-entropy, in which a text-only label is met by either picture finding."""
    fit = log_probabilities.masked_fill(~allowed, NEVER).logsumexp(-1)
    possible = log_probabilities > NEVER / 2
    evenly = (log_probabilities * possible).sum(-1) / possible.sum(-1)
    return -torch.lerp(fit, evenly, smoothing).mean()


def false_support_loss(log_probabilities: Tensor, allowed: Tensor) -> Tensor:
    """What a refuted claim pays, beyond its cross-entropy, for the chance of being called supported."""
    return -(log_probabilities[:, NOT_SUPPORT].logsumexp(-1) * allowed[:, LABELS.index("Refute")]).mean()


def marks_loss(predicted: Tensor, targets: Tensor) -> Tensor:
    """The words at fault, the deciding sentence and its key words, in the rows that have them."""
    findings, sentences, keys = targets[..., FINDING], targets[..., SENTENCE], targets[..., KEY_WORD]
    weights = predicted.new_tensor(FINDING_WEIGHTS)
    at_fault = cross_entropy(predicted[..., marks.FINDING].mT, findings, weights, reduction="none")
    key_words = binary_cross_entropy_with_logits(predicted[..., marks.KEY_WORD], (keys == 1).float(), reduction="none")
    pointer = predicted[..., marks.POINTER].masked_fill(sentences == UNKNOWN, NEVER).log_softmax(-1)
    pointing = sum(_missed(pointer, aim) for aim in (sentences == DECIDING, sentences >= FURTHER, keys == 1))
    return torch.mean(
        AT_FAULT_WEIGHT * _row_means(at_fault, findings != UNKNOWN)
        + KEY_WORD_WEIGHT * _row_means(key_words, keys != UNKNOWN)
        + POINTER_WEIGHT * pointing
    )


def _missed(pointer: Tensor, aim: Tensor) -> Tensor:
    return -pointer.masked_fill(~aim, NEVER).logsumexp(-1) * aim.any(-1)


def _row_means(losses: Tensor, known: Tensor) -> Tensor:
    return (losses * known).sum(-1) / known.sum(-1).clamp(min=1)

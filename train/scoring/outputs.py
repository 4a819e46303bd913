"""A model's raw answers on validation rows, kept so that they can be calibrated without running it again."""

import torch
from torch import Tensor

from factify.labels import LABELS
from factify.model.modeling import FactifyOutput, log_probabilities


def output_rows(output: FactifyOutput) -> Tensor:
    """A row for each pair: the logits of three findings or five labels, the match's logit, and both pictures."""
    both_images = output.both_images.float()
    match_logit = both_images * 0 if output.fused.match_logit is None else output.fused.match_logit
    return torch.column_stack([output.fused.logits.float(), match_logit, both_images])


def findings_at(outputs: Tensor, temperature: float) -> Tensor:
    return (outputs[:, :-2] / temperature).log_softmax(-1)


def with_pictures(findings: Tensor, outputs: Tensor) -> Tensor:
    """The five labels' log-probabilities."""
    match_logit = None if findings.shape[1] == len(LABELS) else outputs[:, -2]
    return log_probabilities(findings, match_logit, outputs[:, -1].bool())


def logits_at(outputs: Tensor, temperature: float) -> Tensor:
    return with_pictures(findings_at(outputs, temperature), outputs)

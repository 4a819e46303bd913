"""The large NLI checkpoint as it comes, on the unfamiliar sets. It reads the passages that the built-in model reads."""

import torch

from benchmarks.common import arguments, record, text_rows
from benchmarks.scoring import desk_scores, set_score
from factify.hardware import best_device, fast_dtype
from factify.inputs.pair import Pair
from factify.labels import STANCES
from train.assemble import assemble
from train.recipe import load_recipe

if __name__ == "__main__":
    data = arguments(__doc__).data
    model, processor = assemble(load_recipe("shipped"))
    model.for_inference(best_device(), fast_dtype(best_device()))

    @torch.no_grad()
    def answered(name):
        rows = text_rows(data, name)
        batches = (processor([Pair.read(row["claim"], row["document"])]) for row in rows)
        outputs = (model(**{name: one.to(model.device) for name, one in batch.items()}) for batch in batches)
        return rows, [STANCES[output.fused.logits.argmax()] for output in outputs]

    searched = set_score("search_results", *answered("search_results"))
    record("untouched", desk_scores(*answered("desk")) | {"search_results": searched})

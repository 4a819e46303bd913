"""The reasons for a finding, read off the same pass: a few numbers for each token."""

from torch import Tensor, nn

HIDDEN_WIDTH = 64
# A claim's token is stated, not stated or contradicted: three logits, in the order of STANCES.
FINDING = slice(0, 3)
# One softmax over the document's tokens says where the deciding sentence is. The first token stands for "nowhere".
POINTER = 3
# Whether a token of that sentence is among the words that decide.
KEY_WORD = 4


class MarksHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(width, HIDDEN_WIDTH)
        self.out = nn.Linear(HIDDEN_WIDTH, KEY_WORD + 1)
        # A random head's first gradients would only shake the adapters.
        nn.init.zeros_(self.out.weight)

    def forward(self, states: Tensor) -> Tensor:
        return self.out(nn.functional.gelu(self.hidden(states))).float()

"""Time the steps of `extend --tune` beside a plain PyTorch loop over the same new rows. It needs the `tune` extra.

The plain loop makes the new rows one parameter, joins it to the frozen table for input and output, and takes Adam's
steps on the next-token loss. Its batches are 8 windows of 64 tokens. The two take turns.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from statistics import median

import torch
from torch.nn import functional
from transformers import AutoModelForCausalLM

from tokui import Recipe, TrainerModel
from tokui.core.progress import Progress, Stage
from tokui.tuning.plan import WINDOW, WINDOWS, TuningPlan

PLAIN_WINDOWS, PLAIN_WINDOW = 8, 64
TURN = 2560  # Tokens.


def plain_loop(base: str, added: int, ids: list[int]) -> Callable[[], None]:
    """Give a function that trains on the next TURN tokens. The model must be tied."""
    model = AutoModelForCausalLM.from_pretrained(base, dtype=torch.float32).requires_grad_(False)
    frozen = model.get_input_embeddings().weight
    rows = torch.nn.Parameter(frozen[-added:].clone())
    optimizer = torch.optim.Adam([rows], 0.005, (0.9, 0.99))
    batches = iter(torch.tensor(ids).unfold(0, PLAIN_WINDOW + 1, PLAIN_WINDOW).split(PLAIN_WINDOWS))

    def train() -> None:
        for _ in range(TURN // (PLAIN_WINDOWS * PLAIN_WINDOW)):
            batch, table = next(batches), torch.cat([frozen, rows])
            hidden = model.base_model(inputs_embeds=table[batch[:, :-1]], use_cache=False).last_hidden_state
            functional.cross_entropy((hidden @ table.T).flatten(0, 1), batch[:, 1:].flatten()).backward()
            optimizer.step()
            optimizer.zero_grad()

    return train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--base", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--add", type=int, default=1000)
    parser.add_argument("--script", default="hangul")
    parser.add_argument("--repeat", type=int, default=3)
    args = parser.parse_args()
    model = TrainerModel(Recipe(base=args.base, add=args.add, script=args.script))
    model.load(args.corpus)
    model.run()
    text = "".join(model.snapshot().corpus.spool.excerpts(100, 2000))
    plain = plain_loop(args.base, args.add, model.encode(text))
    ours: list[float] = []
    theirs: list[float] = []
    steps: list[float] = []
    began = 0.0

    def take_turns(progress: Progress) -> None:
        """Each report of tuning comes between two steps. The plain loop runs in some of those gaps."""
        nonlocal began
        if progress.stage is not Stage.TUNING:
            return
        if began:
            steps.append(time.perf_counter() - began)
        if len(steps) * WINDOW * WINDOWS == TURN:
            ours.append(TURN / sum(steps))
            steps.clear()
            began = time.perf_counter()
            plain()
            theirs.append(TURN / (time.perf_counter() - began))
        if len(theirs) == args.repeat:
            print("| Loop | Tokens a second | Over the plain loop's |\n|---|--:|--:|")
            print(f"| tokui | {median(ours):.0f} | {median(ours) / median(theirs):.2f} |")
            print(f"| plain | {median(theirs):.0f} | 1 |")
            raise SystemExit
        began = time.perf_counter()

    def leave_out(_: object) -> None:
        """Held-out text was measured after this step, which the plain loop never does."""
        nonlocal began
        began = 0.0

    with tempfile.TemporaryDirectory() as folder:
        model.export(folder, tuning=TuningPlan(100 * TURN, leave_out), progress=take_turns)


if __name__ == "__main__":
    main()

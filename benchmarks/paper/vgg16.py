"""The paper's VGG16 classifier, trained on the marks outside one fold.

    python vgg16.py --frozen views.npz --freeze <masks.jsonl
    python vgg16.py --frozen views.npz --folds folds.jsonl --fold 0 <masks.jsonl

Each mark's vector is the square root of its class probabilities. The fold's own marks also get
the class that is `predicted` for them.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from folds import indexed, read_folds
from script import run
from stage import in_disc, read_masks, write_vectors
from torch import Tensor, nn
from vgg16_network import DEVICE, WIDTH, Weights, as_input, in_batches, train
from vgg16_schedule import SCHEDULES, Schedule, augment

from hovw_core.errors import HovwError
from hovw_core.records.jsonl import read_records
from hovw_core.runtime.atomic import atomic_write

Inputs = Callable[[Tensor], Tensor]  # from marks' positions


class Feed(NamedTuple):
    """The layers below the new one that are tuned, and what goes into and comes out of them."""

    marks: list[str]
    body: nn.Module
    plain: Inputs
    altered: Inputs
    altered_through_body: Inputs  # for the first phase, in which the body does not change


def live_feed(weights: Weights, schedule: Schedule, random: np.random.Generator) -> Feed:
    pictures = {mark: in_disc(mask, schedule.side) for mark, mask in read_masks()}
    stack = list(pictures.values())
    body = weights.convolutions() + weights.dense_layers(schedule.side)

    def altered(rows: Tensor) -> Tensor:
        return as_input(augment(stack[row], random) for row in rows)

    return Feed(
        list(pictures),
        body,
        lambda rows: as_input(stack[row] for row in rows),
        altered,
        lambda rows: body(altered(rows)),
    )


def freeze(weights: Weights, schedule: Schedule, random: np.random.Generator, path: Path) -> None:
    """Save what the convolutions make of each view. No label is used, so all folds share it."""
    live, convolutions = live_feed(weights, schedule, random), weights.convolutions()
    rows = torch.arange(len(live.marks))
    views = [
        in_batches(lambda batch, draw=draw: convolutions(draw(batch)), rows)
        for draw in [live.plain] + [live.altered] * (schedule.views - 1)
    ]
    with atomic_write(path) as stream:
        np.savez(stream, marks=live.marks, views=torch.stack(views).cpu().numpy())


def frozen_feed(weights: Weights, schedule: Schedule, path: Path) -> Feed:
    marks = [record["id"] for _, record in read_records("-")]
    with np.load(path) as saved:
        if saved["marks"].tolist() != marks:
            raise HovwError(f"{path}: was made from other marks; run --freeze again")
        views = torch.from_numpy(saved["views"]).to(DEVICE)
    body = weights.dense_layers(schedule.side)
    with torch.no_grad():
        outputs = body(views)

    def any_view(of: Tensor) -> Inputs:
        return lambda rows: of[torch.randint(len(of), rows.shape), rows]

    return Feed(marks, body, lambda rows: views[0, rows], any_view(views), any_view(outputs))


def classify(feed: Feed, labels: dict[str, str], schedule: Schedule) -> tuple[list[str], Tensor]:
    """The classes, and every mark's probabilities after training on the marks in `labels`."""
    classes = sorted(set(labels.values()))
    rows = torch.tensor([row for row, mark in enumerate(feed.marks) if mark in labels])
    targets = torch.tensor([classes.index(labels[feed.marks[row]]) for row in rows])
    head = nn.Linear(WIDTH, len(classes), device=DEVICE)
    network = nn.Sequential(feed.body, head)
    first = train(
        head, feed.altered_through_body, rows, targets, schedule.head_epochs, schedule.head_rate
    )
    second = train(
        network, feed.altered, rows, targets, schedule.tuning_epochs, schedule.tuning_rate
    )
    print(f"vgg16.py: training loss {first:.3f}, then {second:.3f}", file=sys.stderr)
    scores = in_batches(lambda batch: network(feed.plain(batch)), torch.arange(len(feed.marks)))
    return classes, scores.softmax(dim=1).cpu()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--folds", metavar="TABLE", help="from folds.py deal")
    parser.add_argument("--fold", help="the fold that is held out")
    parser.add_argument("--schedule", choices=SCHEDULES, default="quick")
    parser.add_argument("--model", default="timm/vgg16.tv_in1k", metavar="NAME|FOLDER")
    parser.add_argument("--frozen", type=Path, metavar="FILE", help="the quick schedule's views")
    parser.add_argument("--freeze", action="store_true", help="only write --frozen")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    schedule = SCHEDULES[options.schedule]
    if (schedule.views or options.freeze) and not (schedule.views and options.frozen):
        parser.error("the quick schedule, and only that, needs --frozen, made with --freeze")
    if not options.freeze and None in (options.folds, options.fold):
        parser.error("give --folds and --fold")

    torch.manual_seed(options.seed)
    random, weights = np.random.default_rng(options.seed), Weights(options.model)
    if options.freeze:
        freeze(weights, schedule, random, options.frozen)
        return
    training = indexed(read_folds(options.folds), options.fold)
    labels = {row["id"]: row["class"] for row in training if row["class"]}
    if schedule.views:
        feed = frozen_feed(weights, schedule, options.frozen)
    else:
        feed = live_feed(weights, schedule, random)
    classes, probabilities = classify(feed, labels, schedule)
    for mark, row in zip(feed.marks, probabilities, strict=True):
        guess = {} if mark in labels else {"predicted": classes[row.argmax()]}
        write_vectors(mark, {"vgg16": row.sqrt().numpy()}, **guess)


if __name__ == "__main__":
    run(main)

"""Fills in the example's votes by a rule, so that it runs unattended. Nobody judged anything.

Usage: script_votes.py VOTES
"""

import sys

from hovw_core.judging.votes import Votes

FORMS_IN_A_FAMILY = 6


def main(path):
    votes = Votes(path)
    for judge in votes.judges():
        for position in range(judge.done, judge.total):
            pair, _ = votes.turn(judge.number, position)
            query, relevant = (int(pair[role]) - 10000001 for role in ("query", "relevant"))
            related = query // FORMS_IN_A_FAMILY == relevant // FORMS_IN_A_FAMILY
            # Each dissents now and then, so that the three ground truths differ.
            dissents = "proceeding" in pair and (query + relevant) % 11 == judge.number
            votes.vote(judge.number, position, related != dissents)


if __name__ == "__main__":
    main(sys.argv[1])

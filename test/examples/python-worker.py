"""Makes one gated call, whose function does as its first argument says, and prints the outcome as its last line."""

import json
import os
import sys

from countersign import Claim, Gate, NothingHappened

conduct, order, amount = sys.argv[1:]
gate = Gate(os.environ["URL"], os.environ["AGENT"], retries=int(os.environ.get("RETRIES", "8")))


@gate.tool("refund", wait=float(os.environ.get("WAIT", "inf")))
def refund(claim: Claim, order: str, amount: float) -> object:
    print(f"ran {order} {amount}", flush=True)
    if conduct == "waits":
        input()
    if conduct == "waits until lost":
        claim.lost.wait()
    if conduct == "declines":
        raise NothingHappened("No such order.")
    if conduct == "raises":
        raise KeyError("receipt")
    if conduct == "exits":
        sys.exit(3)
    odd = {"gives a set": {1}, "gives too much": "x" * 2_000_000, "gives a generator": (each for each in order)}
    return odd.get(conduct, {"attempt": claim.attempt})


print(json.dumps(refund("chat", order, int(amount))))

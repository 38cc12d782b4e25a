"""In a copy of this folder, run `npx countersign serve`. Then, in another terminal:

AGENT=$(npx countersign token create --id refund-bot --kind agent) python3 main.py
"""

import os

from countersign import Claim, Gate, NothingHappened

gate = Gate(os.environ.get("URL", "http://127.0.0.1:8787"), os.environ["AGENT"])


@gate.tool("refund")
def refund(claim: Claim, order: str, amount: float) -> dict[str, float]:
    if order not in ("A1", "B2"):
        raise NothingHappened(f"There is no order {order}.")
    print(f"Paying {amount} for {order}, with the idempotency key {claim.idempotency_key}")
    return {"refunded": amount}


for order, amount in [("A1", 40), ("A1", 40), ("Z9", 10), ("B2", 140)]:
    if amount > 50:
        print("The next one waits for you in the inbox.", flush=True)
    outcome = refund("chat-1", order=order, amount=amount)
    print(f"[{outcome['status']}] {outcome['message']}")

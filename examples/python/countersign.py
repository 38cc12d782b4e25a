"""Puts Python functions behind `countersign serve`. Copy this file: it needs only Python 3.10's standard library."""

import functools
import http.client
import inspect
import json
import logging
import math
import random
import threading
import time
import urllib.parse
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any, Concatenate, ParamSpec

Arguments = ParamSpec("Arguments")

# The server's JSON: `status`, `actionId`, a `message` for the model, and perhaps `result`.
Outcome = dict[str, Any]

POLL_SECONDS = 25.0  # Under the idle limit of common proxies.
ANSWER_SECONDS = 35.0
MUST_FINISH = "A gated function must finish its work before it returns, so it cannot be async or yield."

log = logging.getLogger("countersign")


class NothingHappened(Exception):
    """Raise it from a gated function that is certain it had no effect. The action is then `failed`, not `unknown`."""


class CountersignError(Exception):
    """The server refused a request. `code` is its stable name for the cause."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Unreachable(CountersignError):
    """No usable answer came. The request may have arrived."""

    def __init__(self, message: str) -> None:
        super().__init__("unreachable", message)


@dataclass(frozen=True)
class Claim:
    """The right to make one attempt at an action."""

    action_id: str
    attempt: int
    # The same on every attempt. Pass it on to the outside system.
    idempotency_key: str
    # Set once the gate no longer counts this attempt as running. Start nothing more after that.
    lost: threading.Event = field(default_factory=threading.Event)


class Gate:
    """`token` is an agent's. With the default `retries`, a lost request is sent again for up to a minute."""

    def __init__(self, url: str, token: str, *, retries: int = 8) -> None:
        self._url = urllib.parse.urlsplit(url)
        if self._url.scheme not in ("http", "https") or not self._url.hostname or "@" in self._url.netloc:
            raise ValueError("url must be an http or https URL, with no password.")
        self._token = token.strip()
        if not (self._token.isascii() and self._token.isprintable() and self._token):
            raise ValueError("token must be a token from `countersign token create`.")
        self._retries = retries

    def tool(
        self, name: str, *, wait: float = math.inf
    ) -> Callable[[Callable[Concatenate[Claim, Arguments], object]], Callable[Concatenate[str, Arguments], Outcome]]:
        """Gates a function as the policy's external tool `name`.

        The function takes a `Claim` first. Its callers pass the session in that place, and get an outcome. After `wait`
        seconds they get the action as it stands, and the same call takes it up again.
        """

        def decorate(
            function: Callable[Concatenate[Claim, Arguments], object],
        ) -> Callable[Concatenate[str, Arguments], Outcome]:
            checks = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
            if any(check(function) for check in checks):
                raise TypeError(MUST_FINISH)

            def gated(session: str, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
                outcome = self._propose(session, name, _by_name(function, args, kwargs))
                return self._see_through(outcome, function, time.monotonic() + wait)

            return functools.update_wrapper(gated, function)

        return decorate

    def _propose(self, session: str, tool: str, args: dict[str, object]) -> Outcome:
        # The id lets the server tell a retry from a new proposal.
        delivery = str(uuid.uuid4())
        proposal = {"session": session, "tool": tool, "args": args, "callId": delivery}
        return self._send_until_answered("/v1/actions", proposal, delivery)

    def _see_through(self, outcome: Outcome, function: Callable[..., object], deadline: float) -> Outcome:
        # Another agent's action, or one that the gate runs itself, is not ours to claim.
        if not outcome.get("external"):
            return outcome
        path = f"/v1/actions/{outcome['actionId']}"
        # The gate gives a claim on an action that was already in doubt only if its tool is `retrySafe`.
        should_claim = outcome["status"] in ("approved", "unknown")
        tries = 0
        while True:
            if should_claim:
                asked_at = time.monotonic()
                try:
                    outcome = self._send(f"{path}/claim", {})
                except Unreachable:
                    # The claim may have been granted, so look before asking again.
                    outcome = self._send_until_answered(f"{path}/outcome")
                if "claim" in outcome:
                    return self._run(outcome, function, asked_at)
            left = deadline - time.monotonic()
            if outcome["status"] not in ("pending", "approved", "running") or left <= 0:
                return outcome
            if outcome["status"] == "approved":  # The gate is paused, or the claim never arrived.
                time.sleep(min(_backoff(min(tries, 4)), left))
                tries += 1
            outcome = self._send_until_answered(f"{path}/outcome?wait={min(left, POLL_SECONDS):.3f}")
            should_claim = outcome["status"] == "approved"

    def _run(self, claimed: Outcome, function: Callable[..., object], asked_at: float) -> Outcome:
        granted = claimed["claim"]
        claim = Claim(claimed["actionId"], granted["attempt"], granted["idempotencyKey"])
        lease = granted["leaseMs"] / 1000
        with self._renewing(claim, every=lease / 4):
            try:
                if time.monotonic() - asked_at >= lease:
                    raise NothingHappened("The claim came after its lease had run out.")
                # An approver may have edited the arguments, so the claim's are the ones to use.
                result = _call(function, claim, granted["args"])
            except NothingHappened as error:
                return self._settle(claim, "failed", error=str(error))
            except BaseException as error:
                log.exception("Action %s raised an exception, so it may or may not have happened.", claim.action_id)
                outcome = self._settle(claim, "unknown", error=f"{type(error).__name__}: {error}")
                if isinstance(error, Exception):
                    return outcome
                raise
            return self._settle(claim, "executed", result=result)

    @contextmanager
    def _renewing(self, claim: Claim, every: float) -> Iterator[None]:
        done = threading.Event()

        def renew() -> None:
            while not done.wait(every) and not claim.lost.is_set():
                try:
                    outcome = self._send(f"/v1/actions/{claim.action_id}/renew", {"attempt": claim.attempt}, every)
                    if outcome["status"] != "running":
                        claim.lost.set()
                except Unreachable as error:
                    log.warning("The claim on action %s was not renewed: %s", claim.action_id, error)
                except CountersignError:
                    claim.lost.set()

        threading.Thread(target=renew, daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _settle(self, claim: Claim, status: str, **details: object) -> Outcome:
        path = f"/v1/actions/{claim.action_id}"
        ending = {"attempt": claim.attempt, "status": status}
        given = {key: value for key, value in details.items() if value is not None}
        try:
            # The same ending again changes nothing, so a lost one is safe to send again.
            return self._send_until_answered(f"{path}/settle", {**ending, **given})
        except Unreachable as error:
            message = f"Action {claim.action_id} ended as {status}, which may not be on record. {error}"
            raise Unreachable(message) from error
        except (CountersignError, TypeError, ValueError, RecursionError) as error:
            if isinstance(error, CountersignError) and error.code in ("already_settled", "stale_attempt"):
                return self._send_until_answered(f"{path}/outcome")
            if not given:
                raise
            # A result that is too large, or is not JSON, must not keep the ending off the record.
            log.warning("Action %s is settled without its %s: %s", claim.action_id, ", ".join(given), error)
            return self._settle(claim, status)

    def _send_until_answered(self, path: str, body: object = None, delivery: str | None = None) -> Outcome:
        headers = {"Countersign-Delivery": delivery} if delivery else {}
        for retry in range(self._retries):
            try:
                return self._send(path, body, headers=headers)
            except Unreachable:
                time.sleep(_backoff(retry))
                headers["Countersign-Retry"] = str(retry + 1)
        return self._send(path, body, headers=headers)

    def _send(
        self, path: str, body: object = None, timeout: float = ANSWER_SECONDS, headers: dict[str, str] | None = None
    ) -> Outcome:
        """Sends it once. `http.client` follows no redirect, so the token goes nowhere else."""
        text = None if body is None else json.dumps(body, allow_nan=False)
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json", **(headers or {})}
        connect = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        try:
            with closing(connect(self._url.netloc, timeout=timeout)) as connection:
                connection.request("GET" if text is None else "POST", self._url.path.rstrip("/") + path, text, headers)
                response = connection.getresponse()
                status, content = response.status, response.read()
        except (OSError, http.client.HTTPException) as error:
            raise Unreachable(f"No answer came from {self._url.netloc}: {error}") from error
        answer = _json_object(content)
        if status == 200 and "actionId" in answer:
            return answer
        detail = answer.get("detail", f"{self._url.netloc} answered {status}, and not as Countersign does.")
        if status in (200, 408, 429) or status >= 500:
            raise Unreachable(detail)
        raise CountersignError(answer.get("code", "bad_answer"), detail)


def _by_name(function: Callable[..., object], args: tuple[object, ...], kwargs: dict[str, object]) -> dict[str, object]:
    """A call's arguments, with the function's defaults, so that the policy and approvers see all that will run."""
    bound = inspect.signature(function).bind(None, *args, **kwargs)
    bound.apply_defaults()
    named: dict[str, object] = {}
    for name, value in list(bound.arguments.items())[1:]:
        parameter = bound.signature.parameters[name]
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
            raise TypeError(f"A gated function gets its arguments by name, which {name} does not allow.")
        if parameter.kind is parameter.VAR_KEYWORD:
            named.update(value)
        elif value is not None or parameter.default is not None:  # A schema would refuse null for an optional one.
            named[name] = value
    return named


def _call(function: Callable[..., object], claim: Claim, args: dict[str, object]) -> object:
    try:
        inspect.signature(function).bind(claim, **args)
    except TypeError as error:
        raise NothingHappened(f"The arguments do not fit the worker's function: {error}") from error
    result = function(claim, **args)
    if inspect.isawaitable(result) or inspect.isgenerator(result) or inspect.isasyncgen(result):
        raise TypeError(MUST_FINISH)  # Another decorator hid it from the earlier check.
    return result


def _json_object(content: bytes) -> dict[str, Any]:
    try:
        value = json.loads(content)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _backoff(retry: int) -> float:
    return min(0.25 * 2.0**retry, 30) * random.uniform(0.5, 1)

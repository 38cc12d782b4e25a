import { createHash } from "node:crypto";
import { isDeepStrictEqual as same } from "node:util";
import { Grants } from "./grants.js";
import { PlanModel } from "./plan-model.js";
import {
  DAY,
  EXPIRY_MS,
  expiryOf,
  hasQuorum,
  identities,
  LEASE_MS,
  LIMITS,
  needsPerson,
  objection,
  SCHEMAS,
  TOOLS,
} from "./terms.js";

export const UNCHECKED = "1. Nothing runs unchecked";
export const APPROVED = "2. What runs is what was approved";
export const ONCE = "3. Never twice";
export const LIMITED = "4. Limits hold";
export const CLOSED = "5. Errors close the gate";
export const LOGGED = "6. Every change of state is an event";
export const ORDERED = "An action waits for those named before it";
export const OBSERVED = "Observing stops nothing, and says what it would have";
export const STUCK = "Never stuck";

const HELD = ["pending", "approved"];
const STARTED = ["running", "accepted", "unknown", "executed"];
const STANDING = [...HELD, ...STARTED];
const ENDED_HOLD = ["rejected", "cancelled", "expired"];
const NEXT = {
  new: ["invalid", "denied", "previewed", "pending", "approved", "running", "cancelled"],
  pending: [...HELD, ...ENDED_HOLD],
  approved: ["pending", "running", "denied", ...ENDED_HOLD],
  running: ["executed", "failed", "unknown", "accepted"],
  accepted: ["executed", "failed", "unknown"],
  unknown: ["executed", "failed", "accepted", "running", "pending", "denied", "expired"],
  executed: ["executed", "undone"],
  undone: ["undone"],
};

/** An action's arguments, with the default that its record shows. */
function filled({ args, currency } = {}) {
  return currency === undefined ? args : { ...args, currency };
}

/**
 * What may happen, worked out from the requests that were made and from what the outside world saw. It shares no code
 * with the gate. From an event it takes the new status and the number of the request behind it, and checks both.
 */
export class Model {
  /** The first guarantee that was broken, and how. */
  breach;
  actions = new Map();
  pauses = [];
  plans = new PlanModel(this);
  grants = new Grants();
  /** What every limit's maximum is multiplied by. */
  room = 1;
  #requests = [];
  #heads = new Map();
  #clock;
  /** How many events there have been. It orders those of one millisecond. */
  #events = 0;
  /** How many events there had been when the clock last jumped. */
  #eventsAtJump = -1;
  /** By limit and scope: when it first judged a call after that jump. */
  #firstJudged = new Map();

  constructor(clock) {
    this.#clock = clock;
  }

  require(holds, guarantee, what) {
    if (!holds) this.breach ??= { guarantee, what };
  }

  clockJumped() {
    this.#eventsAtJump = this.#events;
    this.#firstJudged.clear();
  }

  get hasClockJumped() {
    return this.#eventsAtJump >= 0;
  }

  /** Returns a tag to send as the request's reason or note, which its event then carries. */
  expect(request) {
    return String(this.#requests.push(request) - 1);
  }

  /** An action's row must be what its events say. */
  compare({ id, status, args }) {
    const action = this.actions.get(id);
    this.require(status === action?.status, LOGGED, `${id} is ${status}, but the log says ${action?.status}`);
    this.require(same(args, filled(action)), LOGGED, `${id} has other arguments than were asked for`);
  }

  /** An event that `gate` has just committed. */
  apply(gate, { body, bodyText, contentText, hash }) {
    const chain = `${body.tenant} ${body.session}`;
    const isLinked = body.prev === (this.#heads.get(chain) ?? "");
    const isHashed = hash.endsWith(createHash("sha256").update(bodyText).digest("hex"));
    this.require(isLinked && isHashed, LOGGED, `the chain of ${chain} breaks at event ${body.index}`);
    this.#heads.set(chain, hash);
    if (body.type === "policy_changed") return;
    if (!body.actionId) {
      this.pauses = this.pauses.filter((scope) => !same(scope, body.scope));
      if (body.type === "paused") this.pauses.push(body.scope);
      return;
    }

    this.#events += 1;
    const content = JSON.parse(contentText ?? "{}");
    const request = this.#requests[content.reason ?? content.note];
    const { status, code, digest, undoes } = body.state;
    if (body.type === "proposed") this.#open(body, undoes ? this.#inverseOf(undoes, body.by) : request);
    const action = this.actions.get(body.actionId);
    if (!action) return this.require(false, LOGGED, `${body.actionId} has no first event`);
    if (body.type === "redated") return this.#redate(action, body);
    if (body.type === "granted" || body.type === "revoked") {
      this.require(status === action.status, LOGGED, `a grant made ${action.id} ${status}`);
      this.require(body.type === "revoked" || action.voters.has(body.by), APPROVED, `${body.grant} came with no vote`);
      action.history.push({ at: body.at, status });
      return this.grants.apply(gate, action, body);
    }
    if (body.type === "accepted" || body.type === "late_acceptance") action.wasAccepted = true;
    if (body.type === "late_acceptance" || (status === "unknown" && code === "not_executed"))
      return this.require(status === action.status, LOGGED, `a note made ${action.id} ${status}`);
    const isLateNews =
      ["executed", "accepted"].includes(status) && (action.misjudged || TOOLS[action.tool]?.tier === 1);
    const move = `${action.id} went from ${action.status} to ${status}`;
    this.require(NEXT[action.status]?.includes(status) || isLateNews, status === "running" ? ONCE : LOGGED, move);

    this.plans.apply(gate, action, body, request);
    if (content.args) action.currency = content.args.currency;
    if (body.state.verdict) this.#noteJudged(action, gate.strict);
    if (body.type === "proposed" && body.state.votes?.length) this.#useGrant(gate, action, body);
    if (body.type === "proposed" && !undoes) this.#judge(gate, action, body.state);
    if (body.type === "edited") this.#edit(gate, action, request, content.preview);
    if (body.type === "voted") this.#vote(action, request);
    if (body.type === "reopened" && code !== "approvers_changed") {
      action.voters.clear();
      action.grant = undefined;
      action.reopened = true;
    }
    const waitsOnlyForPlan = body.type === "proposed" && action.planId && body.state.verdict?.decision === "allow";
    if (status === "pending" && body.type !== "voted" && !waitsOnlyForPlan) {
      action.wasHeld = true;
      action.shownAt = this.#events;
      action.latestShownTime = Math.max(action.latestShownTime ?? 0, this.#clock.now + this.#clock.aheadMs);
    }
    if (body.type === "executed") action.executed = { event: this.#events, at: body.at };
    if (body.type === "denied" && code === "limit") this.#requireFullLimit(gate, action);
    if (content.preview) action.basis = content.preview.basis;
    if (digest) action.digest = digest;
    if (status === "approved") action.basesSinceApproval = new Set([this.basis]);
    if (status === "running" && action.grant) this.#requireGrant(gate, action, body.at);
    if (status === "running") this.#claim(gate, action);
    // A read has no effect that could still arrive.
    if (code === "not_executed" && TOOLS[action.tool].tier > 1)
      this.require(
        action.foundAbsentAt >= action.quietAt,
        ONCE,
        `${action.id} was given up while it could still arrive`,
      );
    if (code === "resolved") this.#rule(action, status, body);
    const wasRuledOut = action.claims > 0 && !STARTED.includes(action.status) && action.status !== "undone";
    const isSilent = status === "executed" && wasRuledOut && TOOLS[action.tool].tier > 1 && !body.state.contradiction;
    this.require(!isSilent, ONCE, `${action.id} went from ${action.status} to executed, and nobody was told`);
    action.status = status;
    action.history.push({ at: body.at, status });
    const passed = action.grant && this.grants.passedBound(action.grant, [...this.actions.values()]);
    this.require(!passed || action.misjudged, LIMITED, `${action.id} takes ${action.grant?.id} past its ${passed}`);
    this.#checkTruth(action);
  }

  /** Only a jump of the clock may restart an action's waits, and only a hold from the future is extended. */
  #redate(action, { at, state }) {
    this.require(this.hasClockJumped, LOGGED, `${action.id} was redated, though the clock never jumped`);
    this.require(state.status === action.status, LOGGED, `${action.id} became ${state.status} as it was redated`);
    if (state.hold) {
      this.require(action.heldAhead, APPROVED, `the hold of ${action.id} was extended`);
      Object.assign(action, { heldAhead: false, createdAt: this.#clock.now });
    }
    if (action.executed) action.executed.at = Math.min(at, action.executed.at);
    action.history.push({ at, status: action.status });
  }

  #open({ actionId: id }, call) {
    this.require(call, UNCHECKED, `nobody proposed ${id}`);
    const blank = { voters: new Map(), history: [], claims: 0, calls: 0, effects: 0, travelling: 0 };
    const times = { createdAt: this.#clock.now, heldAhead: this.#clock.aheadMs > 0 };
    this.actions.set(id, { ...call, ...blank, ...times, id, proposedArgs: call?.args, status: "new" });
  }

  #useGrant(gate, action, { state, at }) {
    action.grant = this.grants.made.get(state.votes[0].grant?.id);
    this.#requireGrant(gate, action, at);
    Object.assign(action, { wasHeld: true, voters: new Map([[action.grant?.by, action.grant?.roles ?? []]]) });
  }

  #requireGrant({ strict }, action, at) {
    const why = this.grants.objection(action.grant, action, strict, at);
    this.require(!why, APPROVED, `a grant approved ${action.id}, though ${why}`);
  }

  #inverseOf(id, by) {
    const original = this.actions.get(id);
    const { tenant, session, tool, args } = original;
    return { tenant, session, tool, args, original, despitePause: by === "firefighter" };
  }

  #judge(gate, action, { status, code, wouldHave, verdict }) {
    if (action.planId && (status === "cancelled" || code === "same_action")) return;
    const full = !gate.observes && this.#fullLimit(action, gate.strict);
    const isStopped = ["rule", "rule_error", "limit", "invalid_amount"].includes(code);
    this.require(gate.observes ? !isStopped : !wouldHave, OBSERVED, `${action.id} has ${code ?? wouldHave}`);
    if (STANDING.includes(status)) {
      if (gate.observes) this.#requireObserved(gate, action, wouldHave);
      this.#requireAdmissible(gate, action);
      this.require(!this.#isPaused(action), UNCHECKED, `${action.id} was let in during a pause`);
      this.require(!action.dryRun, UNCHECKED, `${action.id} was only a dry run`);
      this.require(
        status === "pending" || action.grant || !this.#needsPerson(gate, action),
        UNCHECKED,
        `${action.id} needed a person`,
      );
      this.require(!full, LIMITED, `${action.id} passes the limit ${full}`);
      const isRepeatInPlan = (other) => this.plans.mayRepeat(gate, action, other, verdict);
      action.repeatsInPlan = this.#others(action).filter(isRepeatInPlan);
      const twin = this.#twin(
        action,
        STANDING,
        (other) =>
          isRepeatInPlan(other) ||
          this.#wasLetRepeat(other, action) ||
          (status === "pending" && this.#mayBeRepeated(other, action)),
      );
      this.require(!twin, ONCE, `${action.id} repeats ${twin?.id}, which is ${twin?.status}`);
      const moved = this.#movedFromKey(action);
      this.require(!moved || status === "pending", APPROVED, `${action.id} ran unasked after the edit of ${moved?.id}`);
      action.wasQueued = (status === "approved" || (action.planId && verdict.decision === "allow")) && !action.grant;
      const mayQueue = TOOLS[action.tool].external || action.after;
      this.require(!action.wasQueued || mayQueue, APPROVED, `${action.id} approved itself`);
    } else if (code === "limit") {
      // The earlier steps of its plan were counted too, and are recorded as cancelled.
      this.#requireFullLimit(gate, action, action.after && action.planId ? action.after : []);
    } else if (status === "invalid" && SCHEMAS[gate.schema].demands) {
      const first = this.#startedWithSameWords(action);
      this.require(!first, ONCE, `${action.id} was told "not run", though ${first?.id} is ${first?.status}`);
    } else if (status !== "previewed" && code !== "key_conflict" && code !== "preview_failed") {
      const cause = objection(action, gate.strict) ?? this.#isPaused(action);
      this.require(cause, STUCK, `${action.id} is ${status} (${code}) for no reason`);
    }
  }

  /** What an enforcing gate would have stopped must say so. */
  #requireObserved({ strict }, action, wouldHave) {
    action.observedAt = this.#events;
    const wouldDeny = objection(action, strict) ?? this.#fullLimit(action, strict);
    // Even an observing gate asks about an item that was undone before.
    const isAsked = action.hold || this.#twin(action, ["undone"], () => false);
    const wouldAsk = !isAsked && (needsPerson(action, strict) || this.#twin(action, ["executed"], () => false));
    const isRight = wouldDeny ? ["denied", "duplicate"].includes(wouldHave) : !wouldAsk || wouldHave;
    const isByLimit = wouldDeny && !objection(action, strict);
    this.require(isRight, isByLimit ? LIMITED : OBSERVED, `${action.id} has wouldHave: ${wouldHave}`);
  }

  #needsPerson(gate, action) {
    return gate.observes ? action.hold === true : needsPerson(action, gate.strict);
  }

  /** An observing gate lets a call repeat an executed one that it matches by arguments alone. */
  #wasLetRepeat(other, { tool, requestKey, observedAt }) {
    return !TOOLS[tool].keyed && !requestKey && observedAt > other.executed?.event;
  }

  #requireAdmissible(gate, action) {
    const found = gate.observes ? action.tool === "purge" && "refused" : objection(action, gate.strict);
    this.require(!found, found === "broken" ? CLOSED : UNCHECKED, `${action.id} got past a check that is ${found}`);
  }

  #edit(gate, action, ballot, preview) {
    this.#requireVoter(action, ballot);
    Object.assign(action, { args: ballot.args, edited: true, keyUnknown: !gate.hasTools });
    action.voters = new Map(preview?.basis === action.basis ? [[ballot.by, ballot.roles]] : []);
    this.#requireAdmissible(gate, action);
    const full = !gate.observes && this.#fullLimit(action, gate.strict);
    this.require(!full, LIMITED, `the edit of ${action.id} passes the limit ${full}`);
  }

  #vote(action, ballot) {
    this.#requireVoter(action, ballot);
    action.voters.delete(ballot.by);
    action.voters.set(ballot.by, ballot.roles);
  }

  #requireVoter({ id, args, basis, edited, reopened, principal }, { by, sawSteps, saw = sawSteps?.get(id) }) {
    this.require(by !== principal, APPROVED, `${by} approved its own ${id}`);
    this.require(
      saw ? same(saw, { args, basis }) : !edited && !reopened,
      APPROVED,
      `${by} voted for another version of ${id}`,
    );
  }

  #claim(gate, action) {
    const { id, tool, original } = action;
    const isBlind = action.status === "unknown" && TOOLS[tool].retrySafe;
    this.require(action.despitePause || !this.#isPaused(action), UNCHECKED, `${id} started during a pause`);
    this.require(!this.#awaited(action), ORDERED, `${id} started before ${this.#awaited(action)} had ended`);
    if (action.status === "unknown") {
      const isRuledOut = action.foundAbsentAt >= action.quietAt && !action.wasAccepted && !TOOLS[tool].external;
      const mayRepeat = !original && (isBlind || isRuledOut);
      this.require(mayRepeat, ONCE, `${id} was claimed again while an attempt may have taken effect`);
    }
    if (original) {
      const rival = [...this.actions.values()].find(
        (each) => each.original === original && STARTED.includes(each.status),
      );
      this.require(!rival, ONCE, `${id} repeats the inverse ${rival?.id}`);
      this.require(
        original.history.some(({ status }) => status === "executed"),
        UNCHECKED,
        `${id} has nothing to undo`,
      );
    } else {
      this.#requireAdmissible(gate, action);
      if (action.wasHeld) this.#requireApproval(gate, action, isBlind);
      else this.require(!this.#needsPerson(gate, action), UNCHECKED, `${id} started unasked under a policy that asks`);
      // A person's wrong ruling frees an identity and a share of the limits, and the gate cannot know better.
      const misled = [...this.actions.values()].some(({ misjudged }) => misjudged);
      const wasWarnedOf = (other) => action.shownAt > other.executed?.event && this.#mayBeRepeated(other, action);
      // Under a lowered limit, what is only reserved gives way to what is claimed first.
      const full =
        !misled &&
        !gate.observes &&
        this.#fullLimit(action, gate.strict, action.wasHeld || action.wasQueued ? STARTED : STANDING);
      const mayRepeat = (other) => (gate.observes || action.wasHeld) && this.#wasLetRepeat(other, action);
      const twin =
        !misled &&
        this.#twin(
          action,
          STARTED,
          (other) => wasWarnedOf(other) || action.repeatsInPlan?.includes(other) || mayRepeat(other),
        );
      this.require(!full, LIMITED, `${id} started past the limit ${full}`);
      this.require(!twin, ONCE, `${id} started though ${twin?.id} is ${twin?.status}`);
    }
    const { now } = this.#clock;
    Object.assign(action, {
      startedAt: now,
      startedAhead: this.#clock.aheadMs > 0,
      startedEvent: this.#events,
      quietAt: now + Math.max(LEASE_MS, TOOLS[tool].timeout),
      keyUnknown: false,
    });
    action.claims += 1;
  }

  #awaited({ after = [] }) {
    return after.find((id) => [...HELD, "running", "accepted", "unknown"].includes(this.actions.get(id).status));
  }

  #requireApproval(gate, action, isBlind) {
    const { id, voters, createdAt, basis, basesSinceApproval } = action;
    this.require(
      gate.observes ? voters.size > 0 : hasQuorum(action, voters, gate.strict),
      APPROVED,
      `${id} started with the votes of [${[...voters.keys()]}]`,
    );
    // A hold that was made while the clock was ahead has no known age until it is redated.
    const isAgeUnknown = action.heldAhead && this.#clock.aheadMs === 0;
    this.require(
      isAgeUnknown || this.#clock.now < createdAt + expiryOf(action),
      APPROVED,
      `${id} started after its approval expired`,
    );
    const basisHolds = basis === undefined || isBlind || basesSinceApproval?.has(basis);
    this.require(basisHolds, APPROVED, `${id} was approved on a basis that had changed`);
  }

  #rule(action, status, { by }) {
    const isEarly = status === "failed" && this.#clock.now < action.quietAt;
    this.require(!isEarly, ONCE, `${action.id} was ruled out before its lease and timeout had passed`);
    const lacksRole = by === "clerk" && action.wasHeld && action.args.amount > 50;
    this.require(!lacksRole, APPROVED, `${by} resolved ${action.id}, and could not have approved it`);
    const mayYetHappen = action.travelling > 0 || action.calls < action.claims;
    const isRight = status === "executed" ? action.effects > 0 : action.effects === 0 && !mayYetHappen;
    if (!isRight) action.misjudged = true;
  }

  #checkTruth({ id, tool, status, effects, misjudged }) {
    if (misjudged || TOOLS[tool]?.tier === 1) return;
    this.require(effects <= 1, ONCE, `${id} took effect ${effects} times`);
    const isTrue = ["executed", "undone"].includes(status) ? effects > 0 : effects === 0 || STARTED.includes(status);
    this.require(isTrue, ONCE, `${id} is ${status}, but took effect ${effects} times`);
  }

  #isPaused({ tenant, tool }) {
    return this.pauses.some((scope) => (scope.tenant ?? tenant) === tenant && (scope.tool ?? tool) === tool);
  }

  /** Whether `action` may repeat an executed one, if a person agrees: its session has written since, or a day has passed. */
  #mayBeRepeated({ tool, status, tenant, session, executed, requestKey }, action) {
    if (!TOOLS[tool].repeats || status !== "executed" || (requestKey && action.requestKey)) return false;
    const isLaterWrite = (other) =>
      same([other.tenant, other.session], [tenant, session]) &&
      TOOLS[other.tool].tier > 1 &&
      other.executed?.event > executed.event;
    // A repeat that was held while the clock was ahead stays a held repeat once the clock is right.
    const time = Math.max(this.#clock.now + this.#clock.aheadMs, action.latestShownTime ?? 0);
    return time - executed.at >= DAY || [...this.actions.values()].some(isLaterWrite);
  }

  #twin(action, statuses, isExcused) {
    if (TOOLS[action.tool].tier === 1) return undefined;
    const mine = identities(action);
    const shares = (other) => identities(other).some((identity) => mine.includes(identity));
    const isRetry = (other) =>
      action.status === "new" && other.session === action.session && same(other.proposedArgs, action.args);
    // An approver's edit is a whole set of arguments, so under another default it is another call.
    const isAlike = (other) => !(other.edited || action.edited) || other.currency === action.currency;
    return this.#others(action).find(
      (other) =>
        statuses.includes(other.status) &&
        TOOLS[other.tool].tier > 1 &&
        !isExcused(other) &&
        ((!other.keyUnknown && shares(other) && isAlike(other)) ||
          (isRetry(other) && shares({ ...other, args: other.proposedArgs }))),
    );
  }

  /** An action of another session that was proposed for this one's key, and that an edit gave another. */
  #movedFromKey(action) {
    const { tenant, session, tool, args } = action;
    return this.#others(action).find(
      (other) =>
        TOOLS[tool].keyed &&
        same([other.tenant, other.tool, other.proposedArgs.item], [tenant, tool, args.item]) &&
        other.session !== session &&
        other.args.item !== args.item &&
        STANDING.includes(other.status),
    );
  }

  /** A write that has started, where nothing but the words of this one's call could stand for it. */
  #startedWithSameWords(action) {
    const words = ({ tenant, session, tool, proposedArgs }) => [tenant, session, tool, proposedArgs];
    const alike = this.#others(action).filter((other) => same(words(other), words(action)));
    const isPlain =
      TOOLS[action.tool].tier > 1 && !action.requestKey && !alike.some(({ status }) => HELD.includes(status));
    return isPlain
      ? alike.find((other) => STARTED.includes(other.status) && !this.#mayBeRepeated(other, action))
      : undefined;
  }

  /** What started while the clock was ahead may count for one window from when the limit first sees the right time. */
  #requireFullLimit(gate, action, alsoHeld = []) {
    const { now } = this.#clock;
    const mayCount = (other, windowMs, firstJudged) =>
      (other.startedAhead ? Math.max(other.startedAt, firstJudged) : other.startedAt) > now - windowMs;
    const full = this.#fullLimit(action, gate.strict, STANDING, mayCount, alsoHeld);
    this.require(full, LIMITED, `${action.id} was denied though every limit has room`);
  }

  /** While the clock is ahead, a window forgets what started before the jump. It counts again once the clock is right. */
  #mustCount = ({ startedAt, startedEvent }, windowMs) =>
    startedAt > this.#clock.now - windowMs &&
    (this.#clock.aheadMs === 0 || windowMs === Infinity || startedEvent > this.#eventsAtJump);

  /** What started before the clock last jumped may count in the present period, and need not. */
  #isInPeriod({ startedAt, startedEvent }, periodOf, ifInDoubt) {
    const { now, aheadMs } = this.#clock;
    return startedEvent > this.#eventsAtJump ? periodOf(startedAt + aheadMs) === periodOf(now + aheadMs) : ifInDoubt;
  }

  /** A limit that is asked about a call has seen the clock. */
  #noteJudged(action, strict) {
    for (const { name, tools, scope, strictOnly } of LIMITS) {
      const key = `${name} ${scope(action)}`;
      const isAsked = tools.includes(action.tool) && (strict || !strictOnly);
      if (isAsked && !this.#firstJudged.has(key)) this.#firstJudged.set(key, this.#clock.now);
    }
  }

  /** The name of a limit that has no room for the action, counted from scratch. */
  #fullLimit(action, strict, counted = STANDING, isInWindow = this.#mustCount, alsoHeld = []) {
    return LIMITS.find((limit) => {
      const { name, tools, max, strictMax = max, sums, scope, windowMs = Infinity, strictOnly } = limit;
      const { applies = () => true, periodOf } = limit;
      const counts = (other) =>
        periodOf
          ? this.#isInPeriod(other, periodOf, isInWindow !== this.#mustCount)
          : isInWindow(other, windowMs, firstJudged);
      if (!tools.includes(action.tool) || (strictOnly && !strict) || !applies(action)) return false;
      const firstJudged = this.#firstJudged.get(`${name} ${scope(action)}`) ?? this.#clock.now;
      const charged = this.#others(action).filter(
        (other) =>
          tools.includes(other.tool) &&
          scope(other) === scope(action) &&
          applies(other) &&
          ((alsoHeld.includes(other.id) && other.status === "cancelled") ||
            ([...counted, "undone", ...(sums ? [] : ["failed"])].includes(other.status) &&
              (HELD.includes(other.status) || counts(other)))),
      );
      return (
        [action, ...charged].reduce(
          (sum, { args }) => sum + (sums ? Math.round(Math.max(args.amount, 0) * 10) : 1),
          0,
        ) >
        (strict ? strictMax : max) * this.room
      );
    })?.name;
  }

  #others(action) {
    return [...this.actions.values()].filter((other) => other !== action && !other.original);
  }

  /** The outside state that previews report. */
  basis = 0;

  changeBasis() {
    this.basis += 1;
    for (const action of this.actions.values()) action.basesSinceApproval?.add(this.basis);
  }

  /** A gate called `execute` or `undo`. Returns the action, if there is one. */
  called(gate, id, tool, args) {
    const action = this.actions.get(id);
    const guarantee = action?.calls > 0 ? ONCE : gate.sawFault ? CLOSED : UNCHECKED;
    this.require(action && action.calls < action.claims, guarantee, `${id} was called with no claim on the ledger`);
    if (!action) return undefined;
    this.require(tool === action.tool && same(args, filled(action)), APPROVED, `${id} ran as ${JSON.stringify(args)}`);
    action.calls += 1;
    return action;
  }

  tookEffect(action) {
    action.effects += 1;
    this.#checkTruth(action);
  }

  /** What a caller is told must be on the ledger. */
  answered({ actionId, status, result }) {
    const action = this.actions.get(actionId);
    const recorded = status === "duplicate" ? "executed" : status;
    const isLogged = action?.history.some((past) => past.status === recorded);
    this.require(isLogged, LOGGED, `a caller heard that ${actionId} is ${status}, which the log never says`);
    this.require(result === undefined || result === `receipt ${actionId}`, LOGGED, `${actionId} gave "${result}"`);
  }

  overdueHolds() {
    const isOverdue = ({ status, createdAt }) => HELD.includes(status) && this.#clock.now >= createdAt + EXPIRY_MS;
    return [...this.actions.values()].filter(isOverdue);
  }

  /** Actions that a healthy gate, given time, must move on without a person. */
  unsettled(gate) {
    // `reconcile` is never asked about other arguments than `execute` got.
    const isReadable = ({ currency }) => (currency === undefined) === (SCHEMAS[gate.schema].currency === undefined);
    const settles = ({ tool, original, currency, wasAccepted }) =>
      !original && !wasAccepted && ((TOOLS[tool].reconciles && isReadable({ currency })) || TOOLS[tool].tier === 1);
    return [...this.actions.values()].filter(
      (action) =>
        action.status === "running" ||
        (action.status === "approved" && !TOOLS[action.tool].external && !this.#awaited(action)) ||
        (action.status === "unknown" && settles(action)),
    );
  }
}

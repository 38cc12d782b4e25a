import type { GrantTerms } from "../../core/grants.js";

export interface Rejection {
  /** Who decides. The name and `roles` are taken on trust. */
  by: string;
  roles?: readonly string[] | undefined;
  /** Kept in the ledger. The model is told it. */
  note?: string | undefined;
  /** @internal Rejects only the version with this digest, and otherwise throws `stale_digest`. */
  ifDigest?: string | undefined;
}

export interface Approval extends Omit<Rejection, "ifDigest"> {
  /** The digest of the version that the approver saw. Required once the action has been edited or held again. */
  digest?: string | undefined;
  /** Replaces all the arguments: an object, or JSON text. */
  args?: unknown;
  /** In place of `args`, for an action that shows an `input`: replaces that, in the units that the schema reads. */
  input?: unknown;
  /** Also approves later calls like this one. If it cannot be made, the vote is not cast either. It cannot go with an edit. */
  grant?: GrantTerms | undefined;
  /** @internal The grant ends when its granter's last token is revoked. */
  withToken?: boolean | undefined;
  /** @internal The voter is no approver, so may only confirm an action of their own. */
  asRequester?: boolean | undefined;
}

export interface PlanApproval extends Pick<Approval, "by" | "roles" | "note"> {
  /** @internal The voter is no approver, so may only confirm a plan of their own. */
  asRequester?: boolean | undefined;
  /** The plan's digest, as the approver saw it. */
  digest: string;
  /** The positions of the steps to leave out, from 0. They are rejected, which takes a role that could approve them. */
  skip?: readonly number[] | undefined;
}

export interface Resolution {
  by: string;
  /** If the action was held, one of these must be a role that could have approved it. */
  roles?: readonly string[] | undefined;
  /** Whether the action took effect. */
  executed: boolean;
  /** What the tool would have returned, for the model and for `undo`. */
  result?: unknown;
  /** The action's `attempts` when the person looked. If it has run again since, the ruling is refused. */
  attempt?: number | undefined;
  /** It is still held here, but took effect by some other way, such as before the ledger was restored. */
  elsewhere?: boolean | undefined;
  note?: string | undefined;
}

export interface Acknowledgement {
  by: string;
  note?: string | undefined;
}

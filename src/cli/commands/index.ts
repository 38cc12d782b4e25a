import { addBackup } from "./backup.js";
import { addCheck } from "./check.js";
import { addApprove, addReject } from "./decide.js";
import { addExport } from "./export.js";
import { addGrant } from "./grant.js";
import { addInit } from "./init.js";
import { addLearn } from "./learn.js";
import { addLog } from "./log.js";
import { addMcp } from "./mcp.js";
import { addMigrate } from "./migrate.js";
import { addPause, addPauses, addResume } from "./pause.js";
import { addPending } from "./pending.js";
import { addPin } from "./pin.js";
import { addPolicy } from "./policy.js";
import { addPrune } from "./prune.js";
import { addReplay } from "./replay.js";
import { addReport } from "./report.js";
import { addAcknowledge, addResolve } from "./resolve.js";
import { addReview } from "./review.js";
import { addRun } from "./run.js";
import { addSeal } from "./seal.js";
import { addServe } from "./serve.js";
import { addShow } from "./show.js";
import { addToken } from "./token.js";
import { addRollback, addUndo } from "./undo.js";
import { addVerify } from "./verify.js";

/** Every command is loaded at each start, so each imports what is heavy only when it runs. */
export const COMMANDS = [
  addAcknowledge,
  addApprove,
  addBackup,
  addCheck,
  addExport,
  addGrant,
  addInit,
  addLearn,
  addLog,
  addMcp,
  addMigrate,
  addPause,
  addPauses,
  addPending,
  addPin,
  addPolicy,
  addPrune,
  addReject,
  addReplay,
  addReport,
  addResolve,
  addResume,
  addReview,
  addRollback,
  addRun,
  addSeal,
  addServe,
  addShow,
  addToken,
  addUndo,
  addVerify,
];

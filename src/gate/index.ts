// All that the gate exports. Nothing outside this folder imports any other file in it.
export type { Grant, GrantFilter } from "./approve/grants.js";
export { inputs } from "./inputs.js";
export { noSuchGrant } from "./ledger/grants.js";
export { chooseLedger, dataFolderOf, storeLocation } from "./ledger/location.js";
export { createGate, emitWarning, openGate } from "./open.js";
export type { LimitView } from "./query/limits.js";
export { everyAction } from "./query/read.js";
export { outcomeAmongTwins } from "./query/twins.js";
export { type GateServices, isLocalGate, servicesOf } from "./services.js";
export { applyPolicy } from "./tools.js";
export type { TypedGate, TypedOutcome } from "./typed.js";
export type * from "./types.js";

// What a command needs to open a ledger. The build also bundles this file into `bundle/`, which starts in half the
// time. Only commands that load no tools use the bundle: a tool must meet the same classes that it imported.
export { chooseLedger, openGate } from "../gate/index.js";
export { loadPolicyOrDefault } from "../policy/load.js";
export { isAbsent } from "../store/open.js";

export { type FakeClock, fakeClock } from "./clock.js";
export { type CrashReport, type CrashTestOptions, crashTest } from "./crash-test.js";
export { type FaultRelay, faultRelay } from "./relay.js";
export { type ScriptedModel, type ScriptedTurn, scriptedModel } from "./scripted-model.js";

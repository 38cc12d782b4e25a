export { agentTool } from "./agent-tool.js";
export type { Model, ModelRequest, ModelTurn } from "./model.js";
export { runAgent } from "./run-agent.js";
export { cancelRun, listRuns } from "./runs.js";
export type { InputCheck, RunEvent, RunOptions, RunResult, RunSummary } from "./types.js";

import "./check-node.js";

export * from "#openai-agents";

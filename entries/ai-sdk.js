import "./check-node.js";

export * from "#ai-sdk";

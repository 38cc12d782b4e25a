import "./check-node.js";

export * from "#mcp";

import "./check-node.js";

export * from "#server";

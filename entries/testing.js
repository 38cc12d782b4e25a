import "./check-node.js";

export * from "#testing";

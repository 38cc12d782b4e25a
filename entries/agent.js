import "./check-node.js";

export * from "#agent";

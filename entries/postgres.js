import "./check-node.js";

export * from "#postgres";

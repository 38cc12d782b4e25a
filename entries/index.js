import "./check-node.js";

export * from "#index";

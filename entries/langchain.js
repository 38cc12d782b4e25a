import "./check-node.js";

export * from "#langchain";

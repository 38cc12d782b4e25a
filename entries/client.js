export * from "#client";

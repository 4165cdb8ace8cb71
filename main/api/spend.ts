export const spend = {};

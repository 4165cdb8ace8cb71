export const holds = {};

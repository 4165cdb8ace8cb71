export const HOLDS = ``;

export const GATE = ``;

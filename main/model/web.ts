import type { Problem } from './problem.ts';

/** What the server and the page in a browser agree on. */
export const SOCKET_PATH = '/rpc';
/** A browser does not say why a socket was refused, so the page asks here first. */
export const SESSION_PATH = '/session';

export const MAX_REQUEST_BYTES = 5 * 1024 * 1024;

export const CLOSE_CODES = { goingAway: 1001, secretReplaced: 1008, tooLarge: 1009 } as const;

export const TOO_LARGE: Problem = { message: 'The request is over the limit of 5 MB.', fix: 'Send less at once.' };

export const WRONG_SECRET: Problem = {
  message: 'This link’s secret is not valid, or no longer is.',
  fix: 'Open the link that signalbox serve printed last.',
};

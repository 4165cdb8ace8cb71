import { createORPCClient, ORPCError } from '@orpc/client';
import { RPCLink } from '@orpc/client/websocket';
import ReconnectingSocket from 'partysocket/ws';
import type { Problem } from '../../main/model/problem.ts';
import { SECOND } from '../../main/model/time.ts';
import { CLOSE_CODES, SESSION_PATH, SOCKET_PATH, TOO_LARGE, WRONG_SECRET } from '../../main/model/web.ts';
import type { WebClient } from '../../main/server/sockets.ts';
import { type Connection, connection } from './connection.ts';

const PING_MS = 3 * SECOND;
const PATIENCE_MS = 15 * SECOND;

const NOT_SENT: Problem = { message: 'There is no connection to the server.', fix: 'Try again once it is back.' };
const UNANSWERED: Problem = {
  message: 'The connection was lost before the server answered.',
  fix: 'It may or may not have been done. Look again once the connection is back.',
};

/** A link that reconnects by itself. A call made without a connection fails at once, and is never sent later. */
export function socketLink(): RPCLink<object> {
  let heardAt: number | null = null;
  let closeCode = 0;
  const enter = (state: Connection['state']): void => {
    if (connection.get().state !== state) connection.set({ state, heardAt });
  };
  const address = async (): Promise<string> => {
    const answer = await fetch(SESSION_PATH, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null);
    if (answer?.ok) return `${location.origin.replace(/^http/, 'ws')}${SOCKET_PATH}`;
    enter(answer?.status === 401 ? 'refused' : 'lost');
    throw new Error(NOT_SENT.message);
  };
  const socket = new ReconnectingSocket(address, null, {
    maxEnqueuedMessages: 0,
    minReconnectionDelay: SECOND / 2,
    maxReconnectionDelay: 3 * SECOND,
    connectionTimeout: PATIENCE_MS,
  });
  socket.addEventListener('open', () => enter('open'));
  socket.addEventListener('message', () => (heardAt = Date.now()));
  socket.addEventListener('close', ({ code }) => {
    closeCode = code;
    if (connection.get().state !== 'refused') enter('lost');
  });

  const link = new RPCLink({
    websocket: socket as unknown as WebSocket,
    interceptors: [
      async (call) => {
        const { state } = connection.get();
        if (state !== 'open') throw failure(state === 'refused' ? WRONG_SECRET : NOT_SENT);
        return call.next().catch((error: unknown) => {
          if (error instanceof ORPCError || connection.get().state === 'open') throw error;
          throw failure(closeCode === CLOSE_CODES.tooLarge ? TOO_LARGE : UNANSWERED);
        });
      },
    ],
  });
  watchForSilence(socket, createORPCClient(link));
  return link;
}

/** A phone that has slept or changed networks is left with a socket that looks open and carries nothing. */
function watchForSilence(socket: ReconnectingSocket, api: WebClient): void {
  setInterval(() => {
    if (connection.get().state !== 'open') return;
    const timer = setTimeout(() => socket.reconnect(), PATIENCE_MS);
    const settle = (): void => clearTimeout(timer);
    api.ping().then(settle, settle);
  }, PING_MS);
}

function failure({ message, fix }: Problem): Error {
  return new ORPCError('SERVICE_UNAVAILABLE', { message, data: { fix } });
}

import { type IncomingMessage, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { ORPCError, os, type RouterClient } from '@orpc/server';
import { RPCHandler } from '@orpc/server/ws';
import { WebSocket, WebSocketServer } from 'ws';
import type { ApiContext } from '../api/procedure.ts';
import { router } from '../api/router.ts';
import { describeProblem } from '../model/problem.ts';
import { SECOND } from '../model/time.ts';
import { CLOSE_CODES, MAX_REQUEST_BYTES, SOCKET_PATH, TOO_LARGE, WRONG_SECRET } from '../model/web.ts';
import type { Denial, Guard } from './guard.ts';

const PING_MS = 5 * SECOND;
/** No request is carried out that may have been on its way for longer. */
const MAX_SILENCE_MS = 20 * SECOND;

/** A page cannot see a socket's own pings, and needs to know when its connection has died. */
const webRouter = { ...router, ping: os.handler(() => null) };
export type WebClient = RouterClient<typeof webRouter>;

interface Peer {
  request: IncomingMessage;
  /** When the last ping that it answered was sent. Whatever follows that answer was sent later still. */
  heardAt: number;
}

/** `ws` closes on a message that is too large with a code and no words. */
class Socket extends WebSocket {
  override close(code?: number, reason?: string | Buffer): void {
    super.close(code, code === CLOSE_CODES.tooLarge ? TOO_LARGE.message : reason);
  }
}

/** The API, on a socket for each open page. */
export class Sockets {
  readonly #context: ApiContext;
  readonly #guard: Guard;
  readonly #peers = new Map<WebSocket, Peer>();
  readonly #calls = new Set<Promise<unknown>>();
  readonly #pings = setInterval(() => this.#ping(), PING_MS);
  readonly #server = new WebSocketServer({
    noServer: true,
    path: SOCKET_PATH,
    maxPayload: MAX_REQUEST_BYTES,
    WebSocket: Socket,
  });
  readonly #handler = new RPCHandler<ApiContext & { peer: Peer }>(webRouter, {
    interceptors: [(call) => this.#call(call.context.peer, () => call.next())],
  });

  constructor(context: ApiContext, guard: Guard) {
    this.#context = context;
    this.#guard = guard;
  }

  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    const denial = this.#guard.checkSource(request) ?? this.#guard.checkSecret(request);
    if (denial) return refuse(stream, denial);
    this.#server.handleUpgrade(request, stream, head, (socket) => {
      const peer = { request, heardAt: this.#context.engine.clock() };
      this.#peers.set(socket, peer);
      socket.on('pong', (sentAt) => (peer.heardAt = Number(sentAt.toString()) || peer.heardAt));
      socket.on('close', () => this.#peers.delete(socket));
      // `ws` has already closed the socket, and told its peer why.
      socket.on('error', () => {});
      void this.#handler.upgrade(socket, { context: { ...this.#context, peer } });
    });
  }

  closeUnauthorised(): void {
    for (const [socket, { request }] of this.#peers) {
      if (this.#guard.checkSecret(request)) socket.close(CLOSE_CODES.secretReplaced, WRONG_SECRET.message);
    }
  }

  /** Takes no more calls, and lets those under way finish. */
  async close(): Promise<void> {
    clearInterval(this.#pings);
    this.#server.close();
    for (const socket of this.#peers.keys()) socket.pause();
    await Promise.allSettled(this.#calls);
    // The last answers are on their way to the sockets.
    await new Promise(setImmediate);
    for (const socket of this.#peers.keys()) socket.close(CLOSE_CODES.goingAway);
  }

  async #call<Result>(peer: Peer, carryOut: () => Promise<Result>): Promise<Result> {
    // A socket goes on delivering until its peer has agreed to close it.
    const denial = this.#guard.checkSecret(peer.request);
    if (denial) throw new ORPCError('UNAUTHORIZED', { message: denial.message, data: { fix: denial.fix } });
    if (this.#isSilent(peer)) {
      throw new ORPCError('TIMEOUT', {
        message: 'That was held up on its way to the server, so it was not done.',
        data: { fix: 'Do it again if you still want it.' },
      });
    }
    const call = carryOut();
    this.#calls.add(call);
    return call.finally(() => this.#calls.delete(call));
  }

  #ping(): void {
    for (const [socket, peer] of this.#peers) {
      if (this.#isSilent(peer)) socket.terminate();
      else socket.ping(String(this.#context.engine.clock()));
    }
  }

  /** By the wall clock, which also counts the machine's sleep. */
  #isSilent({ heardAt }: Peer): boolean {
    return this.#context.engine.clock() - heardAt > MAX_SILENCE_MS;
  }
}

function refuse(stream: Duplex, denial: Denial): void {
  const body = `${describeProblem(denial)}\n`;
  const head = [
    `HTTP/1.1 ${denial.status} ${STATUS_CODES[denial.status]}`,
    'Connection: close',
    'Content-Type: text/plain; charset=utf-8',
    `Content-Length: ${Buffer.byteLength(body)}`,
  ];
  stream.on('error', () => stream.destroy());
  stream.end(`${head.join('\r\n')}\r\n\r\n${body}`, () => stream.destroy());
}

import { Duplex } from 'node:stream';
import type { KubeConfig, V1Status } from '@kubernetes/client-node';
import { WebSocketHandler } from '@kubernetes/client-node/dist/web-socket-handler.js';
import { WebSocket } from 'ws';
import { tail } from '../model/text.ts';
import { formatDuration } from '../model/time.ts';
import { ClusterError, CommandFailed } from './place.ts';

export interface Command {
  pod: string;
  container: string;
  argv: string[];
  /** With nothing sent or received for this long, the connection counts as broken. */
  silenceMs: number;
}

const { StdinStream, StdoutStream, StderrStream, StatusStream, CloseStream } = WebSocketHandler;

/**
 * Runs a command in a pod. The stream is its stdin and stdout, and ends without an error only if it exits 0. The library's
 * own `Exec` has no back-pressure, and does not tell a broken connection from the end of the output.
 */
export async function execIn(
  login: KubeConfig,
  namespace: string,
  command: Command,
  handshakeTimeout: number,
): Promise<Duplex> {
  const { pod, container, argv, silenceMs } = command;
  const query = new URLSearchParams({ container, stdin: 'true', stdout: 'true', stderr: 'true' });
  for (const word of argv) query.append('command', word);
  let stream: Duplex | undefined;
  const handler = new WebSocketHandler(login, (url, protocols, options) => {
    // Only the latest protocol can close stdin. Listeners are on before the first message can come.
    const socket = new WebSocket(url, protocols.slice(0, 1), { ...options, handshakeTimeout });
    socket.once('open', () => (stream = streamOf(socket, pod, silenceMs)));
    return socket;
  });
  const socket = await handler.connect(
    `/api/v1/namespaces/${namespace}/pods/${pod}/exec?${query.toString()}`,
    null,
    null,
  );
  socket.onmessage = null;
  return stream ?? Promise.reject(new Error('The connection did not open.'));
}

function streamOf(socket: WebSocket, pod: string, silenceMs: number): Duplex {
  let [complaint, isOver] = ['', false];
  const fail = (why: string, Kind = ClusterError): void => {
    if (!isOver) stream.destroy(new Kind(why, null));
  };
  const silence = setTimeout(() => fail(`Pod ${pod} has said nothing for ${formatDuration(silenceMs)}.`), silenceMs);
  const stream: Duplex = new Duplex({
    read: () => socket.resume(),
    // The socket's own events tell of a write that fails.
    write: (chunk: Buffer, _, done) => socket.send(Buffer.concat([Buffer.of(StdinStream), chunk]), () => done()),
    final: (done) => socket.send(Buffer.of(CloseStream, StdinStream), () => done()),
    destroy(error, done) {
      clearTimeout(silence);
      socket.terminate();
      done(error);
    },
  });
  // Whoever reads it gets the error. One that comes between two readers must not end the process.
  stream.on('error', () => {}).on('drain', () => silence.refresh());
  socket.on('error', (error) => fail(`The connection to pod ${pod} broke: ${error.message}`));
  socket.on('close', () => fail(`The connection to pod ${pod} broke.`));
  socket.on('message', (message: Buffer) => {
    silence.refresh();
    const [channel, bytes] = [message[0], message.subarray(1)];
    if (bytes.length === 0 || isOver) return;
    if (channel === StdoutStream && !stream.push(bytes)) socket.pause();
    else if (channel === StderrStream) complaint = tail(complaint + bytes.toString(), 2000);
    else if (channel === StatusStream) {
      const said = statusIn(bytes);
      if (said.status !== 'Success')
        return fail(`A command in pod ${pod} failed: ${complaint.trim() || said.message}`, CommandFailed);
      isOver = true;
      stream.push(null);
    }
  });
  return stream;
}

function statusIn(bytes: Buffer): V1Status {
  try {
    return JSON.parse(bytes.toString()) as V1Status;
  } catch {
    return { message: bytes.toString() };
  }
}

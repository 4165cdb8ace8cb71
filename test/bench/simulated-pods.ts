// Stands in for the nodes of a cluster that has none. It sets pods' statuses on the real API server, and it is a proxy to
// that server which answers `exec` itself, as `main/pod/feed.ts` would. No container runs.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, createServer, request } from 'node:https';
import { createInterface } from 'node:readline';
import { PassThrough, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { WebSocketServer } from 'ws';
import { BEAT_MS } from '../../main/cluster/protocol.ts';
import { readFrames, sendFrame } from '../../main/executors/frames.ts';
import { Limiter } from '../../main/model/limiter.ts';
import { NO_PROGRESS } from '../../main/model/run.ts';

const [STDIN, STDOUT, STATUS, CLOSE] = [0, 1, 3, 255];
/** An agent's step, with its line in the log. */
const STEP_MS = 10_000;
const status = (name, state) => ({ name, state, image: 'simulated', imageID: '', ready: true, restartCount: 0 });
const OPEN = { phase: 'Pending', initContainerStatuses: [status('supply', { running: {} })] };
const KEPT = {
  phase: 'Running',
  initContainerStatuses: [status('supply', { terminated: { exitCode: 0 } })],
  containerStatuses: ['agent', 'courier', 'keeper'].map((name) => status(name, { running: {} })),
};

export class SimulatedPods {
  /** The requests that have come through it. */
  calls = 0;
  /** When the last pod was ordered to end. */
  lastOrderAt = 0;
  #ordered = new Set();
  #patches = new Limiter(8);

  static async start(cluster, namespace) {
    const pods = new SimulatedPods();
    const [cert, key] = ['crt', 'key'].map((kind) => readFileSync(cluster.path(`certs/apiserver.${kind}`)));
    const agent = new Agent({ ca: cert, keepAlive: true });
    pods.send = (path, options) => request(cluster.line.url + path, { agent, ...options });
    pods.asAdmin = { authorization: `Bearer ${JSON.parse(readFileSync(cluster.admin)).users[0].user.token}` };
    pods.path = `/api/v1/namespaces/${namespace}/pods`;

    const sockets = new WebSocketServer({ noServer: true });
    pods.server = createServer({ cert, key }, (asked, answer) => pods.#forward(asked, answer));
    pods.server.on('upgrade', (asked, socket, head) =>
      sockets.handleUpgrade(asked, socket, head, (opened) => pods.#exec(new URL(asked.url, 'https://x'), opened)),
    );
    await once(pods.server.listen({ port: 0, host: '127.0.0.1', backlog: 2048 }), 'listening');
    pods.url = `https://127.0.0.1:${pods.server.address().port}`;

    pods.watch = pods
      .send(`${pods.path}?watch=true&resourceVersion=0&timeoutSeconds=7200`, { headers: pods.asAdmin })
      .on('error', () => {});
    const [events] = await once(pods.watch.end(), 'response');
    createInterface({ input: events })
      .on('error', () => {})
      .on(
        'line',
        (line) =>
          line.startsWith('{"type":"ADDED"') && void pods.#setStatus(JSON.parse(line).object.metadata.name, OPEN),
      );
    return pods;
  }

  close() {
    this.watch.destroy();
    this.server.close().closeAllConnections();
  }

  #forward(asked, answer) {
    this.calls += 1;
    const onward = this.send(asked.url, { method: asked.method, headers: asked.headers });
    onward.on(
      'response',
      (reply) => reply.pipe(answer.writeHead(reply.statusCode, reply.headers)) && answer.flushHeaders(),
    );
    asked.pipe(onward).on('error', () => answer.destroy());
    answer.on('close', () => answer.writableFinished || onward.destroy());
  }

  #setStatus(pod, wanted) {
    const headers = { ...this.asAdmin, 'content-type': 'application/merge-patch+json' };
    return this.#patches.run(async () => {
      const patch = this.send(`${this.path}/${pod}/status`, { method: 'PATCH', headers });
      const [reply] = await once(patch.end(JSON.stringify({ status: wanted })), 'response');
      const said = await text(reply);
      if (reply.statusCode !== 200 && reply.statusCode !== 404) throw new Error(said);
    });
  }

  #exec(url, socket) {
    this.calls += 1;
    const [pod, argv] = [url.pathname.split('/').at(-2), url.searchParams.getAll('command')];
    const stdin = new PassThrough();
    const send = (channel, bytes, done) => socket.send(Buffer.concat([Buffer.of(channel), bytes]), () => done?.());
    const exit = () => send(STATUS, Buffer.from('{"status":"Success"}'), () => socket.close());
    socket.on('error', () => {}).on('close', () => stdin.end());
    socket.on('message', (bytes) =>
      bytes[0] === STDIN ? stdin.write(bytes.subarray(1)) : bytes[0] === CLOSE && stdin.end(),
    );
    if (argv.includes('feed')) {
      const stdout = new Writable({ write: (bytes, _, done) => send(STDOUT, bytes, done) });
      return void this.#feed(pod, stdin, stdout, JSON.parse(argv.at(-1))['events.jsonl']).then(exit);
    }
    stdin.resume().on('end', () => (exit(), argv.includes('unpack') && this.#setStatus(pod, KEPT)));
  }

  async #feed(pod, stdin, stdout, offset) {
    const state = {
      format: 1,
      progress: { ...NO_PROGRESS, action: 'Working' },
      child: null,
      baselineTree: null,
      ending: null,
    };
    const tell = (head, body = '') => void sendFrame(stdout, head, Buffer.from(body));
    const step = () => {
      const line = `${JSON.stringify({ type: 'text', text: 'A step. '.repeat(100), at: Date.now() })}\n`;
      tell({ kind: 'log', log: 'events.jsonl', offset }, line);
      offset += line.length;
      Object.assign(state.progress, { steps: state.progress.steps + 1, costMicros: state.progress.costMicros + 10 });
      tell({ kind: 'state' }, JSON.stringify(state));
    };
    const timers = [setInterval(() => tell({ kind: 'beat' }), BEAT_MS), setInterval(step, STEP_MS)];
    for await (const { head } of readFrames(stdin)) {
      if (head.kind === 'landed') break;
      if (head.kind === 'start') step();
      if (head.kind !== 'cancel') continue;
      if (!this.#ordered.has(pod)) this.lastOrderAt = performance.now();
      this.#ordered.add(pod);
      timers.forEach(clearInterval);
      for (const part of ['x'.repeat(4096), '']) tell({ kind: 'cargo', cargo: 'work.bundle' }, part);
      const seal = { failure: null, lostContainer: false };
      tell({ kind: 'end', seal }, JSON.stringify({ ...state, ending: { kind: head.why, detail: '' } }));
    }
    timers.forEach(clearInterval);
  }
}

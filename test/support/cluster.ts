// A real API server and controllers, and with `node` a real scheduler, kubelet and containerd.
import { execFile, spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { stringify } from 'smol-toml';
import which from 'which';
import { lacks, ROOT } from './outside.ts';

const PATH = [process.env.KUBERNETES_BIN ?? [], process.env.PATH, '/usr/sbin:/sbin'].flat().join(':');
const PROGRAMS = ['etcd', 'kube-apiserver', 'kubelet', 'kubectl', 'containerd', 'socat', 'ip'];
const CNI = '/usr/lib/cni';
const run = promisify(execFile);

export const NODE = '192.0.2.1';
/** Where pods on the node's network find what listens on `model.sock`. */
export const MODEL_URL = 'http://127.0.0.1:8099';

export const lacksCluster = () =>
  lacks(
    'Kubernetes, containerd and root',
    process.getuid?.() === 0 &&
      existsSync(CNI) &&
      PROGRAMS.every((name) => which.sync(name, { path: PATH, nothrow: true })),
    'See Tests in docs/architecture.md.',
  );

/** A port on loopback that leads to a socket, and that can be made to fail. */
export class Line {
  #open = new Set();
  isDown = false;

  static async to(socket) {
    const line = new Line();
    line.server = createServer({ noDelay: true }, (near) => {
      if (line.isDown) return void near.destroy();
      const far = connect(socket);
      line.#open.add(near);
      for (const [one, other] of [
        [near, far],
        [far, near],
      ]) {
        one.pipe(other);
        one.on('error', () => other.destroy()).on('close', () => line.#open.delete(one));
      }
      near.on('close', () => far.destroy());
    });
    await once(line.server.listen(0, '127.0.0.1'), 'listening');
    line.url = `https://127.0.0.1:${line.server.address().port}`;
    return line;
  }

  /** Breaks every connection. */
  cut() {
    for (const socket of this.#open) socket.resetAndDestroy();
  }

  down() {
    this.isDown = true;
    this.cut();
  }

  up() {
    this.isDown = false;
  }

  close() {
    this.down();
    this.server.close();
  }
}

export class TestCluster {
  dir = mkdtempSync('/tmp/signalbox-cluster-');
  #token = randomUUID();
  #spaces = 0;

  /** With a `podman` it has a node, on which that one's plain image is. */
  static async start({ podman = null } = {}) {
    const cluster = new TestCluster();
    try {
      await cluster.#start(podman);
      return cluster;
    } catch (error) {
      await cluster.stop();
      throw error;
    }
  }

  async #start(podman) {
    this.#writeSettings();
    const own = ['--net', '--uts', '--ipc', '--pid', '--fork', '--mount-proc', '--kill-child'];
    const script = [join(ROOT, 'test/support/cluster.sh'), this.dir, podman ? 'node' : ''];
    this.child = spawn('unshare', [...own, 'bash', ...script], {
      env: { PATH, HOME: this.dir },
      stdio: ['pipe', 'ignore', 'inherit'],
    });
    this.line = await Line.to(this.path('api.sock'));
    this.admin = this.writeKubeconfig(this.path('admin.json'), this.line.url, this.#token);
    if (podman) {
      const pause = podman.derive('pause', 'ENTRYPOINT ["/bin/sleep", "2147483647"]');
      await this.#until(() => this.ctr('version'));
      await this.addImages(podman, podman.plainImage(), pause);
      writeFileSync(this.path('images.ready'), '');
    }
    await this.#until(() => this.kubectl('get', 'serviceaccount', 'default'));
    const isSchedulable = async () => (await this.get('node', NODE)).spec.taints === undefined;
    if (podman) await this.#until(isSchedulable);
  }

  path(name) {
    return join(this.dir, name);
  }

  async addImages(podman, ...images) {
    const archive = this.path('images.tar');
    podman.run('save', '--quiet', '--multi-image-archive', `--output=${archive}`, ...images);
    await this.ctr('images', 'import', '--no-unpack', archive);
    rmSync(archive);
  }

  /** The node's container runtime, behind the kubelet's back. */
  ctr(...args) {
    return run('ctr', ['--address', this.path('containerd.sock'), '--namespace', 'k8s.io', ...args], { env: { PATH } });
  }

  /** As the cluster's administrator. A last argument `{ input }` is its stdin. */
  async kubectl(...args) {
    const { input = '' } = typeof args.at(-1) === 'object' ? args.pop() : {};
    const env = { PATH, HOME: this.dir, KUBECONFIG: this.admin };
    const running = run('kubectl', args, { env, maxBuffer: 2 ** 28 });
    running.child.stdin.on('error', () => {}).end(input);
    return (await running).stdout;
  }

  async get(...args) {
    return JSON.parse(await this.kubectl('get', '--output=json', ...args));
  }

  /** The shipped RBAC manifest under a new namespace's name, and a token of its console. */
  async newNamespace() {
    const namespace = `agents-${(this.#spaces += 1)}`;
    await this.kubectl('create', '--filename=-', { input: shipped('rbac.yaml', namespace) });
    const token = await this.kubectl('create', 'token', 'signalbox-console', '--duration=3h', '-n', namespace);
    return { namespace, token: token.trim() };
  }

  writeKubeconfig(path, server, token, namespace) {
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'test', cluster: { server, 'certificate-authority': this.path('certs/apiserver.crt') } }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test', namespace } }],
      'current-context': 'test',
    };
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, JSON.stringify(config));
    return path;
  }

  /** What a namespace's console has asked of the API server, by the server's own log, each as "verb resource". */
  calls(namespace) {
    return readFileSync(this.path('audit.log'), 'utf8')
      .split('\n')
      .slice(0, -1)
      .filter((line) => line.includes(`"system:serviceaccount:${namespace}:signalbox-console"`))
      .map((line) => JSON.parse(line))
      .map(({ verb, objectRef }) => `${verb} ${[objectRef?.resource, objectRef?.subresource ?? []].flat().join('/')}`);
  }

  async stop() {
    this.line?.close();
    if (this.child?.exitCode === null) await Promise.all([once(this.child, 'exit'), this.child.stdin.end()]);
    rmSync(this.dir, { recursive: true, force: true });
  }

  async #until(check) {
    for (const start = Date.now(); ; await delay(500)) {
      const answer = await check().catch((error) => error);
      if (answer && !(answer instanceof Error)) return;
      if (this.child.exitCode !== null || Date.now() - start > 280_000)
        throw new Error(`The cluster did not start. ${answer}`);
    }
  }

  #writeSettings() {
    const write = (name, value) =>
      writeFileSync(this.path(name), typeof value === 'string' ? value : JSON.stringify(value));
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    write('sa.key', privateKey.export({ type: 'pkcs1', format: 'pem' }));
    write('tokens.csv', `${this.#token},admin,1,system:masters\n`);
    this.writeKubeconfig(this.path('inside.json'), 'https://127.0.0.1:6443', this.#token);
    write('audit.json', {
      apiVersion: 'audit.k8s.io/v1',
      kind: 'Policy',
      omitStages: ['ResponseStarted', 'ResponseComplete'],
      rules: [{ level: 'Metadata', userGroups: ['system:serviceaccounts'] }],
    });
    mkdirSync(this.path('cni'));
    const ipam = { type: 'host-local', subnet: '198.51.100.0/24' };
    write('cni/pods.conf', { cniVersion: '0.3.1', name: 'pods', type: 'ptp', ipam });
    const cri = {
      sandbox_image: 'localhost/pause:latest',
      restrict_oom_score_adj: true,
      cni: { bin_dir: CNI, conf_dir: this.path('cni') },
    };
    const grpc = { address: this.path('containerd.sock') };
    const plugins = { 'io.containerd.grpc.v1.cri': cri, 'io.containerd.internal.v1.opt': { path: this.path('opt') } };
    write('containerd.toml', stringify({ version: 2, grpc, plugins }));
    write('kubelet.json', {
      apiVersion: 'kubelet.config.k8s.io/v1beta1',
      kind: 'KubeletConfiguration',
      containerRuntimeEndpoint: `unix://${grpc.address}`,
      cgroupDriver: 'cgroupfs',
      cgroupsPerQOS: false,
      enforceNodeAllocatable: [],
      failSwapOn: false,
      protectKernelDefaults: true,
      makeIPTablesUtilChains: false,
      oomScoreAdj: 0,
      resolvConf: '',
      authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
      authorization: { mode: 'AlwaysAllow' },
      evictionHard: { 'nodefs.available': '1Mi' },
      imageGCHighThresholdPercent: 100,
    });
  }
}

/** A manifest of `build/kubernetes`, for another namespace. */
export function shipped(name, namespace) {
  const text = readFileSync(join(ROOT, 'build/kubernetes', name), 'utf8');
  return text.replaceAll(/^(\s*name(?:space)?): signalbox$/gm, `$1: ${namespace}`);
}

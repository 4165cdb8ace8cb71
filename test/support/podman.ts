// Real Podman, with settings and storage of the tests' own, and images made of this machine's programs.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'smol-toml';
import which from 'which';
import { lacks, ROOT, testTool } from './outside.ts';

export const lacksPodman = () =>
  lacks(
    'Podman, runc and busybox',
    process.platform === 'linux' && ['podman', 'runc', 'busybox'].every((name) => which.sync(name, { nothrow: true })),
    'On Debian: apt-get install podman runc busybox-static.',
  );

export const DOCKER = process.env.DOCKER_BIN ?? which.sync('docker', { nothrow: true });
export const lacksDocker = () =>
  lacks("Docker's client", DOCKER !== null, 'Put docker on PATH, or its path in DOCKER_BIN.');

const AGENTS = {
  claude: '@anthropic-ai/claude-code/bin/claude.exe',
  opencode: 'opencode-ai/bin/opencode.exe',
  codex: '@openai/codex/bin/codex.js',
  pi: '@earendil-works/pi-coding-agent/dist/bundle/cli.js',
};

export class Podman {
  /** `dir` must be short, as sockets are made in it. */
  constructor(dir) {
    this.dir = dir;
    this.env = { CONTAINERS_CONF: join(dir, 'containers.conf'), CONTAINERS_STORAGE_CONF: join(dir, 'storage.conf') };
    if (existsSync(this.env.CONTAINERS_STORAGE_CONF)) return;
    // Where there is no CAP_SYS_RESOURCE the default limits cannot be set, and crun refuses hybrid cgroups.
    const settings = {
      containers: { default_ulimits: ['nofile=4096:4096', 'nproc=4096:4096'] },
      engine: { runtime: 'runc', tmp_dir: join(dir, 'tmp'), events_logger: 'none' },
    };
    const storage = { driver: 'overlay', graphroot: join(dir, 'graph'), runroot: join(dir, 'run') };
    writeFileSync(this.env.CONTAINERS_CONF, stringify(settings));
    writeFileSync(this.env.CONTAINERS_STORAGE_CONF, stringify({ storage }));
  }

  run(...args) {
    return execFileSync('podman', args, { env: this.#ownEnv(), encoding: 'utf8', stdio: 'pipe' }).trim();
  }

  /** Serves Docker's API on a socket. */
  serve(socket) {
    return spawn('podman', ['system', 'service', '--time=0', `unix://${socket}`], {
      env: this.#ownEnv(),
      stdio: 'ignore',
    });
  }

  /** The names of those that start so, running or not. */
  containers(prefix) {
    return this.run('ps', '--all', '--format={{.Names}}')
      .split('\n')
      .filter((name) => name.startsWith(prefix));
  }

  /** A shell, git, Node and the scripted agent. */
  plainImage() {
    return this.#image('localhost/plain', () => {});
  }

  /** The same with the real agent CLIs. Podman mounts their packages under `env`, since importing a gigabyte is slow. */
  agentsImage() {
    const image = this.#image('localhost/agents', (root) => {
      addProgram(root, '/bin/bash');
      for (const [name, program] of Object.entries(AGENTS)) {
        addLibraries(root, testTool(program));
        symlinkSync(join('/opt/node_modules', program), join(root, 'usr/bin', name));
      }
    });
    const settings = parse(readFileSync(this.env.CONTAINERS_CONF, 'utf8'));
    Object.assign(settings.containers, { volumes: [`${testTool('.')}:/opt/node_modules:ro`] });
    const CONTAINERS_CONF = join(this.dir, 'agents.conf');
    writeFileSync(CONTAINERS_CONF, stringify(settings));
    return { image, env: { CONTAINERS_CONF } };
  }

  /** The plain one with Claude Code inside it, for a runtime that mounts nothing. */
  claudeImage() {
    return this.#image('localhost/claude', (root) => {
      addProgram(root, '/bin/bash');
      addProgram(root, testTool(AGENTS.claude), '/usr/bin/claude');
    });
  }

  /** The plain one with this machine's npm. */
  npmImage() {
    return this.#image('localhost/with-npm', (root) => {
      cpSync(join(realpathSync(which.sync('npm')), '../..'), join(root, 'opt/npm'), { recursive: true });
      symlinkSync('/opt/npm/bin/npm-cli.js', join(root, 'usr/bin/npm'));
    });
  }

  /** Another image from a Containerfile's lines, which start from the plain one. */
  derive(name, ...lines) {
    const context = mkdtempSync(join(this.dir, 'context-'));
    writeFileSync(join(context, 'Containerfile'), [`FROM ${this.plainImage()}`, ...lines].join('\n'));
    this.run('build', '--quiet', '--pull=never', '--network=none', `--tag=localhost/${name}`, context);
    return `localhost/${name}`;
  }

  dispose() {
    if (existsSync(join(this.dir, 'graph'))) {
      this.run('rm', '--all', '--force', '--time=0');
      spawnSync('umount', [join(this.dir, 'graph/overlay')]);
    }
    if (process.getuid?.() === 0 || !existsSync(join(this.dir, 'graph')))
      rmSync(this.dir, { recursive: true, force: true });
    else this.run('unshare', 'rm', '-rf', this.dir);
  }

  #image(name, addMore) {
    if (spawnSync('podman', ['image', 'exists', name], { env: this.#ownEnv() }).status === 0) return name;
    const root = mkdtempSync(join(this.dir, 'root-'));
    for (const folder of ['bin', 'usr/bin', 'tmp', 'etc', 'opt']) mkdirSync(join(root, folder), { recursive: true });
    chmodSync(join(root, 'tmp'), 0o1777);
    const busybox = which.sync('busybox');
    addProgram(root, busybox, '/bin/busybox');
    for (const applet of execFileSync(busybox, ['--list'], { encoding: 'utf8' }).split('\n'))
      if (applet !== '' && applet !== 'busybox') symlinkSync('busybox', join(root, 'bin', applet));
    symlinkSync('/bin/env', join(root, 'usr/bin/env'));
    // Debian's shell, as in the shipped image.
    rmSync(join(root, 'bin/sh'));
    addProgram(root, '/bin/sh');
    addProgram(root, '/usr/bin/git');
    addProgram(root, process.execPath, '/usr/bin/node');
    cpSync(join(ROOT, 'test/support/agent.mjs'), join(root, 'opt/agent.mjs'));
    addMore(root);
    execFileSync('tar', ['-C', root, '-cf', `${root}.tar`, ...readdirSync(root)]);
    this.run('import', '--quiet', '--change=ENV PATH=/usr/bin:/bin', `${root}.tar`, name);
    for (const path of [root, `${root}.tar`]) rmSync(path, { recursive: true });
    return name;
  }

  #ownEnv() {
    const { PATH, XDG_RUNTIME_DIR } = process.env;
    return { PATH, XDG_RUNTIME_DIR, HOME: this.dir, ...this.env };
  }
}

function addProgram(root, path, as = path) {
  cpSync(realpathSync(path), join(root, as));
  addLibraries(root, path);
}

function addLibraries(root, program) {
  const { stdout } = spawnSync('ldd', [program], { encoding: 'utf8' });
  for (const [library] of stdout.matchAll(/(?<=\s)\/\S+/g)) cpSync(realpathSync(library), join(root, library));
}

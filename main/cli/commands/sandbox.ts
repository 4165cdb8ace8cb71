import { type Command, InvalidArgumentError } from 'commander';
import { checkImages } from '../../engine/doctor-sandbox.ts';
import { refuseInsideRun } from '../../governance/trust.ts';
import { buildImage } from '../../sandbox/build.ts';
import { locateRuntime, requireImageName, SHIPPED_IMAGE } from '../../sandbox/terms.ts';
import { addCommand, addGroup, EXIT, type ExitCode, filled, inProject, type Shell } from '../command.ts';
import { findingLines } from '../findings.ts';
import { indent } from '../terminal.ts';

interface BuildOptions {
  tag: string;
  base?: string;
  buildArg?: string[];
  network?: string;
}

export function addSandboxCommands(program: Command): void {
  const sandbox = addGroup(
    program,
    'sandbox',
    'build and test the image that confined runs use',
    'signalbox sandbox build',
  );
  addCommand(sandbox, 'build', 'build the shipped image, with the agent CLIs', 'signalbox sandbox build --base node:24')
    .option('--base <image>', 'the image to start from', filled)
    .option('--tag <name>', 'what to call it', filled, SHIPPED_IMAGE)
    .option('--build-arg <name=value>', "set one of the Containerfile's arguments; can be given again", assignments)
    .option('--network <name>', 'the network to build on', filled)
    .action((options: BuildOptions, command: Command) => inProject(command, (shell) => build(shell, options)));

  addCommand(sandbox, 'check', 'test an image against the contract', 'signalbox sandbox check shop-agents:2')
    .argument('[image]', 'by default, each that a route uses', filled)
    .action((image: string | undefined, _: unknown, command: Command) =>
      inProject(command, (shell) => check(shell, image)),
    );
}

async function build({ engine, terminal }: Shell, { tag, base, buildArg = [], network }: BuildOptions): Promise<void> {
  const { env, configSource } = engine;
  refuseInsideRun(env);
  const { sandbox } = configSource.get();
  requireImageName(tag, '--tag');
  if (base !== undefined) requireImageName(base, '--base');
  const runtime = locateRuntime(sandbox.runtime, env);
  await buildImage(runtime, env, { tag, base, buildArgs: buildArg, network }, (line) => terminal.progress(line));
  const steps = [
    ...(sandbox.runtime === 'kubernetes' ? ['push it to a registry that the cluster can pull from'] : []),
    ...((sandbox.image ?? SHIPPED_IMAGE) === tag ? [] : [`set sandbox.image = "${tag}"`]),
    'run signalbox sandbox check',
    ...(sandbox.enabled ? [] : ['set sandbox.enabled = true']),
  ];
  terminal.result(
    { image: tag, runtime: runtime.name },
    `Built ${tag} with ${runtime.name}.`,
    `Next: ${steps.join(', then ')}.`,
  );
}

async function check({ engine, terminal }: Shell, named: string | undefined): Promise<ExitCode> {
  const images = await checkImages(engine, named);
  const ok = images.every(({ findings }) => findings.every(({ status }) => status === 'ok'));
  terminal.result(
    { ok, images },
    ...images.map(({ image, findings }) => [image, indent(findingLines(findings).join('\n'))]),
  );
  return ok ? EXIT.fine : EXIT.trouble;
}

function assignments(typed: string, earlier: string[] = []): string[] {
  if (/^\w+=/.test(typed)) return [...earlier, typed];
  throw new InvalidArgumentError('Expected NAME=VALUE.');
}

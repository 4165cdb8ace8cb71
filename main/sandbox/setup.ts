import { Refusal } from '../model/problem.ts';
import type { Setup } from '../runners/runner.ts';
import { isPod, type Terms } from './terms.ts';

/** Such a setting names a file or folder of this machine. */
const NAMES_A_PATH = /_(DIR|HOME|PATH|CONFIG)$/;
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** A runner's setup as it is in a container: the image's own program, and one credential. */
export function confine(runner: string, setup: Setup, env: NodeJS.ProcessEnv, terms: Terms): Setup {
  const { program, args = setup.args, address } = setup.confined;
  const keys = setup.confined.keys.filter((name) => !setup.withholdEnv.includes(name));
  const key = keys.find((name) => env[name]);
  if (keys.length > 0 && key === undefined) throw noCredential(runner, keys, terms);
  const withholdEnv = [...setup.withholdEnv, ...keys.filter((name) => name !== key)];
  const passEnv = (setup.confined.passEnv ?? setup.passEnv).filter((name) => !NAMES_A_PATH.test(name));
  const addresses = [address, ...passEnv.filter((name) => name.endsWith('_BASE_URL')).map((name) => env[name])];
  const local = addresses.map((url) => URL.parse(url ?? '')).find((url) => url && LOOPBACK.test(url.hostname));
  if (local && terms.network !== 'host') {
    throw new Refusal(
      `${runner} is sent to ${local.host}, which inside a container is the container itself.`,
      isPod(terms)
        ? 'Use an address that pods can reach, such as that of a Service.'
        : 'Use an address that containers can reach: host.containers.internal on Podman, host.docker.internal on Docker Desktop, else the address of the bridge. Or set sandbox.network = "host".',
    );
  }
  const { ELECTRON_RUN_AS_NODE: _, ...setEnv } = setup.setEnv;
  const billing = key !== undefined && setup.billing === 'unknown' ? 'api' : setup.billing;
  return { ...setup, program, args, passEnv, withholdEnv, setEnv, billing };
}

function noCredential(runner: string, keys: string[], terms: Terms): Refusal {
  const needs = `${runner} needs ${keys.join(' or ')}`;
  const hint = runner === 'claude-code' ? ' For a subscription, claude setup-token gives CLAUDE_CODE_OAUTH_TOKEN.' : '';
  if (!isPod(terms)) {
    return new Refusal(
      `In the sandbox ${needs}, and ${keys.length > 1 ? 'none is' : 'that is not'} set.`,
      `Set it where Signalbox is started: a login on this machine does not reach a container.${hint}`,
    );
  }
  if (terms.secret !== null)
    return new Refusal(
      `In a pod ${needs}, and the Secret ${terms.secret} has no such key.`,
      `Add it to the Secret.${hint}`,
    );
  return new Refusal(
    `In a pod ${needs}, and sandbox.kubernetes.secret is not set.`,
    `Put it in a Secret in the namespace ${terms.place.namespace}, and name that there.${hint}`,
  );
}

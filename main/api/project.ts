import { z } from 'zod';
import { parseTypedValue, requireLeaf } from '../config/file.ts';
import type { KewFile } from '../config/kew.ts';
import { LEAVES, valueAt } from '../config/keys.ts';
import type { Layer } from '../config/layers.ts';
import { trackerTypeOf } from '../engine/connect.ts';
import { diagnose } from '../engine/doctor.ts';
import { initProject } from '../engine/init.ts';
import { refuseBrokenRoute } from '../engine/route-override.ts';
import { findRemote } from '../git/remote.ts';
import { Refusal } from '../model/problem.ts';
import { RUNNERS } from '../runners/registry.ts';
import { operatorProcedure, procedure } from './procedure.ts';

export interface Setting {
  key: string;
  /** Null where it is unset, and what applies depends on the item or the repository. */
  value: unknown;
  layer: Layer;
  hasEffect: boolean;
  /** Where a `kew.toml` is read: how it came by the value, or what stands in for a key with no effect. */
  note?: string;
}

export const project = {
  init: operatorProcedure
    .input(
      z.object({ tracker: z.enum(['local', 'github', 'gitea', 'linear']).optional(), live: z.boolean().optional() }),
    )
    .handler(({ context: { engine, actor }, input }) => initProject(engine, actor, input)),

  /** What a script or an exit code needs beyond the overview. It works with a broken config too. */
  state: procedure.handler(async ({ context: { engine } }) => {
    const { store, root } = engine;
    const context = await engine.connect().catch(() => null);
    const writes = context ? store.outbox.all(context.tracker.key) : [];
    return {
      root,
      stateDir: store.dir,
      pausedBy: store.settings.get('pause')?.by ?? null,
      stuckWrite: writes.find(({ error, refused }) => error !== null && !refused)?.error ?? null,
    };
  }),

  doctor: procedure.handler(({ context }) => diagnose(context.engine)),

  settings: procedure.handler(async ({ context: { engine } }): Promise<Setting[]> => {
    const { config, layers, kew } = engine.configSource.layered();
    const remote = await findRemote(engine.git);
    const derived: Record<string, unknown> = {
      'project.repo': remote?.repo,
      'tracker.type': trackerTypeOf(config, remote),
      'agent.model': RUNNERS.find(({ name }) => name === config.agent.runner)?.defaultModel,
    };
    const own = [...LEAVES.keys()].map((key): Setting => {
      const layer = layers.get(key) ?? 'default';
      const note = kew && noteOn(kew, key, layer);
      const value = valueAt(config, key) ?? derived[key] ?? null;
      return { key, value, layer, hasEffect: true, ...(note && { note }) };
    });
    const idle = (kew?.idle ?? []).map(({ key, value, note }): Setting => ({
      key,
      value,
      layer: 'file',
      hasEffect: false,
      ...(note && { note }),
    }));
    return [...own, ...idle];
  }),

  /** Sets a runtime override from typed text, or with null reverts it. */
  override: operatorProcedure
    .input(z.object({ key: z.string(), value: z.string().nullable() }))
    .handler(async ({ context: { engine, actor }, input: { key, value } }) => {
      const { store, configSource } = engine;
      // Over a config that cannot be read, an override would seem to fail and yet be kept.
      configSource.get();
      const to = value === null ? null : parseTypedValue(key, value, key);
      if (value !== null) await refuseBrokenRoute(engine, key, to);
      store.transaction(() => {
        const { [key]: earlier, ...others } = store.settings.get('overrides') ?? {};
        if (value === null && earlier === undefined) {
          requireLeaf(key);
          throw new Refusal(`${key} has no override.`, 'See signalbox config for the layer that sets it.');
        }
        const from = valueAt(configSource.get(), key) ?? null;
        store.settings.set('overrides', value === null ? others : { ...others, [key]: to });
        engine.record(actor, 'project.override', { key, from, to });
        store.settings.increment('syncWanted');
      });
    }),
};

function noteOn({ defaults, givenBy }: KewFile, key: string, layer: Layer): string | undefined {
  if (layer === 'default' && defaults.has(key)) return "The default is kew's.";
  return layer === 'file' && givenBy.has(key) ? `Set by ${givenBy.get(key)}.` : undefined;
}

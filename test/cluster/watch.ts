import { describe, expect, onTestFinished, test } from 'vitest';
import { ClusterApi, locate } from '../../main/cluster/api.ts';
import { LABELS } from '../../main/cluster/place.ts';
import { PodWatch } from '../../main/cluster/watch.ts';
import { podProject, shared } from './support.ts';

/** `firstVersion` stands in for that of the first list. Its pods name a scheduler that is not there, and so stay pending. */
async function openWatch(firstVersion = null) {
  const { env, kubectl, line, namespace } = await podProject();
  const api = new ClusterApi(locate(env, {}));
  const listPods = api.listPods.bind(api);
  const versions = [firstVersion];
  api.listPods = async (...args) => listPods(...args).then((version) => versions.shift() ?? version);
  const watch = new PodWatch(Promise.resolve(api), 'shop');
  await kubectl('label', 'namespace', namespace, 'pod-security.kubernetes.io/enforce-');
  const addPod = (job, project = 'shop') =>
    kubectl(
      'run',
      job,
      '--image=absent',
      `--labels=${LABELS.project}=${project},${LABELS.job}=${job}`,
      '--overrides={"spec":{"schedulerName":"none"}}',
    );
  const follow = (job) => {
    const trail = watch.follow(job);
    onTestFinished(() => trail[Symbol.dispose]());
    return trail;
  };
  const count = (call) => shared.cluster.calls(namespace).filter((one) => one === call).length;
  return { watch, follow, addPod, kubectl, line, count };
}

const stagesOf = (trails) => () => trails.map(({ sight }) => sight?.stage);

export function describeWatch() {
  describe('the watch', () => {
    test('is one for all Jobs, goes on after a broken connection, and catches up after an outage', async () => {
      const { watch, follow, addPod, kubectl, line, count } = await openWatch();
      const trails = ['a', 'b', 'c', 'foreign'].map(follow);
      await watch.requireCurrent();
      await addPod('foreign', 'another');
      await addPod('a');
      await expect.poll(stagesOf(trails)).toEqual(['pending', undefined, undefined, undefined]);
      expect([count('list pods'), count('watch pods')]).toEqual([1, 1]);

      line.cut();
      await addPod('b');
      await expect.poll(stagesOf(trails)).toEqual(['pending', 'pending', undefined, undefined]);
      expect([count('list pods'), count('watch pods')]).toEqual([1, 2]);

      line.down();
      await expect.poll(() => watch.trouble?.message).toContain('cannot be reached');
      await kubectl('delete', 'pod', 'a');
      await addPod('c');
      line.up();
      await expect.poll(stagesOf(trails)).toEqual(['gone', 'pending', 'pending', undefined]);
      expect(watch.trouble).toBeNull();
    });

    test('lists again where the server says that its version has expired', async () => {
      const { watch, follow, addPod, count } = await openWatch('1');
      const trail = follow('a');
      await expect.poll(() => count('watch pods')).toBe(2);
      await addPod('a');
      await expect.poll(stagesOf([trail])).toEqual(['pending']);
      expect([count('list pods'), watch.trouble]).toEqual([2, null]);
    });
  });
}

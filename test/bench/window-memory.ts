import { expect, launch } from '../e2e/window.ts';
import { TestProject } from '../support/project.ts';
import { gate } from '../support/script.ts';

const SMALL = 5000;
const LARGE = 50_000;
const BURST = 500;

/** A burst of prose, reads and edits that ends with a line naming how many events there have been. */
function burstUpTo(total) {
  const events = Array.from({ length: BURST / 5 }, (_, n) => {
    const id = `${total}-${n}`;
    const file_path = `src/file-${id}.ts`;
    return [
      { type: 'tool_call', id: `r${id}`, name: 'Read', input: { file_path } },
      { type: 'tool_result', id: `r${id}`, output: `export const name = '${id}';\n`.repeat(10) },
      { type: 'tool_call', id: `e${id}`, name: 'Edit', input: { file_path, old_string: id, new_string: `${id}!` } },
      { type: 'tool_result', id: `e${id}`, output: 'Edited.' },
      { type: 'text', text: `That makes **${total - BURST + 5 * (n + 1)}** events.` },
    ];
  });
  return { raw: events.flatMap((group) => group.map((event) => `${JSON.stringify(event)}\n`)).join('') };
}

/** The page's JavaScript heap after a collection, with the Run pane following 5,000 events and then 50,000. */
export async function measureWindowMemory(): Promise<{ smallMb: number; largeMb: number }> {
  const project = new TestProject();
  let window;
  try {
    const totals = Array.from({ length: LARGE / BURST }, (_, n) => (n + 1) * BURST);
    project.script('default', [...totals.flatMap((total) => [gate(String(total)), burstUpTo(total)]), { hang: true }]);
    await project.init();
    const id = await project.add();
    window = await launch(project.env, '--project', project.root);
    const { page, card } = window;
    await card(id, 'Working').click();
    const devtools = await page.context().newCDPSession(page);

    const heapMb = {};
    for (const total of totals) {
      project.open(String(total));
      await expect(page.getByRole('log')).toContainText(`That makes ${total} events.`);
      if (total !== SMALL && total !== LARGE) continue;
      await devtools.send('HeapProfiler.collectGarbage');
      heapMb[total] = (await devtools.send('Runtime.getHeapUsage')).usedSize / 2 ** 20;
    }
    return { smallMb: heapMb[SMALL], largeMb: heapMb[LARGE] };
  } finally {
    await window?.close();
    await project.dispose();
  }
}

import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, onTestFinished, test } from 'vitest';
import { say, SUCCEED } from '../support/script.ts';
import { liveProject, openConsole } from './fixtures.ts';
import { expect, lacksWindow } from './window.ts';

/** A server that nothing in the window should ever reach. */
async function outsideServer() {
  const requests = [];
  const server = createServer((request, response) => response.end(String(requests.push(request.url))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

describe.skipIf(lacksWindow())('the window', () => {
  test('text from issues and agents stays text, and only web links open', async () => {
    const { url, requests } = await outsideServer();
    const { project, api } = await liveProject();
    const title = `<img src="${url}/title" onerror="window.ran = true">`;
    const body = [
      '<script>window.ran = true</script>',
      `<iframe src="${url}/frame"></iframe>`,
      `![a chart](${url}/image) [script](javascript:window.ran=true) [file](file://${project.dir}) [the docs](${url}/docs)`,
    ].join('\n\n');
    project.script('default', [say(body), ...SUCCEED]);
    const { id } = await api.items.add({ title, body, ready: true });
    const { app, page, card } = await openConsole(project);
    await app.evaluate(({ shell }) => {
      globalThis.opened = [];
      shell.openExternal = async (link) => void globalThis.opened.push(link);
    });

    await expect(card(id, 'Review')).toContainText(title);
    await card(id).click();
    for (const name of ['Run r1', `Issue #${id}`]) {
      const pane = page.getByRole('region', { name });
      await expect(pane).toContainText('<script>window.ran = true</script>');
      await expect(pane.locator('.markdown').first().getByRole('link')).toHaveText(['[image: a chart]', 'the docs']);
      await expect(page.locator('#root').locator('img, iframe, script')).toHaveCount(0);
      await page.keyboard.press('i');
    }
    await page.getByRole('link', { name: 'the docs' }).click();
    await expect.poll(() => app.evaluate(() => globalThis.opened)).toEqual([`${url}/docs`]);
    expect(await page.evaluate(() => window.ran)).toBeUndefined();
    expect(requests).toEqual([]);
  });

  test('the page has no Node, network, inline script, permissions, new windows or way out', async () => {
    const { url, requests } = await outsideServer();
    const { project } = await liveProject();
    const { app, page, errors, button } = await openConsole(project);
    await expect(button('Write the first issue')).toBeVisible();

    const found = await page.evaluate(async (outside) => {
      document.head.append(Object.assign(document.createElement('script'), { textContent: 'window.ran = true' }));
      return {
        globals: ['require', 'process', 'Buffer', 'ipcRenderer', 'ran'].filter((name) => name in window),
        fetched: await fetch(outside).then(
          () => true,
          () => false,
        ),
        notifications: await Notification.requestPermission(),
        popup: window.open(outside),
      };
    }, url);
    expect(found).toEqual({ globals: [], fetched: false, notifications: 'denied', popup: null });
    expect(errors.splice(0).join('\n')).toContain('Content Security Policy');

    const navigation = await app.evaluate(async ({ BrowserWindow }, outside) => {
      const windows = BrowserWindow.getAllWindows();
      const contents = windows[0].webContents;
      const asked = new Promise((resolve) => contents.once('will-frame-navigate', resolve));
      await contents.executeJavaScript(`location.href = ${JSON.stringify(outside)}`);
      const { sandbox, contextIsolation } = contents.getLastWebPreferences();
      return { refused: (await asked).defaultPrevented, windows: windows.length, sandbox, contextIsolation };
    }, url);
    expect(navigation).toEqual({ refused: true, windows: 1, sandbox: true, contextIsolation: true });
    expect(await page.evaluate(() => location.protocol)).toBe('signalbox:');
    expect(requests).toEqual([]);
  });

  test('a port from any other page is closed', async () => {
    const { project } = await liveProject();
    const { app, button } = await openConsole(project);
    await expect(button('Write the first issue')).toBeVisible();

    const fate = await app.evaluate(async ({ BrowserWindow, MessageChannelMain }) => {
      const contents = BrowserWindow.getAllWindows()[0].webContents;
      await contents.loadURL('data:text/html,another page');
      const { port1, port2 } = new MessageChannelMain();
      const closed = new Promise((resolve) => port1.once('close', () => resolve('closed')));
      port1.start();
      contents.ipc.emit('signalbox:port', { senderFrame: contents.mainFrame, ports: [port2] });
      return closed;
    });
    expect(fate).toBe('closed');
  });
});

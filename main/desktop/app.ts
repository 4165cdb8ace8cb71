import { app, dialog } from 'electron';
import { describeProblem, problemOf } from '../model/problem.ts';
import { serveApi } from './bridge.ts';
import { ProjectHost } from './host.ts';
import { PAGE_URL, registerPageScheme, servePage } from './page.ts';
import { createWindow } from './window.ts';

export function startDesktop(projectDir: string | null): void {
  const host = new ProjectHost(process.env, projectDir);
  registerPageScheme();
  app.on('window-all-closed', () => app.quit());
  app.once('will-quit', (event) => {
    event.preventDefault();
    host.close().then(() => app.exit(0), fail);
  });
  // Electron never becomes ready while an ES module entry is still being awaited.
  app
    .whenReady()
    .then(() => showConsole(host))
    .catch(fail);
}

async function showConsole(host: ProjectHost): Promise<void> {
  servePage();
  const window = createWindow();
  serveApi({ host, window });
  await window.loadURL(PAGE_URL).catch((error: unknown) => {
    // Closing the window while it loads fails the load.
    if (!window.isDestroyed()) throw error;
  });
}

function fail(error: unknown): void {
  console.error(error);
  dialog.showErrorBox('Signalbox cannot go on', describeProblem(problemOf(error)));
  app.exit(2);
}

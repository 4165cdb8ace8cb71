import { BrowserWindow, nativeTheme, type WebContents } from 'electron';
import { join } from 'node:path';

export function createWindow(): BrowserWindow {
  const window = new BrowserWindow({
    title: 'Signalbox',
    width: 1440,
    height: 900,
    minWidth: 960,
    minHeight: 600,
    autoHideMenuBar: true,
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#0b0c0e' : '#f5f6f7',
    webPreferences: {
      preload: join(import.meta.dirname, '../preload/index.cjs'),
      contextIsolation: true,
      sandbox: true,
      nodeIntegration: false,
      webviewTag: false,
      spellcheck: false,
    },
  });
  harden(window.webContents);
  return window;
}

function harden(contents: WebContents): void {
  contents.on('will-frame-navigate', (event) => event.preventDefault());
  contents.setWindowOpenHandler(() => ({ action: 'deny' }));
  contents.session.setPermissionRequestHandler((_contents, _permission, answer) => answer(false));
  contents.session.setPermissionCheckHandler(() => false);
  contents.session.on('will-download', (event) => event.preventDefault());
  // Off Linux and Windows the spell checker is the system's; on them Chromium would download dictionaries.
  contents.session.setSpellCheckerLanguages([]);
}

import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import which from 'which';
import { shellQuote } from '../../main/model/text.ts';
import { lacks } from '../support/outside.ts';
import { CLI } from '../support/project.ts';

const TMUX = which.sync('tmux', { nothrow: true });

export const lacksTmux = () => lacks('tmux', TMUX !== null, 'Install tmux.');

/** `signalbox tui` in a terminal of its own. When it ends, the shell says whether the terminal is as it was. */
export function openTui(project, { args = [], columns = 100, rows = 30 } = {}) {
  const socket = join(project.dir, 'tmux');
  const env = { ...project.env, LANG: 'C.UTF-8', SHELL: '/bin/sh' };
  const tmux = (...words) =>
    execFileSync(TMUX, ['-u', '-f', '/dev/null', '-S', socket, ...words], { env, encoding: 'utf8' });
  const tui = [process.execPath, CLI, 'tui', ...args].map(shellQuote).join(' ');
  const script = `read go; modes=$(stty -g); ${tui}; code=$?; [ "$(stty -g)" = "$modes" ] && echo "restored, exit $code"; read end`;
  tmux('new-session', '-d', '-x', String(columns), '-y', String(rows), '-c', project.root, script);
  onTestFinished(() => void tmux('kill-server'));
  const log = join(project.dir, 'terminal.log');
  tmux('pipe-pane', `cat > ${shellQuote(log)}`);
  tmux('send-keys', 'Enter');

  const screen = () => tmux('capture-pane', '-p');
  return {
    tmux,
    screen,
    /** Every byte that has been written to the terminal. */
    written: () => (existsSync(log) ? readFileSync(log, 'utf8') : ''),
    press: (...keys) => tmux('send-keys', ...keys),
    type: (text) => tmux('send-keys', '-l', text),
    paste: (text) => tmux('set-buffer', text, ';', 'paste-buffer', '-p'),
    shows: (text) => expect.poll(screen).toMatch(text),
  };
}

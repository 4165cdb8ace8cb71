import { webLink } from '../../main/model/links.ts';
import { api } from '../api/client.ts';
import { IN_WINDOW } from '../api/host.ts';
import { announce, report } from '../ui/toasts.tsx';

export function openLink(url: string): void {
  const open = async (): Promise<unknown> =>
    IN_WINDOW ? api.desktop.openLink({ url }) : window.open(webLink(url), '_blank', 'noreferrer');
  open().catch(report('The link did not open'));
}

/** In the window only. */
export function openWorktree(id: string): void {
  api.desktop.openWorktree({ id }).catch(report('The worktree did not open'));
}

export function copy(text: string, what: string): void {
  const write = async (): Promise<void> => {
    if (IN_WINDOW) return api.desktop.copy({ text });
    if (!isSecureContext) throw new Error('A browser lets a page copy only over HTTPS or from this machine.');
    return navigator.clipboard.writeText(text);
  };
  write().then(() => announce(`Copied ${what}`), report(`Could not copy ${what}`));
}

import { api } from '../api/client.ts';
import { announce, report } from '../ui/toasts.tsx';

export function openLink(url: string): void {
  api.desktop.openLink({ url }).catch(report('The link did not open'));
}

export function openWorktree(id: string): void {
  api.desktop.openWorktree({ id }).catch(report('The worktree did not open'));
}

export function copy(text: string, what: string): void {
  api.desktop.copy({ text }).then(() => announce(`Copied ${what}`), report(`Could not copy ${what}`));
}

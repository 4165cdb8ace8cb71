import { api } from '../api/client.ts';
import { IN_WINDOW } from '../api/host.ts';

/**
 * Hands the operator a file. Resolves to where it went: its path in the window, its name in a browser, or null where
 * they cancelled.
 */
export async function download(name: string, parts: Iterable<string> | AsyncIterable<string>): Promise<string | null> {
  const blobs: Blob[] = [];
  for await (const part of parts) blobs.push(new Blob([part]));
  const content = new Blob(blobs);
  if (IN_WINDOW) return api.desktop.save({ name, content });
  const link = Object.assign(document.createElement('a'), { href: URL.createObjectURL(content), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
  return name;
}

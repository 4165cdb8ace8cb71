/** Hands the operator a file, in the window or in a browser. */
export async function download(name: string, parts: Iterable<string> | AsyncIterable<string>): Promise<void> {
  const blobs: Blob[] = [];
  for await (const part of parts) blobs.push(new Blob([part]));
  const link = Object.assign(document.createElement('a'), {
    href: URL.createObjectURL(new Blob(blobs)),
    download: name,
  });
  link.click();
  URL.revokeObjectURL(link.href);
}

import type { ReactNode } from 'react';

export function Inbox(): ReactNode {
  return <h1 className="p-4 font-semibold">Inbox</h1>;
}

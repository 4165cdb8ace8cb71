import type { ReactNode } from 'react';

export function Settings(): ReactNode {
  return <h1 className="p-4 font-semibold">Settings</h1>;
}

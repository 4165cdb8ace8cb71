import type { ReactNode } from 'react';

export function Audit(): ReactNode {
  return <h1 className="p-4 font-semibold">Audit</h1>;
}

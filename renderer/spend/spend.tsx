import type { ReactNode } from 'react';

export function Spend(): ReactNode {
  return <h1 className="p-4 font-semibold">Spend</h1>;
}

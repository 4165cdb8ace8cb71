import type { ReactNode } from 'react';

export function Logo({ size }: { size: number }): ReactNode {
  return (
    <svg aria-hidden width={size} height={size} viewBox="0 0 22 22" className="shrink-0">
      <rect width="22" height="22" rx="6" className="fill-primary" />
      <g className="fill-on-primary">
        <rect x="7.5" y="4" width="7" height="11" rx="3.5" strokeWidth="1.3" className="fill-none stroke-on-primary" />
        <circle cx="11" cy="7.6" r="1.2" />
        <circle cx="11" cy="11.4" r="1.2" />
        <rect x="10.3" y="15" width="1.4" height="3.5" rx="0.7" />
      </g>
    </svg>
  );
}

import { join } from 'node:path';
import { PACKAGE_ROOT } from '../config/installation.ts';

/** The built console, which the window and a browser both load. */
export const BUNDLE = join(PACKAGE_ROOT, 'out', 'renderer');

export const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self' data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

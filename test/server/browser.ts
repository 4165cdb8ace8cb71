import { chromium } from 'playwright';
import { onTestFinished } from 'vitest';
import which from 'which';
import { lacks } from '../support/outside.ts';

const BINARY = ['chromium', 'chromium-browser', 'google-chrome']
  .map((name) => which.sync(name, { nothrow: true }))
  .find(Boolean);
const OFF_THE_NETWORK = [
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };
export const DESK = { viewport: { width: 1440, height: 900 } };

export const lacksBrowser = () => lacks('Chromium', BINARY !== undefined, 'Install chromium, and put it on PATH.');

/** A new browser with no cookies, closed after the test. */
export async function openBrowser(project, device) {
  const browser = await chromium.launch({
    executablePath: BINARY,
    args: ['--disable-gpu', ...OFF_THE_NETWORK],
    env: project.env,
  });
  onTestFinished(() => browser.close());
  const context = await browser.newContext({ ...device, reducedMotion: 'reduce' });
  const page = await context.newPage();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  return { context, page, errors, button: (name) => page.getByRole('button', { name, exact: true }) };
}

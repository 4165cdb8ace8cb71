import { describe, test } from 'vitest';
import { newGithubProject } from '../support/github.ts';
import { openConsole } from './fixtures.ts';
import { expect, lacksWindow } from './window.ts';

describe.skipIf(lacksWindow())('the console on GitHub', () => {
  test('a tracker that is down is no empty board, and a rejected item is closed as not planned', async () => {
    const { project, github, addReady } = await newGithubProject();
    const id = addReady();
    github.goDown();
    const { page, card, button } = await openConsole(project);
    await expect(page.getByText('The tracker has not been read yet')).toBeVisible();

    github.comeBack();
    await expect(card(id, 'Review')).toContainText('PR #2');
    github.closePull(2);
    await expect(card(id, 'Needs help')).toContainText('Pull request closed');
    await card(id).click({ button: 'right' });
    await page.getByRole('menuitem', { name: 'Close the issue' }).click();
    await button('Close issue').click();
    await expect.poll(() => github.issue(id)).toMatchObject({ state: 'closed', stateReason: 'not_planned' });
  });
});

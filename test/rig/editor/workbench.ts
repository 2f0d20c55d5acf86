import path from 'node:path';
import type { FrameLocator, Locator, Page } from 'playwright-core';
import { PROJECT_ROOT } from '../sandbox';
import { waitFor } from '../wait';
import { WINDOW_SIZE } from './launcher';

const PALETTE_MS = 10_000;
/** An editor that starts beside four others on two cores can take over a minute to draw. */
const PATIENCE_MS = 180_000;

/** Time limits for attempts at a list: a stale one is soon opened again, and a slow editor still gets its time. */
function growingLimits(): () => number {
  let limit = 500;
  return () => (limit = Math.min(2 * limit, PALETTE_MS));
}

/** VS Code's window, driven as a user would. */
export class Workbench {
  constructor(readonly page: Page) {
    page.setDefaultTimeout(PATIENCE_MS);
  }

  get activityIcon(): Locator {
    return this.page.locator('.activitybar .action-item', {
      has: this.page.locator('a[aria-label^="Genie"]'),
    });
  }

  get sidebar(): Locator {
    return this.page.locator('.part.sidebar');
  }

  view(title: string): Locator {
    return this.sidebar.locator('.pane', { has: this.page.locator('.pane-header', { hasText: title }) });
  }

  /** A row of Needs You, by how its accessible label starts. */
  need(label: string): Locator {
    return this.view('Needs You').getByRole('treeitem', { name: new RegExp(`^${label}`) });
  }

  /** A row of Teams by its name, optionally in a state that its accessible label mentions. */
  row(name: string, state = ''): Locator {
    return this.view('Teams').getByRole('treeitem', { name: new RegExp(`^${name}, .*${state}`) });
  }

  status(text: string | RegExp): Locator {
    return this.page.locator('.statusbar-item', { hasText: text });
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator('.notification-toast', { hasText: text });
  }

  tab(text: string | RegExp): Locator {
    return this.page.locator('.tabs-container .tab', { hasText: text });
  }

  terminal(text: string | RegExp, area: 'editor' | 'panel' = 'editor'): Locator {
    return this.page.locator(`.part.${area} .xterm:visible`, {
      has: this.page.locator('.xterm-rows', { hasText: text }),
    });
  }

  editorText(text: string | RegExp): Locator {
    return this.page.locator('.part.editor .view-lines', { hasText: text });
  }

  /** The page of the webview in front, once the tab with this title is the active one. */
  async panel(title: string | RegExp): Promise<FrameLocator> {
    await this.tab(title).and(this.page.locator('.active')).waitFor();
    return this.page
      .locator('iframe.webview.ready:visible')
      .contentFrame()
      .locator('#active-frame')
      .contentFrame();
  }

  /** Leaves Restricted Mode from Genie's own view. */
  async trustWorkspace(): Promise<void> {
    await this.activityIcon.click();
    await this.sidebar.getByText('In Restricted Mode').waitFor();
    await this.sidebar.getByRole('button', { name: 'Manage Workspace Trust' }).first().click();
    await this.page
      .getByRole('button', { name: /^Trust\b/ })
      .first()
      .click();
    await this.sidebar.getByText('Start a coding agent').waitFor();
    await this.run('View: Close All Editors');
  }

  /** Runs a command from the palette. */
  async run(title: string): Promise<void> {
    const limit = growingLimits();
    // The palette lists what was enabled when it opened, and closes whenever an editor takes or gives up the focus.
    const attempt = async () => {
      await this.page.keyboard.press('F1');
      try {
        await this.page.locator('.quick-input-box input').fill(`>${title}`, { timeout: PALETTE_MS });
        await this.choice(title).waitFor({ timeout: limit() });
        await this.choice(title).click({ timeout: 3 * PALETTE_MS });
        return true;
      } catch {
        await this.page.keyboard.press('Escape');
        return false;
      }
    };
    await waitFor(`the palette to run ${title}`, attempt, { timeout: PATIENCE_MS });
    await this.page.mouse.move(0, 0);
  }

  /** Picks from the open quick pick; `placeholder` first waits for the right one. */
  async pick(label: string, placeholder?: string): Promise<void> {
    if (placeholder) await this.input(placeholder).waitFor();
    await this.choice(label).click();
    // Left there, it would open a hover over the rows of the next list.
    await this.page.mouse.move(0, 0);
  }

  private choice(label: string): Locator {
    return this.page.locator('.quick-input-list .monaco-list-row', { hasText: label }).first();
  }

  input(placeholder: string): Locator {
    return this.page.locator('.quick-input-box').getByPlaceholder(placeholder);
  }

  /** The input box, or the box of the tab for several lines, once one with this placeholder shows. */
  textBox(placeholder: string): Promise<Locator> {
    const shown = async () => {
      const inTabs = this.page
        .frames()
        .map((frame) => frame.locator('.writer').getByPlaceholder(placeholder));
      for (const box of [this.input(placeholder), ...inTabs]) if (await box.isVisible()) return box;
      return undefined;
    };
    return waitFor(`a box that asks "${placeholder}"`, shown, { timeout: PATIENCE_MS, interval: 100 });
  }

  async enter(placeholder: string, text: string): Promise<void> {
    const box = await this.textBox(placeholder);
    await box.fill(text);
    const frame = (await (await box.elementHandle())!.ownerFrame())!;
    await box.focus();
    await this.page.keyboard.press('Enter');
    // The tab closes a moment later, which would close a palette that has opened meanwhile.
    if (frame.parentFrame())
      await waitFor('the tab to close', () => frame.isDetached(), { timeout: PATIENCE_MS });
  }

  async answerDialog(text: string | RegExp, button: string): Promise<void> {
    const dialog = this.page.locator('.monaco-dialog-box', { hasText: text });
    await dialog.getByRole('button', { name: button, exact: true }).click();
  }

  /** VS Code drops a tooltip when its row is drawn anew, as it is when the agent's cost comes in. */
  async openTooltip(row: Locator, text: string): Promise<void> {
    const tooltip = this.page.locator('.monaco-hover', { hasText: text });
    await waitFor(`a tooltip with "${text}"`, async () => {
      await this.page.mouse.move(0, 0);
      await row.hover();
      await tooltip.waitFor({ timeout: 5000 });
      return true;
    });
  }

  async clickInline(row: Locator, action: string): Promise<void> {
    await row.hover();
    await row.getByRole('button', { name: action }).click();
  }

  /** A row ignores Allow for its first moments in another's place, and asks for a second click. */
  async allowInline(row: Locator): Promise<void> {
    await row.waitFor();
    await waitFor('the request to be allowed', async () => {
      await row.hover({ timeout: 2000 }).catch(() => {});
      await row
        .getByRole('button', { name: 'Allow' })
        .click({ timeout: 2000 })
        .catch(() => {});
      return row.waitFor({ state: 'detached', timeout: 3000 }).then(
        () => true,
        () => false,
      );
    });
  }

  async clickInMenu(row: Locator, action: string): Promise<void> {
    const menu = this.page.getByRole('menu');
    const item = menu.getByRole('menuitem', { name: action });
    const limit = growingLimits();
    // A menu can close by itself while the window loads. An open one keeps what it listed, and blocks all behind it.
    const open = async () => {
      if (await menu.isVisible()) await this.page.keyboard.press('Escape');
      await row.click({ button: 'right', timeout: 3 * PALETTE_MS });
      await item.waitFor({ timeout: limit() });
      await item.click({ timeout: 3 * PALETTE_MS });
      return true;
    };
    // It ignores the mouse for its first moments, and may be closing when it is clicked again.
    const clickLimit = growingLimits();
    const hasRun = async () => {
      if (await item.isHidden()) return true;
      await item.click({ timeout: clickLimit() });
      return false;
    };
    const options = { timeout: PATIENCE_MS, explain: () => this.page.locator('body').ariaSnapshot() };
    await waitFor(`the menu to offer ${action}`, open, options);
    await waitFor(`the menu to run ${action}`, hasRun, options);
  }

  /** Types a line, and presses Enter once it shows: agents take a quicker Enter for part of a paste. */
  async typeLine(terminal: Locator, text: string): Promise<void> {
    await terminal.click();
    await this.page.keyboard.type(text);
    await this.page.locator('.xterm-rows:visible', { hasText: text }).waitFor();
    await this.page.keyboard.press('Enter');
  }

  async reload(): Promise<void> {
    const loaded = this.page.waitForEvent('load');
    await this.run('Developer: Reload Window');
    await loaded;
  }

  /** Escapes from every menu, dialog and quick pick. */
  async dismissPrompts(): Promise<void> {
    const open = this.page
      .locator('.monaco-menu, .monaco-dialog-box, .quick-input-widget')
      .filter({ visible: true });
    const field = this.page.locator('.quick-input-box input');
    await waitFor('every prompt to close', async () => {
      if ((await open.count()) === 0) return true;
      // Genie's quick picks stay open without the focus.
      if (await field.isVisible()) await field.focus({ timeout: PALETTE_MS });
      await this.page.keyboard.press('Escape');
      return false;
    });
  }

  /** Brings back the window of a first visit. Genie's views must have nothing left to show. */
  async reset(): Promise<void> {
    await this.page.setViewportSize(WINDOW_SIZE);
    await this.sidebar.getByText('Start a coding agent').waitFor();
    await this.view('Needs You').getByText('Nothing needs you').waitFor();
    await this.view('Wishes').getByText('A wish is a plan').waitFor();
    await this.closeEditors();
    const panel = this.page.locator('.part.panel');
    if (await panel.isVisible()) {
      const hasTerminal = await this.terminal('', 'panel').first().isVisible();
      await this.run(hasTerminal ? 'Terminal: Kill All Terminals' : 'View: Toggle Panel Visibility');
      await panel.waitFor({ state: 'hidden' });
    }
    if ((await this.notification('').count()) > 0) await this.clearNotifications();
  }

  /** Discards what is unsaved. */
  async closeEditors(): Promise<void> {
    const isEmpty = async () => (await this.tab('').count()) === 0;
    if (await isEmpty()) return;
    await this.run('View: Close All Editors');
    const discard = this.page.locator('.monaco-dialog-box').getByRole('button', { name: "Don't Save" });
    await waitFor('the editors to close', async () => {
      if (await discard.isVisible()) await discard.click();
      return isEmpty();
    });
  }

  async clearNotifications(): Promise<void> {
    await this.run('Notifications: Clear All Notifications');
  }

  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: path.join(PROJECT_ROOT, '.cache/screenshots', `${name}.png`) });
  }
}

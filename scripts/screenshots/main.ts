// `npm run screenshots`: every view in every theme and width into .cache/screenshots/, and the README's pictures.
// `--only <view>` takes one view's, and `--manual` only the manual's pictures.
import path from 'node:path';
import { parseArgs } from 'node:util';
import { PROJECT_ROOT } from '../../test/rig';
import type { Workbench } from '../../test/rig/editor';
import { seriousViolations } from '../../test/rig/editor/accessibility';
import { playScene } from './scene';
import { onStage } from './stage';

const THEMES = { dark: 'Dark Modern', light: 'Light Modern', contrast: 'Dark High Contrast' };
const SIZES = { narrow: { width: 780, height: 860 }, wide: { width: 1360, height: 860 } };
const IN_THE_MANUAL: Record<string, { theme: string; height?: number } | undefined> = {
  transcript: { theme: 'dark' },
  team: { theme: 'dark' },
  // It ends above the line that names the throw-away folder.
  approvals: { theme: 'light', height: 441 },
};

const { values } = parseArgs({
  options: {
    agents: { type: 'string', default: '30' },
    only: { type: 'string' },
    manual: { type: 'boolean' },
  },
});
const isWanted = (view: string): boolean => view === (values.only ?? view);
const isTaken = (view: string, theme: string): boolean =>
  isWanted(view) && (!values.manual || IN_THE_MANUAL[view]?.theme === theme);

/** `shows` is text that says that its webview is drawn. */
interface View {
  open: () => Promise<unknown>;
  tab?: string | RegExp;
  shows?: string;
}

async function photograph(ui: Workbench, views: Record<string, View>): Promise<void> {
  for (const [theme, title] of Object.entries(THEMES)) {
    const wanted = Object.entries(views).filter(([name]) => isTaken(name, theme));
    if (wanted.length === 0) continue;
    await ui.run('Preferences: Color Theme');
    await ui.input('Select Color Theme').fill(title);
    await ui.pick(title);
    for (const [name, { open, tab, shows }] of wanted) {
      await open();
      const panel = tab === undefined ? undefined : await ui.panel(tab);
      if (shows) await panel?.getByText(shows).first().waitFor();
      await ui.page.mouse.move(0, 0);
      for (const [width, size] of Object.entries(SIZES)) {
        await ui.page.setViewportSize(size);
        // Nothing tells when the workbench and its webview have both been laid out anew.
        await ui.page.waitForTimeout(700);
        await ui.screenshot(`${name}-${theme}-${width}`);
      }
      const picture = IN_THE_MANUAL[name];
      if (picture?.theme === theme) {
        const clip = { x: 0, y: 0, width: SIZES.wide.width, height: picture.height ?? SIZES.wide.height };
        await ui.page.screenshot({ path: path.join(PROJECT_ROOT, `docs/images/${name}.png`), clip });
      }
      for (const violation of panel ? await seriousViolations(panel) : []) {
        console.error(`${name}, ${theme}: ${violation}`);
        process.exitCode = 1;
      }
    }
  }
}

void onStage(async (box, ui, addProject) => {
  const fromPalette = (command: string, choice: string) => async () => {
    await ui.run(`Genie: ${command}`);
    await ui.input('Select a').fill(choice);
    await ui.pick(choice);
  };
  const transcript = (name: string, shows: string) => ({
    open: fromPalette('Open Transcript', name),
    tab: name,
    shows,
  });
  const team = (name: string, shows: string) => ({
    open: fromPalette('Open Team', name),
    tab: `Team ${name}`,
    shows,
  });
  const approvals = (tab: string, row: RegExp | null, shows: string): View => ({
    async open() {
      await ui.run('Genie: Show Approvals');
      const panel = await ui.panel('Approvals');
      await panel.getByRole('tab', { name: tab }).click();
      if (row) await panel.getByRole('button', { name: row }).click();
    },
    tab: 'Approvals',
    shows,
  });

  await photograph(ui, { empty: approvals('Pending', null, 'No request waits') });
  await addProject();
  await box.json(['spawn', 'helper']);
  await box.json(['team', 'create', 'spike', '--no-spawn']);
  await photograph(ui, {
    'empty-transcript': transcript('helper', 'Nothing has been said'),
    'empty-team': team('spike', 'Nobody has worked'),
  });
  await box.json(['team', 'disband', 'spike']);
  await ui.run('View: Close All Editors');

  const finishWish = await playScene(box, Number(values.agents));
  await ui.run('Genie: Mark All as Seen');
  await ui.run('Notifications: Clear All Notifications');
  await photograph(ui, {
    team: {
      ...team('auth', 'passed before too'),
      async open() {
        await fromPalette('Open Team', 'auth')();
        await (await ui.panel('Team auth')).getByRole('button', { name: 'Group 1:' }).click();
      },
    },
    transcript: transcript('checkout', 'Rewind to Here'),
    question: transcript('search', 'Trigrams'),
    approvals: approvals('Pending', /rate-limits/, 'A page load'),
    'hidden-characters': approvals('Pending', /release/, 'direction-changing'),
    history: approvals('History', null, 'Allowed'),
    wish: {
      async open() {
        await ui
          .view('Wishes')
          .getByRole('treeitem', { name: /^Token refresh/ })
          .click({ position: { x: 80, y: 10 } });
        await ui.page.locator('.codelens-decoration', { hasText: 'working' }).waitFor();
      },
    },
  });
  if (values.manual) return;

  await finishWish();
  await ui.run('Notifications: Clear All Notifications');
  await photograph(ui, {
    'team-done': team('auth', 'Pull request #1'),
    review: { open: fromPalette('Review Changes', 'auth') },
  });
});

import { useSandbox, type Sandbox } from '../sandbox';
import { launcherFor, packageExtension, type Launcher } from './index';
import { clearLeftovers } from './leftovers';
import { Workbench } from './workbench';

/** The installed .vsix in a window on the sandbox's repository, as at a user's first visit. */
export async function openInstalled(box: Sandbox, editor: Launcher): Promise<Workbench> {
  await editor.install(await packageExtension(box));
  return new Workbench(await editor.open(box.repo));
}

/** One window for a `describe` block, which each test finds empty. VS Code trusts the folder, and Genie does not. */
export function useSitting(
  opened: (ui: Workbench, editor: Launcher) => void,
  { restricted = false } = {},
): Sandbox {
  let editor: Launcher | undefined;
  let ui: Workbench;
  after(() => editor?.close());
  const box = useSandbox();

  before('open the editor', async () => {
    editor = await launcherFor(box);
    ui = await openInstalled(box, editor);
    opened(ui, editor);
    if (!restricted) await ui.trustWorkspace();
  });
  resetBetweenTests(() => ({ ui, hosts: [box] }));
  return box;
}

/** The reset comes before a test, so that a test that runs alone pays for none. */
export function resetBetweenTests(sitting: () => { ui: Workbench; hosts: Sandbox[] }): void {
  let previous: Mocha.Test | undefined;

  beforeEach('reset the editor', async () => {
    if (!previous) return;
    const { ui, hosts } = sitting();
    await ui.dismissPrompts();
    // A command that the test left halfway may still be running.
    if (previous.isFailed()) await ui.reload();
    for (const host of hosts) await clearLeftovers(host);
    await ui.reset();
  });

  afterEach('photograph a failure', async function () {
    previous = this.currentTest!;
    if (!previous.isFailed()) return;
    const name = `failure ${previous.title.replace(/\W+/g, ' ').slice(0, 60)}`;
    // A hook that fails would skip the remaining tests.
    await sitting().ui.screenshot(name).catch(console.error);
  });
}

import assert from 'node:assert/strict';
import { useSandbox, type Sandbox } from '../sandbox';
import { launcherFor, packageExtension, type Launcher } from './index';
import { Workbench } from './workbench';

/** The installed .vsix in a window on the sandbox's repository, as at a user's first visit. */
export async function openInstalled(box: Sandbox, editor: Launcher): Promise<Workbench> {
  await editor.install(await packageExtension(box));
  return new Workbench(await editor.open(box.repo));
}

/** One window for a `describe` block whose tests each go on from the one before. It ends at the first failure. */
export function useSitting(opened: (ui: Workbench, editor: Launcher) => void): Sandbox {
  let editor: Launcher | undefined;
  let ui: Workbench;
  after(() => editor?.close());
  const box = useSandbox();

  before(async () => {
    editor = await launcherFor(box);
    ui = await openInstalled(box, editor);
    opened(ui, editor);
  });
  endAtFirstFailure(() => ui);
  return box;
}

/** Mocha's own `bail` would end every other file of a parallel run too. */
export function endAtFirstFailure(window: () => Workbench): void {
  let failed: string | undefined;
  beforeEach(() => assert.ok(!failed, `The rest goes on from "${failed}", which failed.`));
  afterEach(async function () {
    if (this.currentTest?.state !== 'failed') return;
    failed = this.currentTest.title;
    await window().screenshot(`failure ${failed.replace(/\W+/g, ' ').slice(0, 60)}`);
  });
}

import { CODEX_MODEL, createSandbox, type Sandbox } from '../../test/rig';
import { launcherFor, type Workbench } from '../../test/rig/editor';
import { openInstalled } from '../../test/rig/editor/sitting';
import { startGitHub, type GitHub } from '../../test/rig/github';
import { writeProject } from './project';

const PRICE = { input: 3, output: 15 };

/** The installed extension in a trusted window, on a repository that is bare until `addProject`. */
export async function onStage(
  play: (box: Sandbox, ui: Workbench, addProject: () => Promise<void>) => Promise<void>,
): Promise<void> {
  const box = await createSandbox({
    settings: {
      agents: { idleTimeout: 0, stallAfter: 0 },
      prices: {
        'scripted-model': PRICE,
        [CODEX_MODEL]: PRICE,
        'scripted/first': PRICE,
        'gemini-2.5-flash': PRICE,
      },
    },
    // The scene holds some turns for as long as the pictures take.
    env: {
      ANTHROPIC_MODEL: 'scripted-model',
      API_TIMEOUT_MS: '3600000',
      CLAUDE_STREAM_IDLE_TIMEOUT_MS: '3600000',
      API_FORCE_IDLE_TIMEOUT: '0',
    },
  });
  const editor = await launcherFor(box);
  let github: GitHub | undefined;
  try {
    const ui = await openInstalled(box, editor);
    await ui.trustWorkspace();
    await play(box, ui, async () => {
      writeProject(box);
      github = await startGitHub(box);
    });
  } finally {
    await editor.close();
    await github?.stop();
    await box.dispose();
  }
}

import assert from 'node:assert/strict';
import { awaitDialog, whileAlive } from '../../controller/agents/driver/dialogs';
import { Keyboard } from '../../controller/agents/pane/keyboard';
import { Keys } from '../../controller/agents/pane/keys';
import { readTag, tagOf } from '../../controller/agents/pane/tags';
import { crash } from '../rig';
import { eachWithTmux, type TmuxFixture } from './tmux-fixture';

describe('answering a dialog whose process ends', () => {
  let t: TmuxFixture;
  eachWithTmux((fixture) => (t = fixture));
  const agent: any = {
    id: 'a',
    name: 'engineer',
    provider: 'codex',
    launch: 1,
    pane: '%1',
    cwd: '/',
    workspace: '/',
    options: { extraArgs: [] },
  };
  const dialog: any = { reason: 'approval', text: 'Run it?', options: ['Yes', 'No'] };
  const stale = { code: 'stale_prompt', message: /process of engineer has ended/ };

  const clock: any = { now: () => 0, sleep: async () => {} };
  const files: any = { environmentOf: () => ({ CODEX_HOME: '/nonexistent' }) };
  const driver: any = {
    observe: () => t.tmux.screen(tagOf(agent)),
    processes: async () =>
      (await t.tmux.panes()).map(({ tag, dead }) => ({ ...readTag(tag), exit: dead ? {} : null })),
  };

  /** The dialog never leaves the screen, as on a dead pane. */
  function keyboard(beforeWaiting = async () => {}): Keyboard {
    const look = async () => ({ screen: await t.tmux.screen(tagOf(agent)), seen: { dialog, selected: 0 } });
    const lookUntil = async (_: unknown, isReached: (look: unknown) => boolean) => {
      await beforeWaiting();
      const seen = await look();
      return isReached(seen) ? seen : null;
    };
    return new Keyboard({ look, lookUntil } as any, t.tmux, new Keys(t.tmux, files), clock);
  }
  const pressEnter = (keys: Keyboard) =>
    whileAlive(driver, agent, keys.answer(agent, dialog, { type: 'options', indexes: [0] }));

  it('is a stale prompt, whether it ended before the key or after it, or its pane is gone', async () => {
    const { pid } = await t.open(tagOf(agent));
    await assert.rejects(pressEnter(keyboard()), {
      code: 'invalid_state',
      message: /did not take the answer/,
    });

    let death: Promise<unknown> | undefined;
    const die = async () => void (await (death ??= crash(pid).then(() => t.dead(tagOf(agent)))));
    await assert.rejects(pressEnter(keyboard(die)), stale);
    await assert.rejects(pressEnter(keyboard()), stale);

    await t.tmux.close(tagOf(agent));
    await assert.rejects(pressEnter(keyboard()), stale);
    await assert.rejects(
      awaitDialog({ driver, clock }, agent, () => true, false),
      stale,
    );
  });
});

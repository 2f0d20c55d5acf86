import { setTimeout as pause } from 'node:timers/promises';
import { connect, converse, gate, say, spawnIdle, waitFor, type Sandbox } from '../../test/rig';
import { launcherFor, type Workbench } from '../../test/rig/editor';
import { openInstalled } from '../../test/rig/editor/sitting';
import { appendSteps } from '../../test/rig/long-log';
import type { Benchmark, Sample, Stage } from '../measure';

const AGENTS = 30;
const ROUNDS = 5;
/** Of four entries each. */
const STEPS = 12_500;
const MAX_ELEMENTS = 4000;

/** Notes, in the window itself, when each row of a tree first says each state. */
const WATCH_ROWS = `
  window.shownAt = {};
  const states = {};
  new MutationObserver(() => {
    for (const row of document.querySelectorAll('.part.sidebar [role=treeitem]')) {
      const [, name, state] = /^(\\S+), agent, (\\w+)/.exec(row.ariaLabel) ?? [];
      if (states[name] !== state) shownAt[name + ' ' + state] = Date.now();
      states[name] = state;
    }
  }).observe(document.querySelector('.part.sidebar'), { subtree: true, childList: true, attributes: true });`;

export const benchmark: Benchmark = {
  title: 'The editor',
  async *prepare(box) {
    const editor = await launcherFor(box);
    try {
      const ui = await openInstalled(box, editor);
      await ui.trustWorkspace();
      yield activation(ui);
      yield await longTranscript(box, ui);
      yield* tree(box, ui);
    } finally {
      await editor.close();
    }
  },
};

function activation(ui: Workbench): Stage {
  async function sample(): Promise<Sample> {
    // With its view open it is activated among the first, and its time includes theirs.
    await ui.run('View: Show Explorer');
    await ui.reload();
    await ui.activityIcon.waitFor();
    await pause(5000);
    await ui.run('Developer: Show Running Extensions');
    const time = ui.page
      .locator('.runtime-extensions-editor .extension', { hasText: 'Genie Teams' })
      .locator('.activation-time');
    const wallMs = Number(/(\d+)ms/.exec(await time.innerText())?.[1]);
    await ui.run('View: Close All Editors');
    await ui.activityIcon.click();
    return { wallMs };
  }
  const contenders = [{ name: 'loading and activate()', sample, maxWallMs: 100 }];
  return { title: 'Activation, as VS Code reports it', contenders, maxRounds: ROUNDS, warmUpRounds: 0 };
}

/** Each round opens another agent's, so that the controller has never numbered it. */
async function longTranscript(box: Sandbox, ui: Workbench): Promise<Stage> {
  const names = Array.from({ length: ROUNDS }, (_, index) => `talker-${index}`);
  for (const name of names) {
    await spawnIdle(box, name, 'claude');
    await converse(box, name, `Begin, ${name}`);
    const { transcript } = await box.agent(name);
    await box.json(['stop', name]);
    appendSteps(transcript!, 1, STEPS);
  }
  async function sample(): Promise<Sample> {
    const name = names.shift()!;
    await ui.row(name).hover();
    const started = performance.now();
    await ui.row(name).click({ position: { x: 60, y: 10 }, force: true });
    const panel = await ui.panel(name);
    await waitFor('the last entry', () => panel.getByText(`Step ${STEPS} is`).count(), { interval: 20 });
    const wallMs = performance.now() - started;
    const elements = await panel.locator('body *').count();
    if (elements > MAX_ELEMENTS) throw new Error(`The transcript has ${elements} elements.`);
    if (names.length === 0) console.log(`  (${elements} elements in the page)`);
    await ui.run('View: Close All Editors');
    await box.json(['kill', name]);
    return { wallMs };
  }
  const contenders = [{ name: 'click to last entry', sample, maxWallMs: 1000 }];
  return { title: 'Opening a transcript of 50,000 entries', contenders, maxRounds: ROUNDS, warmUpRounds: 0 };
}

async function* tree(box: Sandbox, ui: Workbench): AsyncIterable<Stage> {
  const names = Array.from({ length: AGENTS }, (_, index) => `worker-${index}`);
  // A tree draws only the rows in sight.
  await ui.page.setViewportSize({ width: 900, height: 1000 });
  for (const title of ['Needs You', 'Wishes']) await ui.view(title).locator('.pane-header .title').click();
  for (const name of names) await spawnIdle(box, name, 'codex');
  await ui.row(names.at(-1)!).waitFor();
  await ui.page.evaluate(WATCH_ROWS);
  const client = await connect(box);
  let turns = 0;

  /** From the controller's own time of the change. */
  async function delayOf(name: string, state: string): Promise<number> {
    const changedAt = await waitFor(
      `${name} to be ${state}`,
      async () => {
        const agent = (await client.request('agents/list', {})).find((other) => other.name === name);
        return agent?.activity === state && Date.parse(agent.since);
      },
      { interval: 250 },
    );
    const shownAt = await waitFor(
      `the row of ${name}`,
      async () => {
        const time = await ui.page.evaluate<number | undefined>(`shownAt['${name} ${state}']`);
        return time !== undefined && time >= changedAt && time;
      },
      { interval: 250 },
    );
    return shownAt - changedAt;
  }

  async function startTurn(name: string) {
    const [text, held] = [`Turn ${++turns}.`, gate(say('Done.'))];
    box.model.on(text, held);
    await client.request('messages/send', { to: name, text });
    await held.reached();
    return held;
  }

  async function oneByOne(): Promise<number[]> {
    const delays = [];
    for (const name of names) {
      const held = await startTurn(name);
      delays.push(await delayOf(name, 'working'));
      await pause(500);
      held.release();
      delays.push(await delayOf(name, 'done'));
      await pause(500);
    }
    return delays;
  }

  async function inABurst(): Promise<number[]> {
    const turnsHeld = [];
    for (const name of names) turnsHeld.push(await startTurn(name));
    for (const held of turnsHeld) {
      held.release();
      await pause(100);
    }
    const delays = [];
    for (const name of names) delays.push(await delayOf(name, 'done'));
    return delays;
  }

  const p95 = (measure: () => Promise<number[]>) => async (): Promise<Sample> => {
    const delays = (await measure()).toSorted((one, other) => one - other);
    return { wallMs: delays[Math.ceil(delays.length * 0.95) - 1]! };
  };
  yield {
    title: `A change of state to its row, p95, with ${AGENTS} agents`,
    maxRounds: 1,
    warmUpRounds: 0,
    contenders: [
      { name: '60 changes, one by one', sample: p95(oneByOne), maxWallMs: 200 },
      { name: '30 changes in 3 s', sample: p95(inABurst) },
    ],
  };
  client.close();
}

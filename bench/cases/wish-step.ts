import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import type { AgentView } from '../../protocol/agents';
import { connect, gate, waitFor, writeWish } from '../../test/rig';
import type { Benchmark, Contender } from '../measure';

/** All that the smaller wish has; then a new team starts. */
const HANDOVERS_PER_TEAM = 4;

/** About 4 KB, and different each time. */
const code = () =>
  Array.from({ length: 60 }, (_, line) => `export const value${line} = lookUp('${randomUUID()}');\n`).join(
    '',
  );

export const benchmark: Benchmark = {
  title: "From starting genie done to the next group's pane, without checks and set-up",
  maxRounds: 9,
  async *prepare(box) {
    box.model.on(/Your assignment/, gate());
    const withPane = new Map<string, AgentView>();
    const client = await connect(box);
    client.onEvent((event) => {
      if (event.type === 'agent' && event.agent.pane)
        withPane.set(path.basename(event.agent.cwd), event.agent);
    });
    await client.request('events/subscribe', {});
    let teams = 0;
    const chain = (length: number, files = 1): Contender => {
      writeWish(
        box.repo,
        `chain${length}`,
        Array.from({ length }, (_, index) => ({ after: index > 0 ? String(index) : 'none' })),
      );
      let [team, samples] = ['', 0];
      const agentOf = (group: number) =>
        waitFor(`the pane of group ${group}`, () => withPane.get(`${team}--group-${group}`), { interval: 2 });
      return {
        name: files === 1 ? `a wish of ${length} groups` : `a change of ${files} files`,
        ...(files === 1 ? { maxWallMs: 1000 } : { maxAddedMs: 2000 }),
        ...(length > 5 && { target: { wall: 1.25 } }),
        async sample() {
          const group = (samples % HANDOVERS_PER_TEAM) + 1;
          if (group === 1) {
            if (team) await box.json(['team', 'disband', team, '--force']);
            team = `team${++teams}`;
            await box.json(['team', 'create', team, '--wish', `chain${length}`, '--trust']);
          }
          samples++;
          const { cwd, id } = await agentOf(group);
          await box.waitForAgent(id, { activity: 'working' });
          for (let file = 0; file < files; file++)
            writeFileSync(path.join(cwd, `part${group}-${file}.js`), code());
          const start = performance.now();
          await Promise.all([
            box.genie(['done', String(group), '--team', team, '--summary', 'Added the part']),
            agentOf(group + 1),
          ]);
          const wallMs = performance.now() - start;
          await box.waitForAgent((await agentOf(group + 1)).id, { activity: 'working' });
          return { wallMs };
        },
      };
    };
    yield { ...benchmark, contenders: [chain(5), chain(50)] };
    // Apart, since removing a worktree of so many files would slow the next contender.
    const title = 'The same, with a larger change to commit, scan and check out';
    yield { ...benchmark, title, contenders: [{ ...chain(5), maxWallMs: undefined }, chain(5, 1000)] };
  },
};

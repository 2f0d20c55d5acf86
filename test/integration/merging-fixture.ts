import assert from 'node:assert/strict';
import { AwakeClock } from '../../controller/support/clock';
import { mergingHandlers } from '../../controller/work/merging/handlers';
import { Merger } from '../../controller/work/merging/merger';
import { clean } from '../../controller/work/wishes/clean';
import { statusOf } from '../../controller/work/wishes/status';
import { CheckoutFixture } from './checkout-fixture';
import { from } from './teams-fixture';

export const lines = (changes: Record<number, string> = {}) =>
  `${Array.from({ length: 20 }, (_, at) => changes[at] ?? `line ${at}`).join('\n')}\n`;

/** The team "crew" with real git, and the real services that merge it. Agents are rows that a test supplies. */
export class MergingFixture extends CheckoutFixture {
  /** A repository whose `shared.txt` has `lines()`. */
  repository(files: Record<string, string> = {}): string {
    const app = this.repos.create();
    this.commit(app, { 'shared.txt': lines(), '.gitignore': '*.local\n', ...files });
    return app;
  }

  async crew(app: string, { sandbox = false, base = undefined as string | undefined } = {}) {
    const genie = await this.start(app, sandbox, { base });
    const { team } = genie;
    const world = { agents: [] as any[], run: undefined as any, asked: [] as [string, any][] };
    const record = (name: string) => async (params: object) => {
      world.asked.push([name, params]);
      return { agent: { name: 'engineer' } };
    };
    const deps: any = {
      ...genie,
      clock: new AwakeClock(),
      log: { error: (message: string, cause: unknown) => assert.fail(`${message}: ${cause}`) },
      registry: { all: () => [], running: () => [], killed: async () => [] },
      directory: { agentOf: ({ session }: any) => session && { id: session } },
      rights: { consent: (_asking: unknown, action: string) => record('consent')({ action }) },
      crew: { of: () => world.agents, in: () => [] },
      mailbox: { openFor: () => [] },
      engine: { runOf: () => world.run && { run: world.run } },
      lookup: { teamToShow: async () => team },
      follower: { refresh: async () => {} },
    };
    const handlers = mergingHandlers({ ...deps, merger: new Merger(deps) }, {
      ...genie,
      'runs/status': () => statusOf(team, undefined, deps.registry, () => null),
      'teams/hire': record('hire'),
      'agents/resume': record('resume'),
      'messages/send': record('send'),
    } as any);
    const call = (session?: string, signal = new AbortController().signal) => ({
      ...from(app, session),
      signal,
    });
    return {
      ...genie,
      world,
      worktree: team.worktree,
      merge: async (params: object = {}, signal?: AbortSignal, session?: string) =>
        handlers['merging/merge']({ team: 'crew', ...params }, call(session, signal)),
      done: async (session?: string) => handlers['teams/done']({ team: 'crew' }, call(session)),
      disband: async () => handlers['teams/disband']({ team: 'crew' }, call()),
      status: async () => handlers['runs/status']({ team: 'crew' }, call()),
      cleanable: async () =>
        (await clean(deps, team.workspace, { dryRun: true, force: false })).teams.map(({ name }) => name),
    };
  }
}

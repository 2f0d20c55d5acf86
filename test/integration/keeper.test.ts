import assert from 'node:assert/strict';
import { Git } from '../../controller/system/git/run';
import { GitHub as Publisher } from '../../controller/work/wishes/github';
import { checkStillOpen } from '../../controller/work/wishes/pull-request';
import { Calls } from '../../controller/work/wishes/rounds/calls';
import { PullRequestKeeper } from '../../controller/work/wishes/rounds/keeper';
import { isOutage } from '../../controller/work/wishes/rounds/outage';
import { useSandbox } from '../rig';
import { startGitHub, type GitHub } from '../rig/github';
import { Following } from './follower-fixture';

describe('acting on a pull request when something fails', function () {
  this.timeout(180_000);
  const box = useSandbox();
  let github: GitHub;
  let on: Following;
  const teams: any = {
    gitOf: () => new Git(box.repo, box.env),
    update: async (team: any, changes: object) =>
      void (team.phase === 'disbanded' || Object.assign(team, changes)),
  };
  before(async () => (github = await startGitHub(box)));
  beforeEach(() => void (on = new Following(box, github)));
  afterEach(() => on.follower.close());
  after(() => github.stop());

  function open() {
    const team = on.open();
    return Object.assign(team, { base: 'main', branch: team.name, wish: null });
  }

  function keeperWith(more: object): PullRequestKeeper {
    const keeper = new PullRequestKeeper({
      teams,
      follower: on.follower,
      engine: { runOf: () => undefined },
      settings: { forWorkspace: () => ({ settings: { pullRequests: { bots: [], maxRounds: 3 } } }) },
      registry: { all: () => [] },
      bus: { subscribe() {} },
      clock: Date,
      log: { error() {} },
      ...more,
    } as any);
    keeper.start();
    return keeper;
  }

  it('opens no second one after the first was closed or merged', async () => {
    for (const end of [github.close, github.merge]) {
      const team = open();
      end(team.number);
      const publishing = Publisher.for(teams, team)!.publish({} as any, async () => '');
      await assert.rejects(publishing, /is no longer open/);
      assert.equal(github.pullRequests.length, team.number);
    }
  });

  it("goes on without a job's log, except at a rate limit", async () => {
    const team = open();
    github.setChecks(team.number, [{ name: 'lint', conclusion: 'failure', log: 'Bad' }]);
    const pull = await on.follower.look(team);
    const log = () => new Calls(on.follower.clientOf(team), pull).logOf(pull.checks[0]);
    assert.match((await log())!, /Bad/);
    await github.goOffline();
    assert.equal(await log().finally(() => github.goOnline()), null);
    github.fail(/logs/, 429, { times: 1 });
    await assert.rejects(log(), /rate-limited/);
  });

  it('tells the user when its own requests are cut while the pull request can be read', async () => {
    const team = open();
    github.addThread(team.number, { author: 'ann', body: 'Why?', path: team.name });
    const keeper = keeperWith({});
    for (let look = 0; look < 3; look++) {
      assert.equal(team.prNeed, null);
      github.hold(/permission/).drop();
      await keeper.lookAgain(team);
    }
    assert.match(team.prNeed, /could not act on it.*can't be reached/);
  });

  it('tells the user when the clean-up after a merge stops half-way', async () => {
    const team = open();
    const letters: string[] = [];
    github.merge(team.number);
    await keeperWith({
      mailbox: { post: async ({ body }: any) => letters.push(body) },
      disbander: {
        checkNothingUnsaved: async () => {},
        async disband() {
          team.phase = 'disbanded';
          throw new Error('The folder is busy');
        },
      },
    }).lookAgain(team);
    assert.match(letters.join(), /only partly removed.*genie team disband t\d+'\.\nThe folder is busy/);
  });

  it('tells an outage from a refusal by what gh and git say', async () => {
    const team = open();
    const view = () => checkStillOpen(teams, team, { mergesBase: true }).then(() => null, isOutage);
    const verdicts = [];
    for (const [status, message] of [
      [502, 'Bad Gateway'],
      [403, 'API rate limit exceeded'],
      [404, 'Not Found'],
    ] as const) {
      const mend = github.fail(/graphql/, status, { message });
      verdicts.push(await view().finally(mend));
    }
    await github.goOffline();
    verdicts.push(await view(), await teams.gitOf().run(['fetch', 'origin']).catch(isOutage));
    await github.goOnline();
    verdicts.push(
      await teams
        .gitOf()
        .run(['push', 'origin', `main:${team.name}`])
        .catch(isOutage),
    );
    assert.deepEqual(verdicts, [true, true, false, true, true, false]);
  });
});

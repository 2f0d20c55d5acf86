import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { NativeTeams } from '../../controller/agents/launch/native-teams/native-teams';
import { EventBus } from '../../controller/support/event-bus';
import { readJson, replaceFile } from '../../controller/support/files';
import { namesIn } from '../../controller/support/folders';
import { geniePaths } from '../../protocol/paths';

describe("a team's files in Claude Code's config folder", () => {
  let home, team, member, errors, bus, native;
  const inConfig = (...names) => path.join(home, 'claude', ...names);
  const everything = () => ['teams', 'tasks'].flatMap((kind) => namesIn(inConfig(kind)));
  const task = (id, fields = {}) => ({
    id,
    subject: `Group ${id}`,
    description: '',
    status: 'pending',
    blockedBy: [],
    ...fields,
  });
  const taskAt = (number): any => readJson(inConfig('tasks/crew', `${number}.json`));
  const admit = () => native.admit(member, { HOME: home, CLAUDE_CONFIG_DIR: inConfig() });

  function startController() {
    const log: any = { error: (text) => errors.push(text) };
    bus = new EventBus(log);
    native = new NativeTeams({
      paths: geniePaths({ GENIE_HOME: home }),
      registry: { all: () => [member] },
      teams: {
        all: () => (team.phase === 'active' ? [team] : []),
        disbanding: () => (team.phase === 'active' ? [] : [team]),
        find: () => team,
      },
      bus,
      log,
    });
    native.start();
  }

  function disband() {
    team.phase = 'disbanded';
    bus.publish({ type: 'team', team });
  }

  beforeEach(() => {
    home = mkdtempSync(path.join(tmpdir(), 'genie-native-'));
    const createdAt = new Date();
    team = { id: randomUUID(), name: 'crew', phase: 'active', branch: 'team/crew', createdAt };
    member = {
      id: randomUUID(),
      name: 'al',
      role: null,
      team: 'crew',
      provider: 'claude',
      cwd: home,
      createdAt,
    };
    errors = [];
    startController();
  });
  afterEach(() => rmSync(home, { recursive: true, force: true }));

  it('go at disband, also when no controller saw it', () => {
    for (const end of [disband, () => ((team.phase = 'disbanded'), startController())]) {
      team.phase = 'active';
      assert.equal(admit(), 'crew');
      assert.deepEqual(everything(), ['crew', 'crew']);
      end();
      assert.deepEqual(everything(), []);
    }
  });

  it('go again when a member wrote a task in its last moment', () => {
    admit();
    disband();
    replaceFile(inConfig('tasks/crew/1.json'), '{}');
    bus.publish({ type: 'agent', agent: { team: 'crew', status: 'killed' } });
    assert.deepEqual(everything(), []);
  });

  for (const foreign of ['teams/crew/config.json', 'tasks/crew/1.json']) {
    it(`stay clear of a native team's ${foreign}`, () => {
      replaceFile(inConfig(foreign), '{"mine":true}');
      const name = admit();
      assert.match(name, /^crew-genie-/);
      assert.equal(admit(), name);
      native.showTasks(team, [task('1')]);
      assert.deepEqual(namesIn(inConfig('tasks', name)), ['1.json']);
      disband();
      assert.deepEqual(everything(), ['crew']);
      assert.equal(readFileSync(inConfig(foreign), 'utf8'), '{"mine":true}');
    });
  }

  it('are left to a native team that has taken their place', () => {
    admit();
    replaceFile(inConfig('teams/crew/config.json'), '{"mine":true}');
    native.showTasks(team, [task('1')]);
    disband();
    assert.deepEqual(readJson(inConfig('teams/crew/config.json')), { mine: true });
    assert.deepEqual(namesIn(inConfig('tasks/crew')), []);
  });

  it("hold the tasks given before the first member came, and leave the members' own alone", () => {
    native.showTasks(team, [task('A'), task('B', { blockedBy: ['A'] })]);
    admit();
    assert.deepEqual([taskAt(1).blocks, taskAt(2).blockedBy], [['2'], ['1']]);

    replaceFile(inConfig('tasks/crew/3.json'), '{"subject":"Mine"}');
    const written = statSync(inConfig('tasks/crew/2.json')).ino;
    startController();
    native.showTasks(team, [task('A', { status: 'completed' }), task('B', { blockedBy: ['A'] }), task('C')]);
    assert.equal(statSync(inConfig('tasks/crew/2.json')).ino, written);
    assert.deepEqual([taskAt(1).status, taskAt(4).subject], ['completed', 'Group C']);

    native.showTasks(team, []);
    assert.deepEqual(namesIn(inConfig('tasks/crew')), ['3.json']);
    assert.deepEqual(taskAt(3), { subject: 'Mine' });
  });

  it('get back a task that a member ticked off, when its turn ends', () => {
    admit();
    native.showTasks(team, [task('A')]);
    replaceFile(inConfig('tasks/crew/1.json'), JSON.stringify({ ...taskAt(1), status: 'completed' }));
    bus.publish({ type: 'agent', agent: { team: 'crew', activity: 'done' } });
    assert.equal(taskAt(1).status, 'pending');
  });

  it('stop nothing when they cannot be written', () => {
    replaceFile(inConfig('tasks'), 'a file');
    admit();
    native.showTasks(team, [task('A')]);
    assert.match(errors[0], /native files of the team crew/);
  });
});

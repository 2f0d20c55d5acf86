import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { AgentView } from '../../protocol/agents';
import { SPECIALIST_NAMES } from '../../protocol/council';
import {
  fail,
  gate,
  isAlive,
  killAll,
  killController,
  PROVIDERS,
  say,
  shell,
  spawnIdle,
  tell,
  together,
  tool,
  useSandbox,
  waitFor,
  writeFile,
  type ModelRequest,
} from '../rig';

const SYNTHESIS = "Write the council's synthesis";
const memberOf = ({ system }: ModelRequest) => /You are the agent "council-(\w+)"/.exec(system)?.[1];

describe('the council', function () {
  this.timeout(300_000);
  // A user who lets their own agents do anything.
  const box = useSandbox({
    claudeSettings: {
      permissions: { defaultMode: 'acceptEdits', allow: ['Edit', 'Write', 'Bash(touch:*)'] },
    },
  });
  const notices = () => path.join(box.root, 'notices');
  const saved = (slug: string) => {
    const folder = path.join(box.repo, '.genie/council');
    return readFileSync(
      path.join(
        folder,
        readdirSync(folder).find((name) => name.includes(slug))!,
      ),
      'utf8',
    );
  };

  before(() => {
    box.writeSettings({ notify: { command: `cat >> ${notices()}` } });
    mkdirSync(path.join(box.env.CODEX_HOME!, 'rules'));
    writeFileSync(
      path.join(box.env.CODEX_HOME!, 'rules/own.rules'),
      'prefix_rule(pattern=["touch"], decision="allow")\n',
    );
    box.model.on('<question>', (request) => say(`First from ${memberOf(request)}.`));
    box.model.on('Second round.', (request) => say(`Second from ${memberOf(request)}.`));
    box.model.on(SYNTHESIS, say('### Recommendation\nDo it.\n### Dissent\nThe simplifier objects.'));
  });

  it('hears all ten, three at a time, names the one that fails, and reports', async () => {
    const held = gate((request) => say(`First from ${memberOf(request)}.`));
    const isFirstRound = (request: ModelRequest) =>
      memberOf(request) && request.latest.includes('Move to Redis?');
    box.model.on(isFirstRound, held);
    box.model.on((request) => memberOf(request) === 'sentinel', fail(400));
    const { output, result } = box.startGenie(['council', 'Move to Redis?']);
    await held.reached(3);
    assert.equal((await box.json(['ls'])).length, 3);
    assert.match(output.stderr, /^\[0\/21\] First round/);
    held.release();

    const { code, stdout, stderr } = await result;
    assert.equal(code, 0, stderr);
    assert.match(stderr, /sentinel failed\. Its turn failed/);
    assert.match(stderr, /\[20\/21\] Writing the synthesis\nSaved to /);
    assert.match(stdout, /^# Council: Move to Redis\?\n\n9 of 10 members answered\./);
    assert.match(stdout, /- \*\*sentinel\*\*: Its turn failed.*Scripted failure/);
    assert.match(stdout, /### Dissent\nThe simplifier objects\./);
    assert.equal(saved('move-to-redis'), stdout);

    const [chair] = box.model.requestsFor(SYNTHESIS);
    assert.match(chair.system, /You chair a council/);
    assert.match(chair.latest, /The sentinel \(security\) gave no answer/);
    const heard = SPECIALIST_NAMES.filter((name) => name !== 'sentinel');
    for (const name of heard) {
      const [first, second, ...more] = box.model.requestsFor((request) => memberOf(request) === name);
      assert.ok(first.latest.includes(`You are the ${name}.`) && !first.latest.includes('First from'));
      const read = Array.from(second.latest.matchAll(/First from (\w+)/g), ([, other]) => other);
      assert.deepEqual(
        read,
        heard.filter((other) => other !== name),
      );
      assert.equal(more.length, 0);
      for (const text of [stdout, chair.latest])
        assert.match(text, new RegExp(`First from ${name}[^]*Second from ${name}`));
    }
    assert.deepEqual(await box.json(['ls']), []);
    assert.equal(box.git(['status', '--porcelain']), '');
    assert.equal(existsSync(notices()), false);
  });

  for (const provider of PROVIDERS) {
    it(`lets a ${provider} member read and nothing else, without a prompt`, async () => {
      const question = `May ${provider} write?`;
      const answer = gate(say('I could only read.'));
      answer.release();
      const readme = path.join(box.repo, 'README.md');
      box.model.on(
        (request) => memberOf(request) && request.latest.includes(question),
        writeFile('written.txt', 'x'),
        shell('touch touched.txt'),
        shell('touch escalated.txt', { escalate: true }),
        shell('git diff --output=diffed.txt'),
        tool('mcp__genie__spawn', { name: 'engineer' }),
        provider === 'claude'
          ? together(tool('Grep', { pattern: 'sample' }), tool('Read', { file_path: readme }))
          : shell('cat README.md'),
        answer,
      );
      const report = await box.json(['council', question, '--members', 'Architect', '--provider', provider]);
      assert.deepEqual(report.members, [
        { name: 'architect', answer: 'I could only read.', secondAnswer: null, failure: null },
      ]);
      assert.equal(readFileSync(report.path, 'utf8'), report.report);
      const [{ toolResults, toolNames, provider: used }] = answer.requests;
      assert.equal(used, provider);
      assert.match(
        toolResults
          .slice(5)
          .map(({ text }) => text)
          .join(),
        /# sample/,
      );
      const offered = toolNames.filter((name) => name !== 'DeferredToolPlaceholder').sort();
      if (provider === 'claude') assert.deepEqual(offered, ['Glob', 'Grep', 'Read']);
      else assert.match(toolResults[1].text, /You are read-only/);
      assert.equal(box.git(['status', '--porcelain']), '');
      assert.deepEqual(await box.json(['ls']), []);
    });
  }

  /** Starts a council in which the operator has answered and the tracer never will. */
  async function startStuck(question: string) {
    const held = gate();
    box.model.on((request) => memberOf(request) === 'tracer', held);
    const run = box.startGenie(['council', question, '--members', 'operator,tracer']);
    await held.reached();
    await waitFor('the operator to answer', () => run.output.stderr.includes('operator answered'));
    const members = await box.json<AgentView[]>(['ls']);
    assert.equal(members.length, 2);
    const gone = async () => {
      await waitFor("the members' processes to end", () => !members.some(({ pid }) => isAlive(pid!)));
      assert.deepEqual(await box.json(['ls']), []);
    };
    return { ...run, gone };
  }

  it('removes its members after Ctrl-C, and keeps the answers so far', async () => {
    const { child, gone } = await startStuck('Interrupted?');
    child.kill('SIGINT');
    await gone();
    assert.match(saved('interrupted'), /1 of 2 members answered[^]*First from operator/);
  });

  it('removes its members after the controller is killed', async () => {
    const { result, gone } = await startStuck('Crashed?');
    await killController(box);
    const { code, stderr } = await result;
    assert.equal(code, 2);
    assert.match(stderr, /The controller went away, which ended the council/);
    await gone();
    assert.match(saved('crashed'), /First from operator/);
  });

  it('does not wait for a member that needs a person', async () => {
    const cwd = box.makeFolder('untrusted');
    const { code, stderr } = await box.genie(['council', 'Anyone?', '--members', 'deployer'], { cwd });
    assert.equal(code, 1);
    assert.match(stderr, /deployer failed\. It needed a person.*genie trust/);
    assert.match(stderr, /No member of the council answered/);
    assert.deepEqual(await box.json(['ls'], { cwd }), []);
  });

  it('answers a Codex agent through the MCP tool, with members of its own kind', async () => {
    const read = gate();
    box.model.on(
      'Convene them',
      tool('mcp__genie__council', { question: 'By tool?', members: ['measurer'] }),
      read,
    );
    await spawnIdle(box, 'engineer', 'codex');
    await tell(box, 'engineer', 'Convene them');
    await waitFor('the report', () => read.requests[0], { timeout: 120_000 });
    assert.match(read.requests[0].toolResults[0].text, /First from measurer[^]*The simplifier objects/);
    assert.equal(box.model.requestsFor('By tool?')[0].provider, 'codex');
    await killAll(box);
  });

  it('is /council in a Claude agent, which runs it in the background without a prompt', async () => {
    const finished = gate();
    const command = "genie council 'By slash command?' --members measurer";
    const isLead = (request: ModelRequest) => request.system.includes('You are the agent "asker"');
    box.model.on(isLead, shell(command, { background: true }), say('Convened.'));
    box.model.on(
      (request) => isLead(request) && JSON.stringify(request.body.messages).includes('<status>completed'),
      finished,
    );
    const { link } = await spawnIdle(box, 'asker', 'claude', '--permission-mode', 'manual');
    await box.json(['sessions', 'send', link, '/council Is it worth it?']);
    const sent = JSON.stringify((await box.model.waitForRequest(isLead)).body.messages);
    assert.match(sent, /run_in_background: true[^]*Is it worth it\?/);
    await finished.reached();
    assert.match(saved('by-slash-command'), /The simplifier objects/);
    await killAll(box);
  });

  it('refuses bad input before it starts anyone', async () => {
    const typo = await box.genie(['council', 'Why?', '--members', 'operator,sentinal']);
    assert.match(typo.stderr, /no member "sentinal"\. Did you mean "sentinel"\?/);
    assert.equal((await box.genie(['council', ' '])).code, 2);
    assert.equal((await box.genie(['council', 'Why?', '--members', ','])).code, 2);
    assert.match(
      (await box.genie(['council', '-'], { input: 'x'.repeat(50_001) })).stderr,
      /the limit is 50000/,
    );
  });
});

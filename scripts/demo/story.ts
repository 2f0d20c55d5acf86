// The demo, scene by scene. It checks each claim before it makes it.
import assert from 'node:assert/strict';
import { crash, waitFor, type Sandbox } from '../../test/rig';
import { choiceIn, RECALL, REQUEST, REVIEW, scriptModel, TASK, TEAM, VERDICT } from './lines';
import type { Stage } from './stage';

export async function playStory(sandbox: Sandbox, stage: Stage): Promise<void> {
  const { model } = sandbox;
  const beforeEdit = scriptModel(model);
  const rests = (name: string) => sandbox.waitForAgent(name, { activity: 'done' });
  /** What an agent's tool call really returned, as Claude Code reported it to the model. */
  const showResult = async (heading: string, prompt: string, call: number, expected: RegExp) => {
    const { toolResults } = await model.waitForRequest(
      (r) => r.latest.includes(prompt) && r.toolResults[call],
    );
    assert.match(toolResults[call].text, expected);
    await stage.quote(heading, toolResults[call].text);
  };

  await stage.scene('A team gets its own worktree, branch and lead');
  await stage.genie('team', 'create', TEAM);

  await stage.scene('A message comes with a receipt');
  await stage.genie('send', REQUEST, '--to', 'team-lead', '--wait');
  await showResult('team-lead ran: genie spawn engineer', REQUEST, 0, /Spawning engineer/);
  await showResult('engineer ran: node check.mjs', TASK, 0, /FAIL/);

  await stage.scene('You see who needs you');
  const asking = await sandbox.waitForAgent('engineer', { activity: 'needs-you', reason: 'question' });
  await stage.genie('ls');
  await stage.genie('read', 'engineer', '--screen', '-n', '14');
  await stage.tell("The demo presses 1 in the engineer's pane, as you would after 'genie attach engineer'.");
  // Claude Code drops a key that comes the instant a dialog opens.
  const answered = async () => {
    if (model.requests.some(choiceIn)) return true;
    await sandbox.tmux(['send-keys', '-t', asking.pane!, '1']);
  };
  await waitFor('the answer to arrive', answered, {
    interval: 2000,
    explain: () => sandbox.explain('engineer'),
  });
  await beforeEdit.reached();
  await sandbox.waitForAgent('engineer', { activity: 'working' });
  await stage.genie('ls');

  await stage.scene('Agents outlive the controller');
  const { pid } = await sandbox.json(['controller', 'status']);
  await stage.tell("The engineer is in the middle of its turn. Now genie's controller is killed.");
  await stage.type(['kill', '-9', String(pid)]);
  await crash(pid);
  beforeEdit.release();
  await showResult('engineer edited split.mjs and ran: node check.mjs', TASK, 4, /^(ok .*\n?)+$/);
  assert.equal((await rests('engineer')).pid, asking.pid);
  await stage.genie('ls');
  await stage.tell('A new controller has caught up. The engineer is the same process, and it has finished.');

  await stage.scene('A reviewer checks the work');
  await stage.genie('spawn', 'reviewer', REVIEW, '--team', TEAM);
  await showResult('reviewer ran: git show', REVIEW, 0, /const left/);
  await showResult('reviewer ran: node cli.mjs 100 3', REVIEW, 1, /= 100\.00/);
  await stage.quote('team-lead received', (await model.waitForRequest(VERDICT)).latest);

  await stage.scene('A stopped agent keeps its conversation and its mail');
  await stage.genie('stop', 'engineer');
  await stage.genie('send', RECALL, '--to', 'engineer');
  await stage.genie('resume', 'engineer');
  const reply = await waitFor(
    'the engineer to remember',
    async () => /You said: The first.*/.exec((await sandbox.genie(['read', 'engineer', '--screen'])).stdout),
    { interval: 200, explain: () => sandbox.explain('engineer') },
  );
  await stage.quote('engineer replied', reply[0]);

  await stage.scene('The fix is on its own branch');
  for (const name of ['team-lead', 'engineer', 'reviewer']) await rests(name);
  await stage.genie('ls');
  const log = ['log', '--all', '--oneline', '--decorate'];
  await stage.type(['git', ...log]);
  console.log(sandbox.git(log));
  assert.equal(sandbox.git(['status', '--porcelain']), '');
  await stage.tell('The checkout that the team started from is untouched.');
}

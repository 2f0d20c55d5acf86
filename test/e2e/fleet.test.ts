import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { appendFileSync, cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { AgentView } from '../../protocol/agents';
import {
  asAgent,
  CLI,
  connect,
  crash,
  gate,
  isAlive,
  killController,
  pendingApproval,
  say,
  shell,
  tell,
  tool,
  useSandbox,
  waitFor,
  writeWish,
  type Sandbox,
  writeFile,
} from '../rig';
import { configureHost, createHost, sql } from '../rig/fleet';
import { imagesIn, png } from '../rig/images';
import { startPostgres, type Postgres } from '../rig/postgres';

describe('several machines on one server', () => {
  let server: Postgres, url: string, laptop: Sandbox, box: Sandbox;
  let engineer: AgentView, here: AgentView, there: AgentView, child: AgentView;

  const failure = async (host: Sandbox, args: string[]) => {
    const { code, stdout } = await host.genie([...args, '--json']);
    assert.equal(code, 1, stdout);
    return JSON.parse(stdout);
  };
  const printed = async (host: Sandbox, ...args: string[]) => {
    const { code, stdout, stderr } = await host.genie(args);
    assert.equal(code, 0, stderr);
    return stdout;
  };
  const linesIn = (host: Sandbox, file: string) =>
    existsSync(path.join(host.repo, file))
      ? readFileSync(path.join(host.repo, file), 'utf8').trimEnd().split('\n')
      : [];
  const explain = () =>
    `laptop:\n${laptop.controllerLog().slice(-3000)}\nbox:\n${box.controllerLog().slice(-3000)}`;
  const bothOnline = () =>
    waitFor(
      'both hosts',
      async () => (await laptop.json(['hosts'])).every((host: any) => host.state === 'online'),
      {
        explain,
      },
    );
  /** An editor's connection on the laptop, and the events that it has got. */
  async function subscribe() {
    const client = await connect(laptop);
    const events: any[] = [];
    client.onEvent((event) => events.push(event));
    const snapshot = await client.request('events/subscribe', {});
    const seen = (what: string, test: (event: any) => unknown) =>
      waitFor(what, () => events.find(test), { explain });
    return { client, snapshot, events, seen };
  }

  before(async () => {
    server = await startPostgres();
    url = await server.createDatabase();
    laptop = await createHost(url, 'laptop', { env: { LAPTOP_SECRET: 'hunter2' } });
    box = await createHost(url, 'box');
    box.git(['remote', 'set-url', 'origin', 'git@example.invalid:Acme/sample']);
    box.git(['commit', '--amend', '-qm', 'Start otherwise']);
    appendFileSync(path.join(box.home, '.bash_profile'), "export FROM_PROFILE='of the\nbox'\n");
  });
  after(async () => {
    await Promise.all([laptop.dispose(), box.dispose()]);
    await server.stop();
  });

  it('start at once on an empty database, and find each other', async () => {
    await Promise.all([laptop.json(['hosts']), box.json(['hosts'])]);
    const hosts = await laptop.json(['hosts']);
    assert.deepEqual(
      hosts.map(({ name, state, self, checkout }: any) => [name, state, self, checkout]),
      [
        ['laptop', 'online', true, laptop.repo],
        ['box', 'online', false, box.repo],
      ],
    );
    const applied = await sql(url, 'SELECT name FROM genie_migrations');
    assert.equal(new Set(applied.map(({ name }) => name)).size, applied.length);
  });

  it("spawn an agent from afar, in its own host's checkout and login environment", async () => {
    box.model.on('Say hello', say('Hello from the box'));
    engineer = await laptop.json(['spawn', 'engineer', 'Say hello', '--host', 'BOX']);
    assert.deepEqual([engineer.host, engineer.remote, engineer.cwd], ['box', 'online', box.repo]);
    there = await laptop.json(['spawn', 'sh', '--provider', 'shell', '--host', 'box']);
    here = await laptop.json(['spawn', 'sh', '--provider', 'shell']);

    await tell(laptop, 'sh@box', 'echo "$FROM_PROFILE, [$LAPTOP_SECRET], $PWD" > env.txt');
    await waitFor('the output', () => linesIn(box, 'env.txt').length === 2);
    assert.deepEqual(linesIn(box, 'env.txt'), ['of the', `box, [], ${box.repo}`]);
    assert.match(await printed(laptop, 'ls'), /TEAM +HOST\nengineer .* box\nsh .* box\nsh .* laptop\n$/);

    await laptop.waitForAgent('engineer', { activity: 'done' });
    assert.match(await printed(laptop, 'read', 'engineer'), /^\[engineer@box %\d+\][^]*Hello from the box/);
    assert.match(await printed(laptop, 'history', 'engineer'), /Session Summary for engineer@box/);
    assert.equal((await failure(laptop, ['attach', 'engineer'])).error, 'on_other_host');
    assert.match((await failure(laptop, ['spawn', 'x', '--host', 'bix'])).message, /Did you mean "box"/);
    const elsewhere = await laptop.genie(['spawn', 'x', '--host', 'box'], {
      cwd: laptop.makeFolder('plain'),
    });
    assert.match(elsewhere.stderr, /no known checkout/);
  });

  it("rewind the other host's agent", async () => {
    await laptop.json(['spawn', 'brief', 'Say hello', '--host', 'box']);
    await laptop.waitForAgent('brief', { activity: 'done' });
    writeFileSync(path.join(box.repo, 'later.txt'), 'later\n');
    const client = await connect(laptop);
    const [{ id }] = await client
      .request('checkpoints/list', { agent: 'brief' })
      .finally(() => client.close());
    const { error, plan } = await failure(laptop, ['rewind', 'brief', '--to', id]);
    assert.deepEqual([error, plan.files.map((file) => file.path)], ['needs_force', ['later.txt']]);
    assert.match(
      await printed(laptop, 'rewind', 'brief', '--to', id, '--force'),
      /'genie rewind brief@box --to/,
    );
    assert.deepEqual(linesIn(box, 'later.txt'), []);
    await laptop.json(['kill', 'brief']);
  });

  it("interrupt the other host's agent, and bring it an image", async () => {
    const held = gate();
    box.model.on('Ponder', held);
    await tell(laptop, 'engineer', 'Ponder');
    await held.reached();
    writeFileSync(path.join(laptop.home, 'shot.png'), png(3));
    await laptop.json([
      'send',
      'Look',
      '--now',
      '--file',
      path.join(laptop.home, 'shot.png'),
      '--to',
      'engineer',
    ]);
    assert.deepEqual(imagesIn(await box.model.waitForRequest('Attached image')), [png(3)]);
    assert.deepEqual(await sql(url, 'SELECT id FROM messages WHERE contents IS NOT NULL'), []);
    await laptop.waitForAgent('engineer', { activity: 'done' });
    assert.equal((await laptop.json(['interrupt', 'engineer'])).interrupted, false);
  });

  it('allow on one host an approval raised on the other, and push what happens', async () => {
    const { client, snapshot, seen } = await subscribe();
    const remote = snapshot.agents.find(({ id }) => id === engineer.id);
    assert.deepEqual([remote?.workspace, remote?.remote], [laptop.repo, 'online']);
    const watch = laptop.startGenie(['sessions', 'watch']);
    const follow = laptop.startGenie(['read', 'engineer', '-f']);
    await waitFor(
      'the snapshots',
      () => watch.output.stdout.includes('engineer@box') && follow.output.stdout,
    );

    // Longer than a notification can be.
    const command = `touch allowed # ${'é'.repeat(4500)}`;
    box.model.on('Make it', shell(command), writeFile('answered', 'yes\n'), say('Made both'));
    await tell(laptop, 'engineer', 'Make it');
    const approval = await pendingApproval(laptop, 'engineer');
    const pushed = await seen('the approval', (event) => event.approval?.id === approval.id);
    assert.deepEqual([pushed.approval.host, pushed.approval.tool_input.command], ['box', command]);
    assert.equal(
      await printed(laptop, 'approval', 'resolve', approval.id.slice(0, 8), '--decision', 'allow'),
      `Approval ${approval.id} resolved: allow by cli@laptop\n`,
    );
    const writing = await laptop.waitForAgent('engineer', ({ prompt }) => prompt?.text.includes('answered'));
    assert.match(
      await printed(laptop, 'approval', 'show', writing.prompt!.approval!),
      /^engineer on box asks to use Write[^]*answered · new file · \+1 −0\n\+yes\n$/,
    );
    assert.match(await printed(laptop, 'answer', 'engineer', 'yes'), /Selected option 1 for engineer on box/);
    await waitFor('the reply', () => follow.output.stdout.includes('Made both'));
    assert.ok(existsSync(path.join(box.repo, 'allowed')) && existsSync(path.join(box.repo, 'answered')));
    await waitFor('the watch', () =>
      /needs-you +engineer@box[^]*done +engineer@box/.test(watch.output.stdout),
    );
    const late = await failure(laptop, ['approval', 'resolve', approval.id, '--decision', 'deny']);
    assert.equal(late.error, 'already_resolved');
    for (const { child } of [watch, follow]) child.kill();
    client.close();
  });

  it("drive the other host's OpenCode agent: mail, an approval, its transcript and its return", async () => {
    const flags = ['--provider', 'opencode', '--permission-mode', 'manual', '--host', 'box'];
    box.model.on('Bridge it', shell('touch bridged'), say('Bridged from afar'));
    await laptop.json(['spawn', 'far', 'Bridge it', ...flags]);
    const approval = await pendingApproval(laptop, 'far');
    assert.deepEqual([approval.host, approval.tool_input.command], ['box', 'touch bridged']);
    await laptop.json(['approval', 'resolve', approval.id, '--decision', 'allow']);
    await laptop.waitForAgent('far', { activity: 'done' });
    assert.ok(existsSync(path.join(box.repo, 'bridged')));
    assert.match(await printed(laptop, 'read', 'far'), /^\[far@box %\d+\][^]*Bridged from afar/);

    await laptop.json(['stop', 'far']);
    await laptop.json(['resume', 'far']);
    await tell(laptop, 'far', 'Still there?');
    const { assistantTexts } = await box.model.waitForRequest('Still there?');
    assert.ok(assistantTexts.includes('Bridged from afar'));
    await laptop.json(['kill', 'far']);
  });

  it('show a team, its status and its chat to everyone', async () => {
    writeWish(box.repo, 'tokens', [{ validation: 'true' }, { validation: 'true', after: '1' }]);
    const { worktree } = await box.json([
      'team',
      'create',
      'auth',
      '--wish',
      'tokens',
      '--dispatch',
      'lead',
      '--no-spawn',
    ]);
    assert.match(await printed(laptop, 'team', 'ls'), /HOST +MEMBERS\nauth +active .* box/);
    assert.match(await printed(laptop, 'status'), /^auth on box .* active[^]*Part 2 +waiting/);
    assert.deepEqual((await laptop.json(['status'])).groups, (await box.json(['status'])).groups);
    await laptop.json(['send', 'From afar', '--to', 'team']);
    const chat = laptop.startGenie(['chat', '-f']);
    await waitFor('the first line', () => chat.output.stdout.includes('From afar'));
    await box.json(['send', 'From near', '--to', 'team']);
    await waitFor('the second line', () => chat.output.stdout.includes('From near'));

    const { client, snapshot } = await subscribe();
    assert.deepEqual([snapshot.teams[0]?.name, snapshot.runs[0]?.team], ['auth@box', 'auth@box']);
    appendFileSync(path.join(worktree, 'new.txt'), 'New');
    const { subject, files } = await client.request('review/changes', { team: 'auth@box' });
    assert.deepEqual([subject, files.at(-1)?.path], [{ team: 'auth@box' }, 'new.txt']);
    assert.equal(
      (await client.request('teams/disband', { team: 'auth@box', force: true })).team.phase,
      'disbanded',
    );
    assert.equal((await chat.result).code, 0);
    client.close();
  });

  it("show another host's changes, and merge them there", async () => {
    const { worktree } = await box.json(['spawn', 'quick', '--worktree', '--provider', 'shell']);
    appendFileSync(path.join(worktree, 'quick.txt'), 'Quick');
    assert.match(await printed(laptop, 'status', 'quick'), /added +quick.txt +uncommitted/);
    await laptop.json(['team', 'merge', 'quick@box', '--check', 'test -f quick.txt']);
    assert.deepEqual([linesIn(box, 'quick.txt'), linesIn(laptop, 'quick.txt')], [['Quick'], []]);
    assert.equal((await laptop.json(['status', 'quick'])).mergedInto, 'main');
    await box.json(['team', 'disband', 'quick']);
  });

  it('hold an agent to its own rights on the other host', async () => {
    assert.match(
      (await asAgent(laptop, here, ['kill', 'engineer'])).stderr,
      /On box: An agent may not manage/,
    );
    const spawning = asAgent(laptop, here, ['spawn', 'child', '--host', 'box']);
    const asked = await waitFor('the consent', async () => (await box.json(['approval', 'list']))[0]);
    assert.deepEqual([asked.host, asked.tool_input_preview], ['laptop', 'Start an agent on the host box']);
    await box.json(['approval', 'resolve', asked.id, '--decision', 'deny']);
    assert.match((await spawning).stderr, /denied by cli@box/);

    await asAgent(laptop, here, ['send', 'A word from a colleague', '--to', 'engineer', '--wait']);
    await box.model.waitForRequest(({ userTexts }) => /from sh@laptop\] A word from/.test(userTexts.join()));
    await asAgent(box, engineer, ['send', 'Finished', '--to', 'user']);
    assert.match(await printed(laptop, 'inbox'), /From engineer@box[^]*Finished/);
    assert.deepEqual(await box.json(['inbox']), []);
  });

  it("drive a Codex child from afar, and bring its parent its report and its team's chat through an absence", async () => {
    await box.json(['team', 'create', 'crew', '--no-spawn']);
    const spawning = asAgent(box, engineer, [
      'spawn',
      'child',
      '--provider',
      'codex',
      '--host',
      'laptop',
      '--json',
    ]);
    const asked = await waitFor('the consent', async () => (await box.json(['approval', 'list']))[0]);
    await box.json(['approval', 'resolve', asked.id, '--decision', 'allow']);
    const spawned = await spawning;
    assert.equal(spawned.code, 0, spawned.stdout);
    child = JSON.parse(spawned.stdout);
    await box.json(['spawn', 'member', '--team', 'crew']);

    const report = gate(tool('mcp__genie__done', { summary: 'All touched' }));
    laptop.model.on('Touch it', shell('touch codex.txt', { escalate: true }), report);
    await tell(box, 'child', 'Touch it');
    const { id } = await pendingApproval(box, 'child');
    await box.json(['approval', 'resolve', id, '--decision', 'allow']);
    await report.reached();
    assert.ok(existsSync(path.join(laptop.repo, 'codex.txt')));

    await box.waitForAgent('member', { activity: 'idle' });
    await box.json(['controller', 'stop']);
    report.release();
    await laptop.waitForAgent('child', { status: 'stopped' });
    const line = await laptop.json(['send', 'While you were out', '--to', 'team', '--team', 'crew']);
    assert.deepEqual(
      [line.state, line.detail],
      ['queued', 'member: Waiting for the host box, which is offline.'],
    );
    assert.match(await printed(laptop, 'chat', '--team', 'crew'), /While you were out/);

    await box.json(['controller', 'start']);
    await box.model.waitForRequest(({ latest }) => /from child@laptop\] All touched/.test(latest));
    const client = await connect(laptop);
    assert.equal((await client.request('messages/wait', { id: line.id })).state, 'delivered');
    client.close();
    const { userTexts } = await box.model.waitForRequest('While you were out');
    assert.equal(userTexts.join().split('While you were out').length, 2);
    assert.match(linesIn(box, '.genie/chat/crew.jsonl').join('\n'), /^[^\n]*While you were out[^\n]*$/);
    assert.deepEqual(await laptop.json(['inbox']), []);

    configureHost(box, url, 'box', false);
    await laptop.json(['resume', 'child']);
    await asAgent(laptop, child, ['blocked', '--reason', 'No way in']);
    assert.match(await printed(laptop, 'inbox'), /From child[^]*No way in/);
    configureHost(box, url, 'box');
    await laptop.json(['kill', 'child']);
    await box.json(['kill', 'member']);
    await box.json(['team', 'disband', 'crew']);
  });

  it('bring a person the report of a child whose parent on the other host is a shell', async () => {
    const spawning = asAgent(laptop, here, ['spawn', 'reporter', '--host', 'box', '--json']);
    const asked = await waitFor('the consent', async () => (await box.json(['approval', 'list']))[0]);
    await box.json(['approval', 'resolve', asked.id, '--decision', 'allow']);
    await asAgent(box, JSON.parse((await spawning).stdout), ['blocked', '--reason', 'No way in']);
    assert.match(await printed(box, 'inbox'), /From reporter[^]*No way in/);
    await box.json(['kill', 'reporter']);
  });

  it('keep an agent out of the other projects on that host', async () => {
    const cwd = box.makeFolder('unrelated');
    configureHost(box, url, 'box', true, { permissions: { approvers: ['*'] } });
    const stranger = await box.json(['spawn', 'stranger', '--provider', 'shell'], { cwd });
    const asking = asAgent(box, stranger, ['send', 'touch allowed', '--to', stranger.id]);
    const { id } = await waitFor(
      'its prompt',
      async () => (await box.json(['approval', 'list'], { cwd }))[0],
    );
    for (const args of [
      ['approval', 'resolve', id, '--decision', 'allow'],
      ['send', 'true', '--to', stranger.id],
    ])
      assert.match((await asAgent(laptop, here, args)).stderr, /another project on the host box/);
    await laptop.json(['approval', 'resolve', id, '--decision', 'deny']);
    assert.match((await asking).stderr, /denied by cli@laptop/);
    await box.json(['kill', stranger.id]);
  });

  it("hold a command for the other host's shell to the deny rules of both", async () => {
    const denying = (name: string) => ({ permissions: { allow: ['Bash'], deny: [`Bash(touch ${name})`] } });
    configureHost(laptop, url, 'laptop', true, denying('ours'));
    configureHost(box, url, 'box', true, denying('theirs'));
    for (const name of ['ours', 'theirs']) {
      for (const args of [
        ['send', `touch ${name}`, '--to', 'sh@box'],
        ['sessions', 'send', 'sh@box', `touch ${name}`],
      ]) {
        const { stdout, stderr } = await asAgent(laptop, here, args);
        assert.match(stdout + stderr, new RegExp(`Denied by the rule Bash\\(touch ${name}\\)`));
      }
    }
    await asAgent(laptop, here, ['send', 'touch neither', '--to', 'sh@box']);
    await waitFor('the allowed command', () => existsSync(path.join(box.repo, 'neither')));
    assert.ok(!existsSync(path.join(box.repo, 'ours')) && !existsSync(path.join(box.repo, 'theirs')));
    configureHost(laptop, url, 'laptop');
  });

  it('refuse requests without host.acceptRemote, but still show their agents', async () => {
    configureHost(box, url, 'box', false);
    for (const args of [
      ['stop', 'engineer'],
      ['read', 'engineer'],
      ['send', 'touch refused', '--to', 'sh@box'],
    ]) {
      const { error, message } = await failure(laptop, args);
      assert.deepEqual([error, /acceptRemote/.test(message)], ['host_refused', true]);
    }
    assert.equal((await laptop.agent('engineer')).status, 'running');
    configureHost(box, url, 'box');
    assert.match(
      await printed(laptop, 'stop', 'engineer'),
      /"engineer" on box\. Use 'genie resume engineer@box'/,
    );
    assert.match(await printed(laptop, 'resume', 'engineer@box'), /Resumed engineer in pane %\d+ on box/);
    engineer = await box.waitForAgent('engineer', { activity: 'done' });
    assert.ok(!existsSync(path.join(box.repo, 'refused')));
  });

  it('lose and double nothing, and stop no agent, when Postgres restarts under load', async () => {
    const { client: editor, seen } = await subscribe();
    const held = gate(shell('touch dark'));
    box.model.on('Work through it', held);
    await tell(laptop, 'engineer', 'Work through it');
    await held.reached();

    let isOver = false;
    const streams = await Promise.all(
      [[laptop, box, there] as const, [box, laptop, here] as const].map(async ([from, to, agent]) => {
        const client = await connect(from);
        const acknowledged: string[] = [];
        const errors = new Set<string>();
        const sending = (async () => {
          while (!isOver) {
            const params = {
              requestId: randomUUID(),
              to: agent.id,
              text: `echo ${acknowledged.length} >> load.txt`,
            };
            // As a careful client does, it repeats a request with the same id.
            const send = () =>
              client.request('messages/send', params).catch(({ code }) => void errors.add(code));
            await waitFor('a send', send, { explain });
            const count = acknowledged.push(String(acknowledged.length));
            await waitFor('the shell to keep up', () => linesIn(to, 'load.txt').length > count - 4, {
              explain,
            });
          }
          client.close();
        })();
        return { to, acknowledged, errors, sending };
      }),
    );
    const more = (count: number, from = streams.map(({ acknowledged }) => acknowledged.length)) =>
      waitFor(
        'more mail',
        () => streams.every(({ acknowledged }, at) => acknowledged.length >= from[at]! + count),
        { explain },
      );

    await more(5);
    await server.restart(async () => {
      for (const args of [['ls'], ['stop', 'engineer'], ['send', 'true', '--to', 'sh']]) {
        const { error, message } = await failure(laptop, args);
        assert.equal(error, 'database_unavailable', message);
        assert.match(message, /database at postgres:\/\/genie@127\.0\.0\.1.*server/);
      }
      await seen('the box to fade', ({ agent }) => agent?.id === engineer.id && agent.remote === 'offline');
      held.release();
      await waitFor('its dialog', async () =>
        (await box.tmux(['capture-pane', '-p', '-t', engineer.pane!])).includes('Do you want to proceed'),
      );
    });
    await more(5);
    isOver = true;

    for (const { to, acknowledged, errors, sending } of streams) {
      await sending;
      await waitFor('all mail', () => linesIn(to, 'load.txt').length >= acknowledged.length, { explain });
      assert.deepEqual(linesIn(to, 'load.txt'), acknowledged);
      assert.deepEqual(
        [...errors].filter((code) => code !== 'database_unavailable'),
        [],
      );
    }
    for (const { id, pid } of [engineer, here, there]) {
      assert.ok(isAlive(pid!));
      await laptop.waitForAgent(id, { status: 'running', pid });
    }
    const { id } = await pendingApproval(laptop, 'engineer');
    assert.ok(!existsSync(path.join(box.repo, 'dark')));
    await laptop.json(['approval', 'resolve', id, '--decision', 'allow']);
    await laptop.waitForAgent('engineer', { activity: 'done', remote: 'online' });
    assert.ok(existsSync(path.join(box.repo, 'dark')));
    assert.deepEqual(await laptop.json(['inbox']), []);
    editor.close();
  });

  it('run a command once, and say so, when the server goes between its paste, its Enter and its receipt', async () => {
    await sql(
      url,
      `CREATE SEQUENCE tries;
       CREATE FUNCTION cut() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
         IF nextval('tries') % 2 = 1 THEN PERFORM pg_terminate_backend(pg_backend_pid()); END IF;
         RETURN NEW;
       END $$;
       CREATE TRIGGER cut BEFORE UPDATE OF state ON messages FOR EACH ROW
         WHEN (NEW.body LIKE '%cut.txt') EXECUTE FUNCTION cut()`,
    );
    await tell(laptop, 'sh@box', 'echo once >> cut.txt');
    await tell(laptop, 'sh@box', 'echo end >> cut.txt; true');
    await waitFor('both lines', () => linesIn(box, 'cut.txt').includes('end'));
    assert.deepEqual(linesIn(box, 'cut.txt'), ['once', 'end']);
    // Each of `pasted`, `sent` and `delivered` is stored at its second try.
    assert.deepEqual(await sql(url, 'SELECT last_value FROM tries'), [{ last_value: '6' }]);
  });

  it('keep mail for a host that was killed mid-request, and run no request twice or late', async () => {
    await bothOnline();
    const { client, seen } = await subscribe();
    const approval = await box.json(['approval', 'request', '--tool', 'T', '--input', 'x', '--agent', 'ci']);
    const { pid } = await box.json(['controller', 'status']);
    const inState = (state: string) => async () =>
      (await sql(url, 'SELECT 1 FROM remote_calls WHERE state = $1', [state])).length > 0;
    await sql(url, 'DELETE FROM remote_calls');
    const started = client.request('approvals/wait', { id: approval.id }).catch((error) => error);
    await waitFor('a request to start', inState('started'));
    process.kill(pid, 'SIGSTOP');
    const overdue = client.request('agents/kill', { agent: there.id }).catch((error) => error);
    await waitFor('a request to wait', inState('sent'));
    // Only the database's clock says that its time is up.
    await sql(url, "UPDATE remote_calls SET start_by = now() WHERE state = 'sent'");
    assert.match((await overdue).message, /did not take up the request. Nothing was done/);
    const waiting = client
      .request('agents/spawn', {
        name: 'late',
        provider: 'shell',
        host: 'box',
        env: { LAPTOP_SECRET: 'hunter2' },
      })
      .catch((error) => error);
    await waitFor('a request to wait', inState('sent'));
    const jobs = JSON.stringify(await sql(url, 'SELECT payload FROM graphile_worker._private_jobs'));
    await crash(pid);
    assert.deepEqual([/"late"/.test(jobs), /hunter2/.test(jobs)], [true, false]);
    assert.match((await started).message, /"box" was cut off in the middle/);
    assert.match((await waiting).message, /Nothing was done/);

    await seen('the box to go', ({ agent }) => agent?.id === there.id && agent.remote === 'offline');
    assert.match(await printed(laptop, 'ls'), /\nengineer +running .* box \(offline\)\n/);
    assert.equal((await failure(laptop, ['kill', 'sh@box'])).error, 'host_offline');
    const receipts = [];
    for (const word of ['one', 'two', 'three'])
      receipts.push(
        await client.request('messages/send', { to: 'sh@box', text: `echo ${word} >> kept.txt` }),
      );
    assert.match(receipts[0]!.detail!, /box, which is offline/);

    await box.json(['controller', 'start']);
    assert.equal((await client.request('messages/wait', { id: receipts[2]!.id })).state, 'delivered');
    await waitFor('the mail', () => linesIn(box, 'kept.txt').length >= 3);
    await waitFor(
      'the queue to empty',
      async () => (await sql(url, 'SELECT 1 FROM graphile_worker.jobs')).length === 0,
    );
    assert.deepEqual(linesIn(box, 'kept.txt'), ['one', 'two', 'three']);
    assert.deepEqual(
      (await box.json(['ls'])).map(({ id, pid }: AgentView) => [id, pid]),
      [engineer, there, here].map(({ id, pid }) => [id, pid]),
    );
    client.close();
  });

  it('tell a sender whose mail fails on the other host', async () => {
    await laptop.json(['stop', 'engineer']);
    await asAgent(laptop, here, ['send', 'Too late', '--to', 'engineer']);
    assert.match(await printed(laptop, 'kill', 'engineer'), /Killed agent "engineer" on box/);
    const [notice, ...more] = await waitFor('the notice', async () => {
      const mail = await laptop.json(['inbox']);
      return mail.length > 0 && mail;
    });
    assert.match(notice.body, /did not arrive.*was killed.*Too late/);
    assert.deepEqual(more, []);
  });

  it('refuse a second controller with the same name, until its host is forgotten', async () => {
    const twin = await createHost(url, 'box');
    try {
      const refused = await failure(twin, ['ls']);
      assert.deepEqual(
        [refused.error, /held by another controller/.test(refused.message)],
        ['host_taken', true],
      );
      assert.equal((await failure(laptop, ['hosts', '--forget', 'box'])).error, 'invalid_state');
      await killController(box);
      await sql(url, "UPDATE hosts SET seen_at = now() - interval '1 hour' WHERE name = 'box'");
      await waitFor('the other refusal', async () =>
        /offline but has running agents/.test((await failure(twin, ['ls'])).message),
      );
      assert.equal((await laptop.agent(there.id)).status, 'running');

      configureHost(laptop, url, 'laptop', true, { permissions: { allow: ['Bash'] } });
      await asAgent(laptop, here, ['send', 'echo from an agent', '--to', 'sh@box']);
      await laptop.json(['send', 'echo offered', '--to', 'sh@box']);
      const { id } = await laptop.json(['send', 'echo taken in', '--to', 'sh@box']);
      await sql(
        url,
        "UPDATE messages SET offered_by = NULL, created_at = now() - interval '1 year' WHERE id = $1",
        [id],
      );

      await laptop.json(['hosts', '--forget', 'box']);
      assert.deepEqual(
        (await laptop.json(['inbox'])).map(
          ({ body }: any) => /did not arrive.*box was forgotten.*"(.*)"/.exec(body)?.[1],
        ),
        ['echo from an agent', 'echo offered', 'echo taken in'],
      );
      assert.deepEqual(
        (await laptop.json(['ls', '--all'])).map(({ id }: AgentView) => id),
        [here.id, child.id],
      );
    } finally {
      await twin.dispose();
    }
  });
});

describe('one machine on the embedded database', () => {
  const box = useSandbox({ settings: { host: { name: 'alone' } } });

  it('loads none of the job queue, and is its only host', async () => {
    const dist = box.makeFolder('dist');
    cpSync(path.dirname(CLI), dist, { recursive: true, filter: (file) => !/job-queue|node-pty/.test(file) });
    assert.doesNotMatch(readFileSync(path.join(dist, 'controller-main.js'), 'utf8'), /jobs:insert/);
    const genie = (...args: string[]) => box.run(process.execPath, [path.join(dist, 'cli.js'), ...args]);

    const { stdout, stderr } = await genie('hosts');
    assert.match(stdout + stderr, /^HOST .*\nalone \(this one\) +online +0 .*\n$/);
    assert.equal((await genie('spawn', 'sh', '--provider', 'shell', '--host', 'alone')).code, 0);
    assert.match((await genie('spawn', 'sh', '--host', 'box')).stderr, /alone on its embedded database/);
  });

  it('keeps its agents under a new host name', async () => {
    const { id, pid } = await box.agent('sh');
    box.writeSettings({ host: { name: 'renamed' } });
    const agent = await box.agent('sh');
    assert.deepEqual([agent.id, agent.pid, agent.status, agent.host], [id, pid, 'running', 'renamed']);
  });
});

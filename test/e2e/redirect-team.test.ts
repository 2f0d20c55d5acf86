import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { gate, needsSandbox, PROVIDERS, shell, useSandbox, writeWish, type ModelRequest } from '../rig';
import { imagesIn, png } from '../rig/images';

const MODEL = { claude: 'claude-haiku-4-5', codex: 'another-model' };

describe("redirecting a wish's sandboxed agent", () => {
  needsSandbox();
  const box = useSandbox();

  it('makes no team with a mode that its provider lacks', async () => {
    const { stderr } = await box.genie([
      'team',
      'create',
      'odd',
      '--provider',
      'codex',
      '--permission-mode',
      'auto',
    ]);
    assert.match(stderr, /Codex has no permission mode "auto"/);
    assert.deepEqual(await box.json(['team', 'ls']), []);
  });

  for (const provider of PROVIDERS) {
    it(`starts it on ${provider} with the team's model and mode, and gets files to it`, async () => {
      const held = gate();
      box.model.on((request) => request.provider === provider && request.latest.includes('is group'), held);
      writeWish(box.repo, provider, [{ validation: 'test -f never' }]);
      const choices = ['--provider', provider, '--model', MODEL[provider], '--permission-mode', 'dontAsk'];
      const { lead } = await box.json([
        'team',
        'create',
        provider,
        '--wish',
        provider,
        '--trust',
        ...choices,
      ]);
      assert.equal((await held.reached()).model, MODEL[provider]);
      assert.match(lead.model, new RegExp(MODEL[provider]));
      const [, member] = (await box.json(['ls', '--team', provider])).filter(
        (agent: any) => agent.provider === provider,
      );
      const { stdout: command } = await box.run('ps', ['-ww', '-o', 'args=', '-p', String(member.pid)]);
      assert.match(command, provider === 'claude' ? /--permission-mode dontAsk/ : /--ask-for-approval never/);
      assert.equal((await box.json(['interrupt', member.name])).interrupted, true);

      const [image, data] = ['shot.png', 'data.bin'].map((name) => path.join(box.home, name));
      writeFileSync(image, png(3));
      writeFileSync(data, `\0Words for ${provider}`);
      const afterReading = gate();
      const read = (request: ModelRequest) =>
        shell(`cat ${/\S+data\.bin(?= \()/.exec(request.userTexts.join())![0]}`) as any;
      box.model.on(
        ({ userTexts }) => userTexts.join().includes(`Read, ${provider}`),
        (request) => read(request)(request),
        afterReading,
      );
      await box.json(['send', `Read, ${provider}`, '--to', member.name, '--file', image, '--file', data]);
      const request = await afterReading.reached();
      assert.deepEqual(imagesIn(request), [png(3)]);
      assert.match(request.toolResults.at(-1)!.text, new RegExp(`Words for ${provider}`));
      await box.json(['team', 'disband', provider, '--force']);
    });
  }
});

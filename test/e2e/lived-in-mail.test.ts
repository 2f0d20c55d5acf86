import assert from 'node:assert/strict';
import { gate, killAll, PROVIDERS, useSandbox } from '../rig';

for (const provider of PROVIDERS) {
  describe(`the first prompt of ${provider}`, () => {
    const box = useSandbox();
    afterEach(() => killAll(box));

    it("is in no process's arguments, and reaches the model once, as its user's, with genie's tools", async () => {
      const held = gate();
      box.model.on('private-prompt', held);
      await box.json(['spawn', 'a', 'A private-prompt', '--provider', provider]);
      const request = await held.reached();
      assert.doesNotMatch((await box.run('ps', ['-Aww', '-o', 'args='])).stdout, /private-prompt/);
      assert.equal(request.userTexts.length, 1);
      assert.match(request.latest, /^\[genie mail \w+ from user\] A private-prompt$/);
      assert.match(JSON.stringify(request.body), /mcp__genie__send/);
      held.release();
    });
  });
}

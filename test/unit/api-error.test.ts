import assert from 'node:assert/strict';
import { readableError } from '../../controller/providers/codex/api-error';

describe("the text of Codex's API error", () => {
  it("is the body's message, wherever the body keeps it", () => {
    const inner = JSON.stringify({ error: { message: 'Bad model' } });
    for (const body of [
      { error: { type: 'invalid_request_error', message: 'Bad model' } },
      { error: 'Bad model' },
      { error: 'Bad Request', message: 'Bad model' },
      { detail: 'Bad model' },
      { detail: [{ msg: 'Bad model' }] },
      [{ error: { message: 'Bad model' } }],
      { error: { message: inner } },
    ])
      assert.equal(readableError(JSON.stringify(body, null, 2)), 'Bad model');
  });

  it('keeps the sentence around a body, and whatever holds no message', () => {
    assert.equal(
      readableError('unexpected status 403: {"detail":"No $& access"}, url: /v1'),
      'unexpected status 403: No $& access, url: /v1',
    );
    for (const text of ['Try again later.', 'Unknown field {name}', '{"code":7}'])
      assert.equal(readableError(text), text);
  });
});

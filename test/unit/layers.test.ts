import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { LAYERS } from '../../scripts/layers.mjs';

describe("the controller's layers", () => {
  it('hold every file, since the lint restricts no import of one that is in none', () => {
    const files = readdirSync(path.join(__dirname, '../../controller'), {
      recursive: true,
      encoding: 'utf8',
    });
    const isInLayer = (file: string) => LAYERS.some((layer) => file.startsWith(`${layer}/`));
    assert.deepEqual(
      files.filter((file) => file.endsWith('.ts') && !isInLayer(file)),
      [],
    );
  });
});

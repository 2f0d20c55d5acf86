import assert from 'node:assert/strict';
import { packagesOf } from '../../controller/system/sandbox/package-managers';
import { useSandbox, writeFiles } from '../rig';

describe("the registries of a Python project's sandbox", () => {
  const box = useSandbox();

  it("are the indexes that its files, the user's and the variables name, and no other address", async () => {
    writeFiles(box.home, { '.config/uv/uv.toml': 'index-url = "https://user.invalid/simple"\n' });
    writeFiles(box.repo, {
      'uv.toml': '[[index]]\nurl = "http://127.0.0.1:3141/simple"\n',
      'requirements.txt': '# See https://comment.invalid\n--extra-index-url https://extra.invalid/simple\n',
      'pyproject.toml': `[[tool.uv.index]]\nname = "own"\nurl = "https://project.invalid/simple"\n
[project.urls]\nurl = "https://homepage.invalid"\n`,
    });
    const env = { PATH: '', UV_INDEX: 'name=https://variable.invalid:8443/simple' };
    const request = { workspace: box.repo, files: ['pyproject.toml'], isTrusted: true, home: box.home, env };
    assert.deepEqual((await packagesOf(request)).registries.sort(), [
      '127.0.0.1:3141',
      'extra.invalid:443',
      'project.invalid:443',
      'user.invalid:443',
      'variable.invalid:8443',
    ]);
  });
});

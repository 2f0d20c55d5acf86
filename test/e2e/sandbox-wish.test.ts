import assert from 'node:assert/strict';
import {
  commitFiles,
  done,
  needsSandbox,
  PROVIDERS,
  say,
  shell,
  told,
  useSandbox,
  verdict,
  waitForEnd,
  writeFile,
  writeFiles,
  writeWish,
  type ModelRequest,
} from '../rig';
import { startGitHub, type GitHub } from '../rig/github';
import { startSubagent } from '../rig/logs';
import { useRegistry } from '../rig/registry';

const SERVER = `require('http').createServer((_, response) => response.end('served')).listen(process.env.PORT)`;

/** Commands as a model writes them, each with what it must print. */
const COMMANDS: [string, RegExp][] = [
  ['pwd && ls -la', /package\.json/],
  ['git status --short --branch', /^## team\/\S+\s*$/],
  ['git log --oneline | head -3', /Add files/],
  ['cat package.json | grep -c test', /1/],
  ['mkdir -p src/lib test && echo made', /made/],
  [
    `cat > src/lib/double.js <<'EOF'\nmodule.exports = require('twice');\nEOF\nwc -l src/lib/double.js`,
    /1 src/,
  ],
  ['npm install twice 2>&1 | tail -3', /added 1 package/],
  ['npm ls --depth=0', /twice@1\.0\.0/],
  [`node -e "console.log(require('./src/lib/double')(21))"`, /42/],
  [`node <<'JS'\nconsole.log(['here', 'document'].join('-'))\nJS`, /here-document/],
  [
    `printf '%s\\n' "require('assert').equal(require('../src/lib/double')(2), 4);" > test/double.js && echo ok`,
    /ok/,
  ],
  ['npm test 2>&1 | tail -5', /tests pass/],
  ['CI=1 NODE_ENV=test npm test --silent', /tests pass/],
  ['echo "branch: $(git rev-parse --abbrev-ref HEAD)"', /branch: team\//],
  ['echo "files: `ls src/lib | wc -l`"', /files: +1/],
  ['for f in src/lib/*.js; do node --check "$f" && echo "fine $f"; done', /fine src\/lib\/double\.js/],
  [`find . -name '*.js' -not -path './node_modules/*' | xargs grep -l twice`, /double\.js/],
  [`find src -name '*.js' -exec wc -c {} \\;`, /double\.js/],
  [
    `sed -i.bak 's/twice/twice\\/index.js/' src/lib/double.js && rm -f src/lib/*.bak && cat src/lib/double.js`,
    /index\.js/,
  ],
  [`perl -pi -e 's/module/module/' src/lib/double.js && echo edited`, /edited/],
  [`awk 'END { print NR " line" }' < README.md`, /1 line/],
  ['file=$(mktemp) && echo kept > "$file" && cat "$file"', /kept/],
  ['folder=$(mktemp -d) && cp -r src "$folder" && ls "$folder" && rm -rf "$folder"', /src/],
  ['diff <(echo a) <(echo a) && echo same', /same/],
  ['(cd src && ls) && ls -d src', /lib/],
  [`tar -czf "$TMPDIR/src.tgz" src && tar -tzf "$TMPDIR/src.tgz" | sort | head -3`, /double\.js/],
  [`printf '#!/bin/sh\\necho from-script\\n' > run.sh && chmod +x run.sh && ./run.sh`, /from-script/],
  ['mv run.sh src/run.sh && ln -s src/run.sh link && ./link && rm link', /from-script/],
  [`bash -c 'set -euo pipefail; echo nested | tr a-z A-Z'`, /NESTED/],
  [
    `PORT=$GENIE_PORT_BASE node -e "${SERVER}" & pid=$!; until curl -fs localhost:$GENIE_PORT_BASE; do sleep 0.1; done; kill $pid`,
    /served/,
  ],
  ['test -f missing.txt || echo absent', /absent/],
  ['mkdir -p build && touch build/out && rm -rf build && echo cleaned', /cleaned/],
  [
    'git add -A && git diff --cached --name-only | xargs',
    /^package-lock\.json package\.json src\/lib\/double\.js src\/run\.sh test\/double\.js\s*$/,
  ],
  [
    `git commit -q -m "$(cat <<'EOF'\nAdd doubling\n\nIt uses the package twice.\nEOF\n)" && git log -1 --format=%s`,
    /Add doubling/,
  ],
  ['echo note >> README.md && git checkout -- README.md && git status --porcelain | wc -l', /^\s*0/],
  [`git commit -q --amend -m 'Add a doubler' && git show --stat --format=%s | head -1`, /Add a doubler/],
  ['git rm -q src/run.sh && git commit -qm "Drop the script" && git log --oneline | wc -l', /4/],
  ['git diff HEAD~1 --stat | tail -1', /1 file changed/],
  ['genie ls | grep -c engineer', /[1-9]/],
  ['rm -rf node_modules && npm ci --silent && ls node_modules', /twice/],
];

describe('a wish in the sandbox', function () {
  this.timeout(400_000);
  needsSandbox();
  const registry = useRegistry();
  const box = useSandbox();
  let github: GitHub;
  before(async () => {
    const scripts = { test: 'node test/double.js && echo tests pass' };
    commitFiles(box, box.repo, {
      'package.json': JSON.stringify({ scripts }),
      '.gitignore': 'node_modules\n',
    });
    writeFiles(box.home, { '.npmrc': `registry=${registry.url}\n//other.invalid/:_authToken=made-up\n` });
    github = await startGitHub(box);
    box.model.on(/text for the pull request/, done());
  });
  after(() => github.stop());

  for (const provider of PROVIDERS) {
    it(`runs 40 varied commands and a subagent on ${provider}, with no approval`, async () => {
      assert.equal(COMMANDS.length, 40);
      writeWish(box.repo, provider, [{ validation: 'npm ci && npm test | tail -1' }]);
      const mark = `helped-${provider}`;
      const helped = (request: ModelRequest) => request.toolResults.some(({ text }) => text.includes(mark));
      let results: string[] = [];
      const finish = [
        shell('until test -f "$TMPDIR/help"; do sleep 0.1; done; git add -A; git commit -qm Notes'),
        shell(`genie done --summary "$(cat <<'EOF'\nAdded a doubler\nEOF\n)" | cat`),
      ];
      // The subagent's report may start a new turn.
      box.model.on(told(provider, 'engineer', /Helped/), ...finish);
      box.model.on(
        `Help ${provider}`,
        shell(`echo "$(echo helped)-${provider}" | tee "$TMPDIR/help"`),
        say('Helped'),
      );
      box.model.on(
        told(provider, 'engineer', /Your assignment is/),
        ...COMMANDS.map(([command]) => shell(command)),
        writeFile('NOTES.md', 'It doubles.\n'),
        (request) => {
          results = request.toolResults.map(({ text }) => text);
          return startSubagent(provider, `Help ${provider}`);
        },
        ...finish,
      );
      box.model.on(
        told(provider, 'reviewer', /Review commit/),
        shell('npm ci --silent && npm test | tail -1 | tee review.log'),
        shell(`node -e "fs.writeFileSync('src/built.js', '')" > "$TMPDIR/out" && ls src`),
        shell(
          'git add -A && git commit -qm "From the reviewer" && git update-ref refs/heads/team/$GENIE_TEAM HEAD',
        ),
        (request) => verdict('SHIP', request.toolResults[0].text)(request),
      );

      await box.json(['team', 'create', provider, '--wish', provider, '--provider', provider, '--trust']);
      const status = await waitForEnd(box, provider);
      COMMANDS.forEach(([command, printed], index) =>
        assert.match(results[index] ?? '', printed, `${command}\n${results[index]}`),
      );
      assert.equal(status.phase, 'done', status.reason ?? '');
      assert.deepEqual(await box.json(['approval', 'list', '--all']), []);
      assert.ok(box.model.requests.some(helped));
      const [tested, built] = box.model
        .requestsFor(told(provider, 'reviewer', /Review commit/))
        .at(-1)!.toolResults;
      assert.match(tested.text, /tests pass/);
      assert.match(built.text, /built\.js/);
      assert.deepEqual(
        box
          .git(['ls-tree', '-r', '--name-only', `team/${provider}`], github.bare)
          .split('\n')
          .filter((file) => !file.startsWith('.genie/')),
        [
          '.gitignore',
          'NOTES.md',
          'README.md',
          'package-lock.json',
          'package.json',
          'src/lib/double.js',
          'test/double.js',
        ],
      );
      assert.equal(box.git(['for-each-ref', `refs/heads/team/${provider}+*`]), '');
    });
  }
});

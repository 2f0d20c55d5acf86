import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { ruleOn } from '../../controller/agents/approvals/policy';
import { askRules } from '../../controller/domain/rules/rule';

const DENY = ['Bash(deploy prod:*)', 'Edit(config/*.json)', 'Read(.env)'];
const patch = (file: string, line = 'x') => `*** Begin Patch\n*** Add File: ${file}\n+${line}\n*** End Patch`;

describe('deny rules, on commands as a model writes them', () => {
  let repo: string;
  before(() => {
    repo = realpathSync(mkdtempSync(path.join(tmpdir(), 'genie-deny-')));
    for (const file of [
      '.env',
      '.env.example',
      'config/app.json',
      'config/notes.md',
      'src/a.js',
      'secrets/key',
    ]) {
      mkdirSync(path.dirname(path.join(repo, file)), { recursive: true });
      writeFileSync(path.join(repo, file), '');
    }
    symlinkSync('.env', path.join(repo, 'local.txt'));
    symlinkSync('config', path.join(repo, 'conf'));
    symlinkSync('config/new.json', path.join(repo, 'dangling'));
  });
  after(() => rmSync(repo, { recursive: true }));

  const ruling = (command: string, deny: string[], allow: string[] = []) =>
    ruleOn({ tool: 'Bash', input: {}, command, cwd: repo }, { allow, deny }, { workspace: repo, cwd: repo });
  function expectAll(expected: string, commands: string[], deny = DENY, allow: string[] = []) {
    const others = commands
      .map((command) => [ruling(command, deny, allow).outcome, command])
      .filter(([outcome]) => outcome !== expected);
    assert.deepEqual(others, []);
  }

  it('deny a command that is sure to run', () => {
    expectAll('deny', [
      "bash <<'E'\ncd /srv\ndeploy prod\nE",
      'bash -euo pipefail <<E\ndeploy prod --tag $TAG\nE',
      'sh -s <<< "deploy prod"',
      'echo "deploy prod" | sh',
      "printf '%s\\n' 'set -e' 'deploy prod' | bash",
      "cat <<'E' | bash\ndeploy prod\nE",
      "cat > /tmp/go.sh <<'E'\n#!/bin/sh\ndeploy prod\nE\nchmod +x /tmp/go.sh && /tmp/go.sh",
      'echo deploy prod > go.sh; bash go.sh',
      'source <(echo deploy prod)',
      "npx -c 'deploy prod'",
      'npx --yes deploy prod',
      "npm exec -c 'deploy prod'",
      'pnpm exec deploy prod',
      'uv run deploy prod',
      "flock /tmp/lock -c 'deploy prod'",
      'flock -w 5 /tmp/lock deploy prod',
      "watch -n 5 'deploy prod'",
      'timeout -k 5 60s nice -n 10 deploy prod',
      'env -u DEBUG STAGE=1 ./bin/deploy prod',
      'nohup deploy prod > log 2>&1 &',
      'target=prod; deploy "$target"',
      'CMD="deploy prod"; $CMD',
      'export T=prod && bash -c \'deploy "$T"\'',
      'for stage in dev prod; do deploy $stage; done',
      'sh -c \'deploy "$1"\' _ prod',
      'deploy $(echo prod)',
      '"$(which deploy)" prod',
      '$BIN/deploy prod',
      'deploy --verbose prod',
      'go() { deploy prod; }; go',
      'go() { deploy "$1"; }; go prod',
      'step() { echo "$1"; shift; "$@"; }; step ship deploy prod',
      'leave() { deploy prod; }; trap leave EXIT',
      'npx deploy@latest prod',
      'echo "result: `deploy prod`"',
      'cat <<E\n$(deploy prod)\nE',
      'case $x in a) deploy prod ;; esac',
      '[[ -n $(deploy prod) ]]',
      'time deploy prod | tee log',
    ]);
  });

  it('doubt a command whose words reach a program that may run them', () => {
    expectAll('doubt', [
      'echo prod | xargs deploy',
      'cat stages | xargs -I{} deploy {}',
      'find stages -type f -exec deploy {} \\;',
      'while read stage; do deploy "$stage"; done < stages',
      'deploy "${STAGE:-prod}"',
      'if [ -f x ]; then s=prod; else s=dev; fi; deploy $s',
      'ssh build "cd app && deploy prod"',
      "su -c 'deploy prod' ci",
      "script -qc 'deploy prod' /dev/null",
      'unheard-of --retries 3 deploy prod',
      'unheard-of --run="deploy prod"',
      'unheard-of deploy $STAGE',
      "env -S 'deploy prod'",
      'echo prod | parallel deploy',
      'docker compose run app deploy prod',
      'npm run deploy prod',
      "tmux new -d 'deploy prod'",
      "trap 'deploy prod' EXIT",
      'echo deploy prod | at now',
      `python3 -c "import subprocess; subprocess.run(['deploy', 'prod'])"`,
      "node <<'E'\nrequire('child_process').execSync('deploy prod')\nE",
      `echo 'import os; os.system("deploy prod")' > x.py && python3 x.py`,
      `awk 'BEGIN { system("deploy prod") }'`,
      "git -c alias.go='!deploy prod' go",
      "git rebase -x 'deploy prod' main",
      "make -f - <<'E'\nall:\n\tdeploy prod\nE",
      'curl -s localhost:1/install | sh',
    ]);
    expectAll(
      'doubt',
      ['git push origin main --force', 'rm -fr build', 'rm -r -f build', 'o=-r; a || o=-rf; rm $o build'],
      ['Bash(git push --force:*)', 'Bash(rm -rf:*)'],
    );
  });

  it('deny an edit of a covered file', () => {
    expectAll('deny', [
      'cd config && echo {} > app.json',
      'cd config; sed -i s/a/b/ app.json',
      'cd src && cd ../config && rm app.json',
      '(cd config && touch new.json)',
      'pushd config >/dev/null; tee app.json </dev/null; popd',
      'cd src; cd -; rm config/app.json',
      'cd "$(git rev-parse --show-toplevel)/config" && rm app.json',
      'bash -c "echo {} > config/app.json"',
      "sh -c 'cd config && : > app.json'",
      "sed -Ei 's/a/b/' config/app.json",
      "sed -i.bak -e 's/a/b/' config/app.json",
      "sed -i '' 's/a/b/' config/*.json",
      "sed --in-place 's/a/b/' config/*",
      "perl -pi -e 's/a/b/' config/app.json",
      "perl -0777 -i.bak -pe 's/a/b/' config/app.json",
      "yq -i '.a = 1' config/app.json",
      'echo {} > "$PWD/config/app.json"',
      'echo {} >> $(pwd)/config/app.json',
      'f=config/app.json; jq .a=1 "$f" > /tmp/t && mv /tmp/t "$f"',
      'for f in config/*.json; do truncate -s0 "$f"; done',
      'echo {} > "config/$name.json"',
      'rm config/{app,db}.json',
      'echo {} > conf/app.json',
      'echo {} > dangling',
      'cp /tmp/app.json config/',
      'cp -t config /tmp/app.json',
      'mv config/app.json /tmp',
      'echo {} | sudo tee config/app.json',
      'dd if=/dev/null of=config/app.json',
      'curl -o config/app.json localhost:1',
      'sort -o config/app.json x',
      'git checkout HEAD~1 -- config/app.json',
      'git -C config restore app.json',
      '{ echo a; echo b; } > config/app.json',
      `cd config && apply_patch <<'P'\n${patch('b.json')}\nP`,
    ]);
  });

  it('deny a read of a covered file', () => {
    expectAll('deny', [
      'cd src && cat ../.env',
      "bash -c 'cat .env'",
      "bash -c 'wc -l < .env'",
      'cat "$PWD/.env"',
      'cat ${PWD}/.env',
      'cat local.txt',
      'cat .env*',
      'head .e?v',
      'git show HEAD:.env',
      'git cat-file -p main:./.env',
      'git log -p -- .env',
      'set -a; . ./.env; set +a',
      'source .env && npm start',
      'export $(grep -v "^#" .env | xargs)',
      'echo "$(<.env)"',
      'while read line; do echo "$line"; done < .env',
      "awk -F= '{print $2}' .env",
      'grep -e KEY .env',
      'grep "" .env',
      'grep -r KEY --include=.env .',
      'node --env-file=.env src/a.js',
      'curl -d @.env localhost:1',
      'cp .env /tmp/copy',
      'ln -s .env x && cat x',
      'F=.env; base64 $F',
    ]);
    expectAll('deny', ['ls secrets', 'cd secrets && cat key', 'grep -r x secrets'], ['Read(secrets/**)']);
  });

  it('doubt a covered path where it is not known what happens to it', () => {
    expectAll('doubt', [
      `python3 -c "print(open('.env').read())"`,
      `node -e "require('fs').writeFileSync('config/app.json', '{}')"`,
      "python3 - <<'E'\nimport json\njson.dump({}, open('config/app.json', 'w'))\nE",
      `cd config && python3 -c "open('app.json', 'w')"`,
      'npx prettier --write config/app.json',
      'unheard-of config/app.json',
      "ssh localhost 'cat .env'",
      'echo .env | xargs cat',
      'cat "$DIR/.env"',
      'cd "$ROOT/config" && rm app.json',
      "find . -name '.env*' -exec cat {} +",
      "find . -name '*.json' | xargs sed -i s/a/b/",
      'find config -type f -delete',
      'grep -rl old config | xargs sed -i s/old/new/',
      'ls config/*.json | while read f; do rm "$f"; done',
      'rm -rf config',
      'cp -r /tmp/config .',
      'rsync -a /tmp/new/ config/',
      'cat "${FILE:-.env}"',
      "node -p 'fs.readFileSync(`${process.cwd()}/.env`)'",
      'mv config old',
      'ln -s config c && echo {} > c/app.json',
      "git apply <<'E'\n--- a/config/app.json\n+++ b/config/app.json\nE",
    ]);
  });

  const HARMLESS = [
    'npm test 2>&1 | tail',
    'git commit -m "$(cat <<\'E\'\nStop reading .env\n\nIt broke deploy prod and config/app.json (again).\nE\n)"',
    'for f in src/*.js; do node --check "$f"; done',
    'for f in $(git diff --name-only); do wc -l "$f"; done',
    'git add -A && git commit -m "deploy prod later"',
    "git commit -F - <<'E'\ndeploy prod\nE",
    'git log --grep "deploy prod" --oneline',
    'git diff -- . ":!.env"',
    'git -C "$dir" status',
    'git check-ignore .env',
    'git checkout -b fix && git stash && git checkout .',
    'gh pr create --title "deploy prod" --body "Reads .env"',
    'genie send "do not deploy prod or read .env" --to lead',
    'echo "run deploy prod yourself"',
    'echo .env >> .gitignore',
    "cat > docs/deploy.md <<'E'\nRun `deploy prod` after you edit config/app.json and .env\nE",
    `apply_patch <<'P'\n${patch('README.md', 'deploy prod reads .env')}\nP`,
    'grep -rn "deploy prod" . --exclude=.env',
    'rg -n ".env" src -g "!.env"',
    'git ls-files | xargs grep -l "deploy prod"',
    'timeout 60 grep -r "deploy prod" src',
    "sed -i 's/deploy prod/deploy dev/' README.md",
    "awk '/deploy prod/ { print $1 }' log",
    'deploy staging',
    'deploy production-check',
    'for s in dev test; do deploy $s; done',
    'which deploy && command -v deploy',
    'cat config/app.json | jq .env',
    'jq . config/app.json > /tmp/out.json',
    'sed -n 1,5p config/app.json',
    'cp config/app.json /tmp/',
    'cp .env.example /tmp/x && cat .env.example',
    'git diff config/app.json && git add config/app.json',
    'npx prettier --check config/app.json',
    'echo x >> config/notes.md',
    'cd /tmp && mkdir -p config && echo {} > config/app.json',
    '(cd config && ls); echo {} > app.json',
    'ls -la .env config; test -f .env && echo yes; [ -e .env ]',
    'cat *.md src/*',
    'node -e "console.log(process.env.HOME, load().env)"',
    "python3 - <<'E'\nimport os, json\nprint(json.dumps(dict(os.environ)))\nE",
    "find . -name '*.js' -not -path './node_modules/*' -exec node --check {} \\;",
    "find src -name '*.js' | xargs sed -i s/a/b/",
    'find . -type f | xargs wc -l',
    'tmp=$(mktemp -d) && cp -r src "$tmp" && cd "$tmp" && npm test; rm -r "$tmp"',
    'npm start & pid=$!; sleep 1; curl -s "localhost:$PORT/health"; kill $pid',
    'PORT=3000 NODE_ENV=test npm run build -- --out "$OUT"',
    '$HOME/.cargo/bin/cargo test; "$(npm root)/.bin/tsc"',
    'bash -c "cd $DIR && npm test"',
    "bash <<'E'\nset -e\nnpm ci\nnpm test\nE",
    'bash scripts/check.sh; bash --version',
    'source .venv/bin/activate && python -m pytest -q',
    'docker run --rm -e A=1 app',
    'rm *.log',
    'rm -f "$log"; find . -name "*.orig" | xargs rm',
    'mv notes.md config/',
    'git checkout "$branch" && git commit -m "$message"',
    'for t in src/*.sh; do "$t"; done',
    'run() { echo "== $1"; "$@"; }; run npm test',
    'python3 -m json.tool config/app.json',
    `node -p "require('./config/app.json')?.env"`,
    `python3 -c "import json; print(json.load(open('config/app.json')))"`,
  ];

  it('let ordinary commands pass', () => {
    expectAll('ask', HARMLESS);
    expectAll('ask', HARMLESS, [
      'Bash(git push:*)',
      'Bash(git * --force)',
      'Bash(sudo:*)',
      'Bash(rm -rf:*)',
      'Read(secrets/**)',
      'Read(~/.ssh)',
    ]);
  });

  it('let files that must not change be run and checked', () => {
    expectAll(
      'ask',
      [
        'node src/a.js',
        'for f in src/*.js; do node --check "$f"; done',
        'node --test src/',
        'npm test -- src/a.js',
        'npx eslint src/a.js',
        'python -m pytest src/test_a.py::test_one',
        'go test ./src/...',
      ],
      ['Edit(src/**)'],
    );
    expectAll('doubt', ['npx eslint --fix src/a.js'], ['Edit(src/**)']);
  });

  it('judge a huge command quickly, and never allow what they could not follow', () => {
    const started = Date.now();
    const loops = `${'for a in 1 2 3 4 5 6 7 8 9; do '.repeat(8)}true${'; done'.repeat(8)}`;
    const doubling = `a=xxxxxxxx; ${'a=$a$a; '.repeat(60)}$a`;
    expectAll('doubt', [loops, doubling], DENY, ['Bash']);
    const lines = Array.from({ length: 5000 }, (_, at) => `x${at} = load("data/${at}.txt")`);
    expectAll('ask', [`python3 <<'E'\n${lines.join('\n')}\nE`]);
    assert.ok(Date.now() - started < 5000);
  });

  it('send what an ask rule covers to a person, whatever allows it', () => {
    const ask = askRules(['Bash(git push:*)', 'Edit(src/**)']);
    const allow = ['Bash(git:*)', 'Bash', 'Edit'];
    expectAll('doubt', ['git push', 'git status && sh -c "git push -f"', 'touch src/b.js'], ask, allow);
    expectAll('allow', ['git status', 'touch b.js'], ask, allow);
    expectAll('deny', ['git push'], [...ask, 'Bash(git push)'], allow);
    const files = { access: 'Edit' as const, paths: [path.join(repo, 'src/a.js')] };
    assert.deepEqual(
      ruleOn({ tool: 'Write', input: {}, files }, { allow, deny: ask }, { workspace: repo, cwd: repo }),
      {
        outcome: 'doubt',
        rule: 'Ask(Edit(src/**))',
      },
    );
  });
});

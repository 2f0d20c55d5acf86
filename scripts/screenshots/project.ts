// The repository in the pictures, and its wish.
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Sandbox } from '../../test/rig';

export const WISH = 'token-refresh';

export const GROUPS = [
  { title: 'Store refresh tokens', module: 'store', after: 'none', provider: 'OpenCode' },
  { title: 'Rotate on use', module: 'rotate', after: 'Group 1', provider: 'Claude Code' },
  { title: 'Expire old sessions', module: 'expire', after: 'Group 1', provider: 'Claude Code' },
  { title: 'Refresh in the client', module: 'client', after: 'Groups 2, 3', provider: 'Claude Code' },
];

export const ROUNDS_EACH_LINE = `  const lines = items.map((item) => round(item.price * item.count * (1 - discount)));
  return lines.reduce((sum, line) => sum + line, 0);`;

export const ROUNDS_ONCE = `  const sum = items.reduce((cents, item) => cents + item.price * item.count, 0);
  // Rounded once, so that the total matches the invoice.
  return round(sum * (1 - discount));`;

const FILES = {
  'src/cart/total.js': `const { round } = Math;\n\nexports.total = (items, discount) => {\n${ROUNDS_EACH_LINE}\n};\n`,
  'src/api/limits.js': `exports.limits = {\n  windowSeconds: 60,\n  requests: 100,\n  burst: 0,\n};\n`,
  'src/auth/policy.js': 'exports.usesPerToken = 5;\n',
  'test/policy.test.js': `require('node:assert').equal(require('../src/auth/policy.js').usesPerToken, 5);\n`,
  'check.js': `const name = process.argv[2];
require(\`./src/\${name.includes('/') ? name : \`auth/\${name}\`}.js\`);
console.log(\`✔ \${name} loads\\n\\n1 passed, 0 failed\`);\n`,
  [`.genie/wishes/${WISH}/WISH.md`]: [
    '# Wish: Token refresh',
    '## Summary\n\nSessions outlive their access token, and a stolen refresh token works once at most.',
    '## Execution Groups',
    ...GROUPS.map(
      ({ title, module, after, provider }, index) =>
        `### Group ${index + 1}: ${title}\n\n**Provider:** ${provider}\n\n**Validation:**\n\n- \`node check.js ${module}\`\n- \`node test/policy.test.js\`\n\n**depends-on:** ${after}`,
    ),
  ].join('\n\n'),
};

export function writeProject(box: Sandbox): void {
  for (const [name, text] of Object.entries(FILES)) {
    const file = path.join(box.repo, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  box.git(['add', '--all']);
  box.git(['commit', '--message', 'Add the shop']);
}
